"""The grid of the map and the belief, cut into blocks of 8 x 8 x 8 so that work can follow what changed."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import ScenegaugeError

VOXEL_M = 0.1
SIDE = 8
BLOCK = SIDE**3
BLOCK_RADIUS_M = math.sqrt(3) * (SIDE - 1) * VOXEL_M / 2  # from its middle to its farthest point
MAX_POINTS = 60_000_000
CELL_STEPS = np.indices((SIDE,) * 3).reshape(3, BLOCK).T  # x varies slowest


class Grid:
    """Points from `bounds[0]` up to, but not including, `bounds[1]`. Each reads the voxel that it lies in.

    A *cell* is a point's place in block order: block * BLOCK + its place in the block.
    """

    def __init__(self, bounds: ArrayLike) -> None:
        self.origin, end = np.asarray(bounds, np.float64)
        counts = np.maximum(np.ceil((end - self.origin) / VOXEL_M), 1)
        if not np.prod(np.ceil(counts / SIDE) * SIDE) <= MAX_POINTS:
            size = " x ".join(f"{side:.0f}" for side in end - self.origin)
            raise ScenegaugeError(
                f"the scene spans {size} m, over {MAX_POINTS:,} grid points; is it in metres?"
            )
        self.shape = counts.astype(np.int64)
        self.points = int(counts.prod())
        self.block_shape = -(-self.shape // SIDE)
        # (B, 3) indices.
        self.block_starts = np.indices(tuple(self.block_shape)).reshape(3, -1).T * SIDE
        self.first_voxel_m = (np.floor(self.origin / VOXEL_M + 1e-9) + 0.5) * VOXEL_M  # its centre
        # 0 where a block juts out.
        self.valid = self.blocked(np.ones(tuple(self.shape), np.float32))

    def blocked(self, dense: np.ndarray) -> np.ndarray:
        """(B, BLOCK) from (X, Y, Z)."""
        padded = np.pad(dense, [(0, int(extra)) for extra in self.block_shape * SIDE - self.shape])
        x, y, z = self.block_shape
        return (
            padded.reshape(x, SIDE, y, SIDE, z, SIDE).transpose(0, 2, 4, 1, 3, 5).reshape(-1, BLOCK)
        )

    def dense(self, blocked: np.ndarray) -> np.ndarray:
        """(X, Y, Z) from (B, BLOCK)."""
        padded = blocked.reshape(*self.block_shape, SIDE, SIDE, SIDE).transpose(0, 3, 1, 4, 2, 5)
        return padded.reshape(self.block_shape * SIDE)[
            : self.shape[0], : self.shape[1], : self.shape[2]
        ]

    def indices(self, cells: IntArray) -> IntArray:
        return np.asarray(self.block_starts[cells // BLOCK] + CELL_STEPS[cells % BLOCK])

    def cells(self, indices: IntArray) -> IntArray:
        blocks = np.ravel_multi_index(tuple((indices // SIDE).T), tuple(self.block_shape))
        return np.asarray(blocks * BLOCK + (indices % SIDE) @ (SIDE * SIDE, SIDE, 1))

    def positions(self, indices: IntArray) -> FloatArray:
        return np.asarray(self.origin + indices * VOXEL_M)

    def nearest(self, points: ArrayLike) -> IntArray:
        steps = np.round((np.asarray(points) - self.origin) / VOXEL_M)
        return np.asarray(np.clip(steps, 0, self.shape - 1).astype(np.int64))

    def within(self, low: ArrayLike, high: ArrayLike) -> IntArray:
        """(X, Y, Z, 3) indices of the box between the points nearest to two corners."""
        first, last = self.nearest(np.array([low, high]))
        return np.asarray(np.moveaxis(np.indices(tuple(last - first + 1)), 0, -1) + first)
