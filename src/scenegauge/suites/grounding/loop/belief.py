"""Where one thing is: vision times language, kept as sums over blocks so that a frame costs what it changed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.suites.grounding.loop.grid import BLOCK, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.language_factor import LanguageFactor
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.sums import PEAK, TOTAL, BlockSums
from scenegauge.suites.grounding.mixture import Mixture

PLACE_M = 1.0  # the radius of what counts as one place
_RIVAL_BLOCKS = 12
_SMOOTHING_M = 0.12


def cells_near(grid: Grid, points: KDTree, radius_m: float) -> IntArray:
    """In order, the cells within `radius_m` of any of the points."""
    around = grid.within(points.mins - radius_m - VOXEL_M, points.maxes + radius_m + VOXEL_M)
    around = around.reshape(-1, 3)
    gaps_m = points.query(grid.positions(around), distance_upper_bound=radius_m + VOXEL_M)[0]
    return np.sort(grid.cells(around[gaps_m <= radius_m]))


class Belief:
    """`vision` (B, BLOCK) may be shared with other beliefs, and changes in place; `sums.refresh` is told where."""

    def __init__(self, grid: Grid, vision: FloatArray, settings: FusionSettings) -> None:
        self.grid = grid
        self._language = LanguageFactor(grid, settings)
        self.sums = BlockSums(vision, self._language.silence)

    def listen(self, heard: Sequence[Mixture]) -> None:
        """Go by these sentences, in place of those before."""
        self.sums = BlockSums(self.sums.scores, self._language.of(heard))

    def at(self, cells: IntArray) -> FloatArray:
        """The probability of each cell."""
        seen = self.sums.scores.reshape(-1)[cells].astype(np.float64)
        return np.asarray(seen * self.sums.factor.at(cells) / self.sums.total)

    def everywhere(self) -> FloatArray:
        """(B, BLOCK) probabilities."""
        products = self.sums.products(np.arange(len(self.sums.scores)))
        return np.asarray(products / self.sums.total)

    def mass_near(self, points: ArrayLike, radius_m: float) -> float:
        cells = cells_near(self.grid, KDTree(np.reshape(points, (-1, 3))), radius_m)
        return min(1.0, float(self.at(cells).sum()))

    def most_likely_cell(self) -> int:
        """The first of them, x varying slowest."""
        grid = self.grid
        peaks = self.sums.table[PEAK]
        tied = np.flatnonzero(peaks == peaks.max())
        tied = tied[grid.block_starts[tied, 0] == grid.block_starts[tied[0], 0]]
        cells = tied * BLOCK + self.sums.products(tied).argmax(axis=1)
        return int(cells[np.lexsort(grid.indices(cells).T[::-1])[0] if len(cells) > 1 else 0])

    def _ball(self, centre: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The positions in a box round a place, and their probabilities, which are 0 outside the place."""
        indices = self.grid.within(centre - PLACE_M, centre + PLACE_M)
        positions = self.grid.positions(indices)
        masses = self.at(self.grid.cells(indices.reshape(-1, 3))).reshape(indices.shape[:3])
        return positions, masses * (np.linalg.norm(positions - centre, axis=-1) <= PLACE_M)

    def best_place(self) -> FloatArray:
        """(3,): the likeliest point of the place with the most belief. A single cell may be likelier, but a speck."""
        blocks = np.argsort(-self.sums.table[TOTAL], kind="stable")[:_RIVAL_BLOCKS]
        peaks = blocks * BLOCK + self.sums.products(blocks).argmax(axis=1)
        balls = map(self._ball, self.grid.positions(self.grid.indices(peaks)))
        positions, masses = max(balls, key=lambda ball: ball[1].sum())
        smooth = gaussian_filter(masses, _SMOOTHING_M / VOXEL_M, mode="constant")
        return np.asarray(positions.reshape(-1, 3)[np.argmax(smooth * np.sqrt(masses))])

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
