"""Sums over the cells round a cell, as far as one piece of furniture reaches.

They stand in for cutting the map into objects, which would make a belief jump when two parts join.
"""

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, VOXEL_M, Grid

_PATCH = 4  # cells along a side of the patches in which they are gathered
_REACH = 3  # in patches
_REACH_M = _REACH * _PATCH * VOXEL_M


@kernel
def _gather(
    cells: IntArray, block_starts: IntArray, values: FloatArray, patch_at: IntArray
) -> tuple[IntArray, IntArray, FloatArray, FloatArray]:
    """Each cell's patch, from 1; and each patch's place in `patch_at`, its sums, and its centre by the first value."""
    patch_of = np.empty(len(cells), np.int64)
    places = np.empty((len(cells) + 1, 3), np.int64)
    sums = np.zeros((len(cells) + 1, values.shape[1]))
    centres = np.zeros((len(cells) + 1, 3))
    used = 1
    for number in range(len(cells)):
        block, step = divmod(cells[number], BLOCK)
        x = block_starts[block, 0] + (step >> 6)
        y = block_starts[block, 1] + ((step >> 3) & 7)
        z = block_starts[block, 2] + (step & 7)
        i, j, k = x // _PATCH + _REACH, y // _PATCH + _REACH, z // _PATCH + _REACH
        if patch_at[i, j, k] == 0:
            patch_at[i, j, k] = used
            places[used, 0], places[used, 1], places[used, 2] = i, j, k
            used += 1
        patch = patch_of[number] = patch_at[i, j, k]
        for which in range(values.shape[1]):
            sums[patch, which] += values[number, which]
        share = values[number, 0] / sums[patch, 0]
        for axis, index in enumerate((x, y, z)):
            centres[patch, axis] += share * (index * VOXEL_M - centres[patch, axis])
    return patch_of, places[:used], sums[:used], centres[:used]


@kernel
def _spread(
    places: IntArray, sums: FloatArray, centres: FloatArray, patch_at: IntArray
) -> FloatArray:
    nearby = np.zeros(sums.shape)
    side = 2 * _REACH + 1
    for patch in range(1, len(places)):
        i, j, k = places[patch, 0] - _REACH, places[patch, 1] - _REACH, places[patch, 2] - _REACH
        for di, dj, dk in np.ndindex(side, side, side):
            other = patch_at[np.uint64(i + di), np.uint64(j + dj), np.uint64(k + dk)]
            if other == 0:
                continue
            squared = 0.0
            for axis in range(3):
                squared += (centres[patch, axis] - centres[other, axis]) ** 2
            nearness = max(0.0, 1 - squared * (1 / _REACH_M**2)) ** 2
            for which in range(sums.shape[1]):
                nearby[patch, which] += nearness * sums[other, which]
    return nearby


class Neighbourhoods:
    def __init__(self, grid: Grid) -> None:
        self._block_starts = np.ascontiguousarray(grid.block_starts)
        self._patch_at = np.zeros(tuple(grid.shape // _PATCH + 2 * _REACH + 1), np.int32)

    def sums(self, cells: IntArray, values: FloatArray) -> FloatArray:
        """For each cell, the sums of the (N, K) values round it, less with distance. The first must be positive."""
        patch_of, places, sums, centres = _gather(cells, self._block_starts, values, self._patch_at)
        nearby = _spread(places, sums, centres, self._patch_at)
        self._patch_at[tuple(places[1:].T)] = 0
        return np.asarray(nearby[patch_of])
