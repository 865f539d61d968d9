"""Standing one object on the floor, or dropping several into a pile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.formats.meshes.textured_mesh import joined
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.objects.object_models import ObjectModel

# The map of a pile's height.
_CELL = 0.1
_CELLS = 100
_DROPS = 14  # places tried for each object; it comes to rest in the lowest


@dataclass(frozen=True, slots=True, eq=False)
class PlacedObject:
    thing: ObjectModel  # turned as it lies, but still about the origin
    position: FloatArray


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


def arrange(things: Sequence[ObjectModel], rng: Generator) -> list[PlacedObject]:
    heap = _Heap()
    placed = list[PlacedObject]()
    for thing in things:
        if len(things) == 1:
            pose = Pose(_yaw(rng).as_matrix(), np.zeros(3))
        else:
            spread = max(0.55 * np.sqrt(len(things)), 1.2) if placed else 0.3
            pose = _drop(thing.mesh.vertices, heap, spread, rng)
        turned = thing.mesh.vertices @ pose.rotation.T
        position = pose.translation + np.array([0, 0, heap.lift(turned + pose.translation)])
        heap.add(turned + position)
        mesh = replace(thing.mesh, vertices=turned)
        placed.append(PlacedObject(replace(thing, mesh=mesh), position))
    return placed


def rest_mesh(placed: Sequence[PlacedObject]) -> tuple[FloatArray, IntArray]:
    """The world vertices and the faces of all the objects."""
    vertices = np.concatenate([each.thing.mesh.vertices + each.position for each in placed])
    return vertices, joined([each.thing.mesh for each in placed]).faces


def settled(rest: Sequence[FloatArray], moved: Sequence[FloatArray]) -> FloatArray:
    """The moved vertices of all the objects, each raised or lowered onto those before it.

    A point bears on what lay under it at rest. Otherwise an object would leap onto a neighbour that it only brushes.
    """
    heap = _Heap()
    found = []
    for before, after in zip(rest, moved, strict=True):
        bearing = np.column_stack([before[:, :2], after[:, 2]])
        rise = np.array([0, 0, heap.lift(bearing)])
        heap.add(bearing + rise)
        found.append(after + rise)
    return np.concatenate(found)
