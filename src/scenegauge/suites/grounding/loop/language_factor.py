"""Sentences as a positive factor for each grid point."""

import math
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.sums import Factor
from scenegauge.suites.grounding.mixture import Mixture

_FLOOR = 1e-12
# Of the greatest factor, so that no product with a vision score underflows float32.
_LEAST_SHARE = 1e-25
# A Gaussian is cut off at these shares of the density that doubt gives, and of the floor.
_CUT_OF_DOUBT = 1e-3
_CUT_OF_FLOOR = 1e-6
_UPRIGHT = 1e-9  # the most that a whitening matrix may mix height with place
_BLOCK_RADIUS_M = math.sqrt(3) * (SIDE - 1) * VOXEL_M / 2


@kernel
def _add_gaussian(
    offsets: FloatArray,
    whiten: FloatArray,
    log_peak: float,
    least_log: float,
    out: FloatArray,
    reached: BoolArray,
) -> None:
    """`offsets` (B, 3) run from the mean to each block's first point. Blocks that are too far off are passed over."""
    stretch = 0.0
    for row in range(3):
        stretch += whiten[row, 0] ** 2 + whiten[row, 1] ** 2 + whiten[row, 2] ** 2
    reach = math.sqrt(max(0.0, 2 * (log_peak - least_log))) + math.sqrt(stretch) * _BLOCK_RADIUS_M
    for block in range(len(offsets)):
        for cell in range(-1, BLOCK):  # -1 stands for the block's centre
            i, j, k = (
                (3.5, 3.5, 3.5)
                if cell < 0
                else (float(cell >> 6), float((cell >> 3) & 7), float(cell & 7))
            )
            x, y, z = (
                offsets[block, 0] + i * VOXEL_M,
                offsets[block, 1] + j * VOXEL_M,
                offsets[block, 2] + k * VOXEL_M,
            )
            squared = (whiten[0, 0] * x) ** 2 + (whiten[1, 0] * x + whiten[1, 1] * y) ** 2
            squared += (whiten[2, 0] * x + whiten[2, 1] * y + whiten[2, 2] * z) ** 2
            if cell < 0 and squared > reach * reach:
                break
            if cell >= 0 and log_peak - squared / 2 > least_log:
                out[block, cell] += math.exp(log_peak - squared / 2)
                reached[block] = True


@kernel
def _span(offset_m: float, reach_m: float, points: int) -> tuple[int, int]:
    """The indices along one axis that lie within reach of a mean, from which `offset_m` runs to the first."""
    first = min(max((-offset_m - reach_m) / VOXEL_M, 0.0), float(points))
    last = min(max((-offset_m + reach_m) / VOXEL_M, -1.0), points - 1.0)
    return math.ceil(first), math.floor(last) + 1


@kernel
def _add_upright_gaussian(
    offset: FloatArray,
    whiten: FloatArray,
    log_peak: float,
    least_log: float,
    block_shape: IntArray,
    out: FloatArray,
    reached: BoolArray,
) -> None:
    """Its height does not depend on its place, so every column of the grid is a multiple of one profile."""
    reach = math.sqrt(max(0.0, 2 * (log_peak - least_log)))
    low, high = _span(offset[2], reach / whiten[2, 2], block_shape[2] * SIDE)
    profile = np.zeros(block_shape[2] * SIDE)
    for k in range(low, high):
        profile[k] = math.exp(-((whiten[2, 2] * (offset[2] + k * VOXEL_M)) ** 2) / 2)
    step = whiten[1, 1] * VOXEL_M
    slowing = math.exp(-step * step)
    for i in range(*_span(offset[0], reach / whiten[0, 0], block_shape[0] * SIDE)):
        x_m = offset[0] + i * VOXEL_M
        across = (whiten[0, 0] * x_m) ** 2
        y_m = offset[1] + whiten[1, 0] * x_m / whiten[1, 1]
        left_m = math.sqrt(max(0.0, reach * reach - across)) / whiten[1, 1]
        first, end = _span(y_m, left_m, block_shape[1] * SIDE)
        along = whiten[1, 1] * (y_m + first * VOXEL_M)
        # From one column to the next the density changes by a ratio, and the ratio by a constant one.
        density = math.exp(log_peak - (across + along * along) / 2)
        ratio = math.exp(-along * step - step * step / 2)
        for j in range(first, end):
            lowest = ((i >> 3) * block_shape[1] + (j >> 3)) * block_shape[2]
            column = np.uint64(((i & 7) << 6) + ((j & 7) << 3))
            for level in range(low >> 3, (high + 7) >> 3):
                block = np.uint64(lowest + level)
                reached[block] = True
                for k in range(SIDE):
                    height = profile[np.uint64(level * SIDE + k)]
                    out[block, column + np.uint64(k)] += density * height
            density *= ratio
            ratio *= slowing


