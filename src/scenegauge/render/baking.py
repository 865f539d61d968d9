"""Light worked out once for each vertex of a scene that does not change: soft shadows and dim corners.

Rays are marched through a grid of the cells that hold any surface, so the mesh must be fine enough to carry the light.
"""

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.surfaces import surface_points

_CELL_M = 0.04
_LIFT_CELLS = 1.8  # rays start off the surface, clear of its own cells
_OPEN_BEYOND_M = 0.7
_DIRECTIONS = 48


@kernel
def _march(
    solid: BoolArray,
    starts: FloatArray,
    normals: FloatArray,
    goals: FloatArray,
    reach: float,
    out: FloatArray,
) -> None:
    """Cosine to each goal, times how free the way is. Goals are directions if `reach` is set, else points. In cells."""
    for n in range(len(starts)):
        x, y, z = starts[n, 0], starts[n, 1], starts[n, 2]
        for goal in range(len(goals)):
            dx, dy, dz, length = goals[goal, 0], goals[goal, 1], goals[goal, 2], reach
            if reach == 0:
                length = np.sqrt((dx - x) ** 2 + (dy - y) ** 2 + (dz - z) ** 2) + 1e-9
                dx, dy, dz = (dx - x) / length, (dy - y) / length, (dz - z) / length
            facing = dx * normals[n, 0] + dy * normals[n, 1] + dz * normals[n, 2]
            free, step = 1.0, 1.0
            while facing > 0 and step < length - 2:
                i, j, k = (
                    np.uint64(abs(x + dx * step)),
                    np.uint64(abs(y + dy * step)),
                    np.uint64(abs(z + dz * step)),
                )
                if (
                    i >= np.uint64(solid.shape[0])
                    or j >= np.uint64(solid.shape[1])
                    or k >= np.uint64(solid.shape[2])
                ):
                    break
                if solid[i, j, k]:
                    free = step / reach if reach > 0 else 0.0
                    break
                step += 1.0
            out[n, goal] = max(facing, 0.0) * free


def _sphere(count: int) -> FloatArray:
    z = 1 - (np.arange(count) + 0.5) * 2 / count
    turn = np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]
    )


class Occluders:
    """Everything that blocks light."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        points = np.concatenate([surface_points(vertices, faces, 0.6 * _CELL_M)[0], vertices])
        self._origin = vertices.min(axis=0) - 3.5 * _CELL_M
        cells = ((points - self._origin) / _CELL_M).astype(np.int32)
        self._solid = np.zeros(
            ((vertices.max(axis=0) - self._origin) / _CELL_M).astype(int) + 4, bool
        )
        self._solid[tuple(cells.T)] = True

    def _cast(
        self, points: FloatArray, normals: FloatArray, goals: FloatArray, reach: float
    ) -> FloatArray:
        out = np.empty((len(points), len(goals)), np.float32)
        starts = (points - self._origin) / _CELL_M + _LIFT_CELLS * normals
        _march(self._solid, starts, np.ascontiguousarray(normals), goals, reach, out)
        return out

    def openness(self, points: FloatArray, normals: FloatArray) -> FloatArray:
        """(N,) from 0 in a crevice to 1 in the open."""
        directions = _sphere(_DIRECTIONS)
        reached = self._cast(points, normals, directions, _OPEN_BEYOND_M / _CELL_M).sum(axis=1)
        return np.asarray(
            reached / np.maximum(np.maximum(normals @ directions.T, 0).sum(axis=1), 1e-6)
        )

    def lit_by(
        self, points: FloatArray, normals: FloatArray, lamp_points: FloatArray, reach_m: float
    ) -> FloatArray:
        """(N,) direct light from a lamp that is spread over (L, 3) points, and half as bright at `reach_m`."""
        lamp_cells = (lamp_points - self._origin) / _CELL_M
        direct = self._cast(points, normals, lamp_cells, 0.0).mean(axis=1)
        return np.asarray(
            direct / (1 + np.square(points - lamp_points.mean(axis=0)).sum(axis=1) / reach_m**2)
        )
