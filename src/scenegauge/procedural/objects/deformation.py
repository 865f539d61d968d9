"""The smooth, nearly isometric part of an object's motion.

A bend, a twist and a few dents say where a net of points on the surface should go. Springs between neighbours keep
the net from stretching, and a smooth field over space carries its motion to every vertex, so that seams stay closed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from scenegauge.core.arrays import FloatArray
from scenegauge.procedural.objects.atlas import face_normals

_NODES = 300
_SPRINGS = 7  # from each node
_PULL = 0.04  # towards the wanted place, against a spring's 1
# Of the surface in sight, across the line of sight, in radii; it gives about the image motion of the published sample.
_MEDIAN_TRAVEL = 0.09
_DRAWS = 6
_WITNESSES = 300  # points of the surface in sight on which a draw is judged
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


@dataclass(frozen=True, slots=True, eq=False)
class _Load:
    """What is done to the object. The bend and the twist are rotation vectors, for a unit of length."""

    length_axis: FloatArray
    bend: FloatArray
    twist: FloatArray
    dents: FloatArray  # (_NODES, 3)


def _seen_travel(points: FloatArray, travel: FloatArray, eyes: FloatArray) -> float:
    """The median travel across the line of sight, for the eye that sees least of it."""
    rays = points - eyes[:, None]
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    across = np.linalg.norm(np.cross(rays, travel), axis=2)
    return max(float(np.median(across, axis=1).min()), 1e-6)


class Deformation:
    """For the (M, 3, 3) corners of a mesh of radius 1 about the origin, of which `eyes` see the points `surface`.

    Of a few draws it is the one that shows most for the least strain.
    """

    def __init__(
        self, corners: FloatArray, surface: FloatArray, eyes: FloatArray, rng: Generator
    ) -> None:
        self._nodes = _spread_points(corners, rng)
        nodes = self._nodes
        self._tree = KDTree(nodes)
        nearest = self._tree.query(nodes, _SPRINGS + 1)
        gaps, neighbours = (np.asarray(each)[:, 1:] for each in nearest)
        self._ends = (np.repeat(np.arange(_NODES), _SPRINGS), neighbours.ravel())
        self._lengths = gaps.reshape(-1, 1)
        stiffness = np.zeros((_NODES, _NODES))
        np.add.at(stiffness, self._ends, -1)
        stiffness += stiffness.T.copy()
        self._compliance = np.linalg.inv(stiffness + np.diag(_PULL - stiffness.sum(axis=1)))
        self._reach = 1.8 * float(gaps[:, 0].mean())
        fit = np.linalg.inv(self._influence(nodes) + 0.003 * np.eye(_NODES))

        witnesses = surface[rng.integers(len(surface), size=_WITNESSES)]
        carried = self._influence(witnesses) @ fit

        def shown(travel: FloatArray) -> float:
            return _seen_travel(witnesses, carried @ travel, eyes)

        def merit(load: _Load) -> float:
            travel = self._relaxed(self._wanted(load, 1), steps=6)
            return shown(travel) / float(np.percentile(np.linalg.norm(travel, axis=1), 95))

        load = max((self._drawn_load(rng) for _ in range(_DRAWS)), key=merit)
        amount = 1.0
        for _ in range(2):
            travel = self._relaxed(self._wanted(load, amount))
            amount = min(amount * _MEDIAN_TRAVEL / shown(travel), 2.5)
        self._weights = fit @ self._relaxed(self._wanted(load, amount))

    def _drawn_load(self, rng: Generator) -> _Load:
        nodes = self._nodes
        _, axes = np.linalg.eigh(np.cov(nodes.T))
        # A solver may return either sign.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)])
        length_axis = _unit(axes[:, 2] + rng.normal(0, 0.2, 3))
        sideways = _unit(np.cross(length_axis, axes[:, 0] + rng.normal(0, 0.6, 3)))
        bend = sideways * rng.choice([-1, 1]) * rng.uniform(0.3, 0.7)
        twist = length_axis * rng.uniform(-0.45, 0.45)
        dents = np.zeros_like(nodes)
        for centre in nodes[rng.choice(_NODES, rng.integers(3, 7), replace=False)]:
            around = nodes[self._tree.query(centre, 10)[1]]
            inwards = np.linalg.eigh(np.cov(around.T))[1][:, 0]
            inwards = inwards * (-1 if inwards @ centre > 0 else 1)
            reach = rng.uniform(0.3, 0.5)
            falloff = np.exp(-np.square(nodes - centre).sum(axis=1) / reach**2)
            push = _unit(inwards + rng.normal(0, 0.25, 3)) * reach * rng.uniform(0.4, 0.7)
            dents += falloff[:, None] * push
        return _Load(length_axis, bend, twist, dents)

    def _influence(self, points: FloatArray) -> FloatArray:
        return np.asarray(1 / (1 + cdist(points, self._nodes, "sqeuclidean") / self._reach**2))

    def _wanted(self, load: _Load, amount: float) -> FloatArray:
        nodes = self._nodes
        along = (nodes @ load.length_axis)[:, None]
        dented = nodes + amount * load.dents
        spine = along * load.length_axis
        # A section turns twice as far as the chord that leads to it, as on an arc.
        turn = Rotation.from_rotvec(amount * along * (load.bend + load.twist))
        section = turn.apply(dented - spine)
        return np.asarray(
            section + Rotation.from_rotvec(amount * along * load.bend / 2).apply(spine)
        )

    def _relaxed(self, wanted: FloatArray, steps: int = 25) -> FloatArray:
        """How far the nodes move when they are drawn to `wanted` against their springs."""
        points = wanted
        (first, second) = self._ends
        for _ in range(steps):
            spans = points[first] - points[second]
            spans *= self._lengths / np.maximum(np.linalg.norm(spans, axis=1, keepdims=True), 1e-12)
            forces = [
                np.bincount(first, axis, _NODES) - np.bincount(second, axis, _NODES)
                for axis in spans.T
            ]
            points = self._compliance @ (np.column_stack(forces) + _PULL * wanted)
        return np.asarray(points - self._nodes)

    def travel(self, points: FloatArray) -> FloatArray:
        """How far (N, 3) points move. Lesser levels take a share of it: solved apart, each could buckle differently."""
        blocks = np.array_split(points, len(points) // _BLOCK + 1)
        return np.vstack([self._influence(block) @ self._weights for block in blocks])
