"""Standing one object on the floor, or dropping several into a pile."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.formats.meshes.textured_mesh import TexturedMesh, joined
from scenegauge.formats.nonrigid.views import BACKGROUND_ID
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.objects.deformation import LEVELS, Deformation
from scenegauge.procedural.objects.object_models import ObjectModel

# The map of a pile's height.
_CELL = 0.1
_CELLS = 100
_DROPS = 14  # places tried for each object; it comes to rest in the lowest


@dataclass(frozen=True, slots=True, eq=False)
class Arrangement:
    mesh: TexturedMesh
    levels: FloatArray  # (LEVELS + 1, N, 3) world positions of the mesh's vertices
    truth_uv: FloatArray  # (M, 3, 2)
    instances: IntArray  # (M,)


class _Heap:
    def __init__(self) -> None:
        self._heights = np.zeros((_CELLS, _CELLS), np.float32)

    @staticmethod
    def _cells(points: FloatArray) -> tuple[IntArray, IntArray]:
        cells = np.clip(points[:, :2] / _CELL + _CELLS / 2, 0, _CELLS - 1).astype(int)
        return cells[:, 0], cells[:, 1]

    def lift(self, points: FloatArray) -> float:
        """How far up points must move to rest on the heap."""
        return float((self._heights[self._cells(points)] - points[:, 2]).max()) + 0.002

    def add(self, points: FloatArray) -> None:
        np.maximum.at(self._heights, self._cells(points), points[:, 2])
        self._heights = np.asarray(
            cv2.morphologyEx(self._heights, cv2.MORPH_CLOSE, np.ones((2, 2))), np.float32
        )


def _yaw(rng: Generator) -> Rotation:
    return Rotation.from_rotvec([0, 0, rng.uniform(0, 2 * np.pi)])


def _drop(vertices: FloatArray, heap: _Heap, spread: float, rng: Generator) -> Pose:
    """On its broadest side, or tilted where that lets it lie lower."""
    thinnest = np.linalg.eigh(np.cov(vertices.T))[1][:, 0]
    thinnest = thinnest * np.sign(thinnest[np.abs(thinnest).argmax()]) * rng.choice([-1, 1])
    lying = _yaw(rng) * Rotation.align_vectors([[0, 0, 1]], [thinnest])[0]
    tries = []
    for number in range(_DROPS):
        angle = rng.uniform(0, 2 * np.pi)
        shift = spread * rng.uniform(0.6, 1) * np.array([np.cos(angle), np.sin(angle), 0])
        for tilt in (0, 0.35, 0.7):  # leaning on the middle of the pile
            rotation = (
                Rotation.from_rotvec(tilt * np.array([-np.sin(angle), np.cos(angle), 0])) * lying
            ).as_matrix()
            tries.append(
                (heap.lift(vertices[::7] @ rotation.T + shift), number, tilt, rotation, shift)
            )
    return Pose(*min(tries, key=lambda each: each[:3])[3:])


def arrange(things: Sequence[ObjectModel], strength: float, rng: Generator) -> Arrangement:
    """Each object deforms in its own way, copies too, and settles anew on those below it at every level."""
    heaps = [_Heap() for _ in range(LEVELS + 1)]
    placed = list[FloatArray]()
    for thing in things:
        vertices = thing.mesh.vertices
        deformation = Deformation(vertices, thing.mesh.faces, rng)
        levels = deformation.at(np.linspace(0, strength, LEVELS + 1))
        if len(things) == 1:
            world_from_thing = Pose(_yaw(rng).as_matrix(), np.zeros(3))
        else:
            world_from_thing = _drop(
                vertices, heaps[0], max(0.55 * np.sqrt(len(things)), 1.2) if placed else 0.3, rng
            )
        levels = world_from_thing.apply(levels)
        for heap, points in zip(heaps, levels, strict=True):
            points[:, 2] += heap.lift(points)
            heap.add(points)
        placed.append(levels)
    return Arrangement(
        joined([thing.mesh for thing in things]),
        # Exactly as the files keep them.
        np.concatenate(placed, axis=1).astype(np.float32).astype(np.float64),
        np.concatenate([thing.truth_uv for thing in things]),
        np.repeat(
            np.arange(len(things)) + BACKGROUND_ID + 1, [len(thing.mesh.faces) for thing in things]
        ),
    )