def _density(
    grid: Grid, mixture: Mixture, blur_m: float, cut: float
) -> tuple[FloatArray, BoolArray]:
    """(B, BLOCK) per cubic metre, with each Gaussian left out where it is under `cut`; and the blocks that have any."""
    density = np.zeros(grid.valid.shape)
    reached = np.zeros(len(density), bool)
    corners = grid.positions(grid.block_starts)
    kept = mixture.weights > 0
    factors = np.linalg.cholesky(mixture.covariances[kept] + blur_m**2 * np.eye(3))
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    log_peaks = np.log(mixture.weights[kept]) - log_volumes - 1.5 * math.log(2 * math.pi)
    whitens = np.ascontiguousarray(np.linalg.inv(factors))
    upright = np.abs(whitens[:, 2, :2]).max(axis=1) <= _UPRIGHT
    for row, mean in enumerate(mixture.means[kept]):
        shape = whitens[row], float(log_peaks[row]), math.log(cut)
        if upright[row]:
            _add_upright_gaussian(grid.origin - mean, *shape, grid.block_shape, density, reached)
        else:
            _add_gaussian(np.ascontiguousarray(corners - mean), *shape, density, reached)
    return density, reached


@kernel
def _multiply(
    blocks: IntArray,
    density: FloatArray,
    trust: float,
    floor: float,
    power: float,
    rows: FloatArray,
    row_of: IntArray,
) -> float:
    """Turn `density` into its likelihood over the floor, times an earlier factor. Returns the greatest value."""
    peaks = np.zeros(BLOCK)
    for block in blocks:
        own, earlier = density[block], rows[row_of[block]]
        for cell in range(BLOCK):
            own[cell] = (own[cell] * trust + floor) / floor
        if power != 1:
            for cell in range(BLOCK):
                own[cell] **= power
        for cell in range(BLOCK):
            own[cell] *= earlier[cell]
            peaks[cell] = max(peaks[cell], own[cell])
    return float(peaks.max())


@kernel
def _scale(blocks: IntArray, product: FloatArray, peak: float, rows: FloatArray) -> None:
    for number in range(len(blocks)):
        own, row = product[blocks[number]], rows[number]
        for cell in range(BLOCK):
            row[cell] = max(own[cell] / peak, _LEAST_SHARE) if own[cell] > 0 else 0.0


class LanguageFactor:
    """The factor of some sentences: at most 1, and 0 off the grid.

    Most blocks are far from all that was said, and differ only in how they jut out of the grid. They share rows.
    """

    def __init__(self, grid: Grid, settings: FusionSettings) -> None:
        self.grid = grid
        self.settings = settings
        shapes = np.minimum(grid.shape - grid.block_starts, SIDE) @ (81, 9, 1)
        _, examples, row_of = np.unique(shapes, return_index=True, return_inverse=True)
        self.silence = Factor(grid.valid[examples], row_of)
        self._start_again()

    def _start_again(self) -> None:
        self._factor = self.silence
        self._far_value = 1.0
        self._included: list[Mixture] = []

    def _include(self, mixture: Mixture) -> None:
        grid = self.grid
        settings = self.settings
        earlier = self._factor
        shared = len(self.silence.rows)
        doubted = settings.doubt / (grid.points * VOXEL_M**3)
        cut = _CUT_OF_DOUBT * doubted + _CUT_OF_FLOOR * _FLOOR
        product, reached = _density(grid, mixture, settings.blur_m, cut)
        blocks = np.flatnonzero(reached | (earlier.row_of >= shared))
        shape = 1 - settings.doubt, doubted + _FLOOR, float(settings.language_power)
        peak = _multiply(blocks, product, *shape, earlier.rows, earlier.row_of)
        peak = max(peak, self._far_value)
        self._far_value = float(np.float32(max(self._far_value / peak, _LEAST_SHARE)))
        rows = np.empty((shared + len(blocks), BLOCK), np.float32)
        rows[:shared] = self._far_value * self.silence.rows
        _scale(blocks, product, peak, rows[shared:])
        row_of = self.silence.row_of.copy()
        row_of[blocks] = shared + np.arange(len(blocks))
        self._factor = Factor(rows, row_of)
        self._included.append(mixture)

    def of(self, heard: Sequence[Mixture]) -> Factor:
        """Where `heard` only adds to the sentences of the last call, only the new ones are worked out."""
        counted = list(heard if self.settings.sentences == "multiply" else heard[-1:])
        if counted[: len(self._included)] != self._included:
            self._start_again()
        for mixture in counted[len(self._included) :]:
            self._include(mixture)
        return self._factor
