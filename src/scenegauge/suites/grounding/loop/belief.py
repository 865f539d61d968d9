"""The belief of one episode: vision times language, kept as sums over blocks so that a frame costs what it changed."""

import math

import numpy as np
from scipy.spatial import KDTree

from scenegauge.core.arrays import FloatArray
from scenegauge.suites.grounding.loop.grid import BLOCK, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.records import Step
from scenegauge.suites.grounding.loop.sums import PEAK, WEIGHTED_LOG, BlockSums, Factor

ON_TARGET_M = 0.15


class Target:
    """Which grid points count as finding it. Without a surface, only the one nearest to its centre does."""

    def __init__(self, grid: Grid, centre: FloatArray, surface: FloatArray) -> None:
        self.centre = centre
        self.centre_cell = int(grid.cells(grid.nearest([centre]))[0])
        self.tree = KDTree(surface if len(surface) else centre[None])
        low, high = grid.nearest(
            [self.tree.mins - ON_TARGET_M - VOXEL_M, self.tree.maxes + ON_TARGET_M + VOXEL_M]
        )
        around = np.indices(tuple(high - low + 1)).reshape(3, -1).T + low
        near = (
            self.tree.query(grid.positions(around), distance_upper_bound=2 * ON_TARGET_M)[0]
            <= ON_TARGET_M
        )
        if len(surface) and np.any(near):
            self.cells = np.sort(grid.cells(around[near]))
        else:
            self.cells = np.array([self.centre_cell])


class Belief:
    """`vision` (B, BLOCK) is shared with other episodes and changes in place; `sums.refresh` is told where."""

    def __init__(self, grid: Grid, vision: FloatArray, target: Target, language: Factor) -> None:
        self.grid = grid
        self.target = target
        self.sums = BlockSums(vision, language)
        self._cells = np.append(target.cells, target.centre_cell)
        self._heard = language.at(self._cells).astype(np.float64)
        self._best = -1, 0.0, 0.0

    def _most_likely(self, peak: float) -> tuple[int, float, float]:
        """The first such cell, x varying slowest, and its distances to the target's surface and centre."""
        grid = self.grid
        tied = np.flatnonzero(self.sums.table[PEAK] == peak)
        tied = tied[grid.block_starts[tied, 0] == grid.block_starts[tied[0], 0]]
        cells = tied * BLOCK + self.sums.products(tied).argmax(axis=1)
        cell = int(cells[np.lexsort(grid.indices(cells).T[::-1])[0] if len(cells) > 1 else 0])
        if cell != self._best[0]:
            point = grid.positions(grid.indices(np.array(cell)))
            self._best = (
                cell,
                float(self.target.tree.query(point)[0]),
                math.dist(point, self.target.centre),
            )
        return self._best

    def step(self, vision_total: float) -> Step:
        """`vision_total` is the sum of the vision scores over the grid."""
        total = self.sums.total
        peak = float(self.sums.table[PEAK].max())
        seen = self.sums.scores.reshape(-1)[self._cells].astype(np.float64)
        mass = min(1.0, float(seen[:-1] @ self._heard[:-1]) / total)
        _, to_surface_m, to_centre_m = self._most_likely(peak)
        figures = {
            "surface_mass": mass,
            "vision_surface_mass": min(1.0, float(seen[:-1].sum()) / vision_total),
            "info_gain_at_surface": math.log(
                max(mass, 1e-12) * self.grid.points / len(self.target.cells)
            ),
            "argmax_dist_to_surface": to_surface_m,
            "argmax_dist_to_gt": to_centre_m,
            "argmax_value": peak / total,
            "entropy": math.log(total) - float(self.sums.table[WEIGHTED_LOG].sum()) / total,
            "gt_likelihood": float(seen[-1] * self._heard[-1]) / total,
        }
        return Step(**{name: float(f"{value:.6g}") for name, value in figures.items()})

    def from_above(self) -> FloatArray:
        """(X, Y): the belief summed over height."""
        x, y, z = self.grid.block_shape
        slabs = (
            self.sums.products(blocks).reshape(y, z, -1).sum(axis=1)
            for blocks in np.arange(x * y * z).reshape(x, -1)
        )
        columns = np.array(
            [slab.reshape(y, SIDE, SIDE, SIDE) @ np.ones(SIDE, np.float32) for slab in slabs]
        )
        flat = columns.transpose(0, 2, 1, 3).reshape(x * SIDE, y * SIDE)
        return np.asarray(flat[: self.grid.shape[0], : self.grid.shape[1]] / self.sums.total)
