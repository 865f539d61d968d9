"""One smooth, nearly isometric motion of an object, of which the levels are moments.

A bend, a twist and a few dents say where a net of points on the surface should go. Springs between neighbours keep
the net from stretching, and a smooth field over space carries its motion to every vertex, so that seams stay closed.
"""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.procedural.objects.atlas import face_normals

LEVELS = 3
_NODES = 300
_SPRINGS = 7  # from each node
_PULL = 0.04  # towards the wanted place, against a spring's 1
# Of the nodes at the last level, in radii; it gives the image motion of the published sample.
_MEDIAN_TRAVEL = 0.105
_BLOCK = 20_000


def _spread_points(corners: FloatArray, rng: Generator) -> FloatArray:
    areas = np.linalg.norm(face_normals(corners), axis=1)
    drawn = corners[rng.choice(len(corners), 8 * _NODES, p=areas / areas.sum())]
    points = np.einsum("nk,nkc->nc", rng.dirichlet(np.ones(3), len(drawn)), drawn)
    chosen = [0]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < _NODES:
        gaps = np.minimum(gaps, np.square(points - points[chosen[-1]]).sum(axis=1))
        chosen.append(int(gaps.argmax()))
    return np.asarray(points[chosen])


def _unit(vector: FloatArray) -> FloatArray:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12))


class Deformation:
    """For a mesh of radius 1 about the origin."""

    def __init__(self, vertices: FloatArray, faces: IntArray, rng: Generator) -> None:
        self._vertices = vertices
        self._nodes = _spread_points(vertices[faces], rng)
        nodes = self._nodes
        tree = KDTree(self._nodes)
        gaps, neighbours = (np.asarray(each)[:, 1:] for each in tree.query(nodes, _SPRINGS + 1))
        self._ends = (np.repeat(np.arange(_NODES), _SPRINGS), neighbours.ravel())
        self._lengths = gaps.reshape(-1, 1)
        stiffness = np.zeros((_NODES, _NODES))
        np.add.at(stiffness, self._ends, -1)
        stiffness += stiffness.T.copy()
        self._compliance = np.linalg.inv(stiffness + np.diag(_PULL - stiffness.sum(axis=1)))
        self._reach = 1.8 * float(gaps[:, 0].mean())
        self._fit = np.linalg.inv(self._influence(nodes) + 0.003 * np.eye(_NODES))

        _, axes = np.linalg.eigh(np.cov(nodes.T))
        # A solver may return either sign.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)])
        self._length_axis = _unit(axes[:, 2] + rng.normal(0, 0.2, 3))
        sideways = _unit(np.cross(self._length_axis, axes[:, 0] + rng.normal(0, 0.3, 3)))
        self._bend = sideways * rng.choice([-1, 1]) * rng.uniform(0.3, 0.7)
        self._twist = self._length_axis * rng.uniform(-0.35, 0.35)
        self._dents = np.zeros_like(nodes)
        for centre in nodes[rng.choice(_NODES, rng.integers(4, 8), replace=False)]:
            around = nodes[tree.query(centre, 10)[1]]
            inwards = np.linalg.eigh(np.cov(around.T))[1][:, 0]
            inwards = inwards * (-1 if inwards @ centre > 0 else 1)
            falloff = np.exp(-np.square(nodes - centre).sum(axis=1) / rng.uniform(0.25, 0.45) ** 2)
            self._dents += (
                falloff[:, None] * _unit(inwards + rng.normal(0, 0.25, 3)) * rng.uniform(0.25, 0.5)
            )
        amount = 1.0
        for _ in range(2):
            travel = float(np.median(np.linalg.norm(self._travel(self._wanted(amount)), axis=1)))
            amount = min(amount * _MEDIAN_TRAVEL / max(travel, 1e-6), 2.5)
        self._full_travel = self._travel(self._wanted(amount))

    def _influence(self, points: FloatArray) -> FloatArray:
        return np.asarray(1 / (1 + cdist(points, self._nodes, "sqeuclidean") / self._reach**2))

    def _wanted(self, amount: float) -> FloatArray:
        nodes = self._nodes
        along = (nodes @ self._length_axis)[:, None]
        dented = nodes + amount * self._dents
        spine = along * self._length_axis
        # A section turns twice as far as the chord that leads to it, as on an arc.
        turn = Rotation.from_rotvec(amount * along * (self._bend + self._twist))
        section = turn.apply(dented - spine)
        return np.asarray(
            section + Rotation.from_rotvec(amount * along * self._bend / 2).apply(spine)
        )

    def _travel(self, wanted: FloatArray) -> FloatArray:
        """How far the nodes move when they are drawn to `wanted` against their springs."""
        points = wanted
        (first, second) = self._ends
        for _ in range(25):
            spans = points[first] - points[second]
            spans *= self._lengths / np.maximum(np.linalg.norm(spans, axis=1, keepdims=True), 1e-12)
            forces = [
                np.bincount(first, axis, _NODES) - np.bincount(second, axis, _NODES)
                for axis in spans.T
            ]
            points = self._compliance @ (np.column_stack(forces) + _PULL * wanted)
        return np.asarray(points - self._nodes)

    def at(self, times: FloatArray) -> FloatArray:
        """(T, N, 3) vertices; time 0 is the shape at rest, and 1 the last level."""
        # Every moment lies on the way to the last shape: solved on its own, each could buckle differently.
        weights = np.hstack([self._fit @ self._full_travel * time for time in times.tolist()])
        blocks = np.array_split(self._vertices, len(self._vertices) // _BLOCK + 1)
        travel = np.vstack([self._influence(block) @ weights for block in blocks])
        return np.asarray(self._vertices + travel.reshape(-1, len(times), 3).transpose(1, 0, 2))
