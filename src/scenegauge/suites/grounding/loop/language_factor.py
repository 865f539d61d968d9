"""Sentences as a positive factor for each grid point."""

import math
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, BLOCK_RADIUS_M, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.sums import Factor
from scenegauge.suites.grounding.mixture import Mixture

_FLOOR = 1e-12
# Of the greatest factor, so that no product with a vision score underflows float32.
_LEAST_SHARE = 1e-25
# A Gaussian is cut off at these shares of the density that doubt gives, and of the floor.
_CUT_OF_DOUBT = 1e-3
_CUT_OF_FLOOR = 1e-6
_DEEPEST_LOG = 600  # below a peak, that a float64 still holds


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
    reach = math.sqrt(max(0.0, 2 * (log_peak - least_log))) + math.sqrt(stretch) * BLOCK_RADIUS_M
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
def _start_column(
    precision: FloatArray,
    log_peak: float,
    x: float,
    y: float,
    z: float,
    densities: FloatArray,
    ratios: FloatArray,
) -> None:
    """Fill in the densities up a column from (x, y, z), and the ratio by which each changes in a step along y."""
    p, h = precision, VOXEL_M
    pull_x = p[0, 0] * x + p[0, 1] * y + p[0, 2] * z
    pull_y = p[1, 0] * x + p[1, 1] * y + p[1, 2] * z
    pull_z = p[2, 0] * x + p[2, 1] * y + p[2, 2] * z
    density = math.exp(log_peak - (pull_x * x + pull_y * y + pull_z * z) / 2)
    along = math.exp(-h * (pull_y + p[1, 1] * h / 2))
    upward = math.exp(-h * (pull_z + p[2, 2] * h / 2))
    leaning, slowing = math.exp(-p[1, 2] * h * h), math.exp(-p[2, 2] * h * h)
    for k in range(len(densities)):
        densities[k], ratios[k] = density, along
        density *= upward
        upward *= slowing
        along *= leaning


@kernel
def _add_broad_gaussian(
    offset: FloatArray,
    covariance: FloatArray,
    precision: FloatArray,
    log_peak: float,
    least_log: float,
    block_shape: IntArray,
    slab: int,
    out: FloatArray,
    reached: BoolArray,
) -> None:
    """From point to point a density changes by a ratio, and that ratio by a constant one, which saves exponentials."""
    reach = math.sqrt(max(0.0, 2 * (log_peak - least_log)))
    start, stop = _span(offset[0], reach * math.sqrt(covariance[0, 0]), block_shape[0] * SIDE)
    start, stop = max(start, slab * SIDE), min(stop, (slab + 1) * SIDE)
    if start >= stop:
        return
    low, high = _span(offset[2], reach * math.sqrt(covariance[2, 2]), block_shape[2] * SIDE)
    densities = np.zeros(block_shape[2] * SIDE)
    ratios = np.zeros(block_shape[2] * SIDE)
    slope = covariance[0, 1] / covariance[0, 0]
    row_variance = covariance[1, 1] - slope * covariance[0, 1]
    slowing = math.exp(-precision[1, 1] * VOXEL_M**2)
    for i in range(start, stop):
        x = offset[0] + i * VOXEL_M
        left_m = math.sqrt(max(0.0, reach * reach - x * x / covariance[0, 0]) * row_variance)
        first, end = _span(offset[1] - slope * x, left_m, block_shape[1] * SIDE)
        if first >= end or low >= high:
            continue
        y, z = offset[1] + first * VOXEL_M, offset[2] + low * VOXEL_M
        _start_column(precision, log_peak, x, y, z, densities[low:high], ratios[low:high])
        for j in range(first, end):
            lowest = ((i >> 3) * block_shape[1] + (j >> 3)) * block_shape[2]
            column = ((i & 7) << 6) + ((j & 7) << 3)
            for level in range(low >> 3, (high + 7) >> 3):
                block = np.uint64(lowest + level)
                reached[block] = True
                for k in range(SIDE):
                    out[block, np.uint64(column + k)] += densities[np.uint64(level * SIDE + k)]
            for k in range(len(densities)):
                densities[k] *= ratios[k]
                ratios[k] *= slowing


@kernel
def _add_broad_gaussians(
    offsets: FloatArray,
    covariances: FloatArray,
    precisions: FloatArray,
    log_peaks: FloatArray,
    least_log: float,
    block_shape: IntArray,
    out: FloatArray,
    reached: BoolArray,
) -> None:
    """One slab of blocks at a time, which then stays in the cache for all of them."""
    for slab in range(block_shape[0]):
        for k in range(len(offsets)):
            shape = offsets[k], covariances[k], precisions[k]
            _add_broad_gaussian(*shape, log_peaks[k], least_log, block_shape, slab, out, reached)


def _are_broad(covariances: FloatArray, precisions: FloatArray, depths: FloatArray) -> BoolArray:
    """Whether no corner of the box round each is so far out that its density would underflow.

    `depths` run from the logarithm of each peak down to that of the cut.
    """
    reaches = np.sqrt(2 * np.maximum(depths, 0))[:, None]
    corners_m = reaches * np.sqrt(np.diagonal(covariances, axis1=1, axis2=2)) + VOXEL_M
    deepest = np.einsum("ki,kij,kj->k", corners_m, np.abs(precisions), corners_m) / 2
    return np.asarray(deepest < _DEEPEST_LOG)


def _density(
    grid: Grid, mixture: Mixture, blur_m: float, cut: float
) -> tuple[FloatArray, BoolArray]:
    """(B, BLOCK) per cubic metre, with each Gaussian left out where it is under `cut`; and the blocks that have any."""
    density = np.zeros(grid.valid.shape)
    reached = np.zeros(len(density), bool)
    corners = grid.positions(grid.block_starts)
    kept = mixture.weights > 0
    covariances = np.ascontiguousarray(mixture.covariances[kept] + blur_m**2 * np.eye(3))
    factors = np.linalg.cholesky(covariances)
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    log_peaks = np.log(mixture.weights[kept]) - log_volumes - 1.5 * math.log(2 * math.pi)
    whitens = np.ascontiguousarray(np.linalg.inv(factors))
    precisions = whitens.transpose(0, 2, 1) @ whitens
    is_broad = _are_broad(covariances, precisions, log_peaks - math.log(cut))
    means = mixture.means[kept]
    shapes = grid.origin - means[is_broad], covariances[is_broad], precisions[is_broad]
    logs = log_peaks[is_broad], math.log(cut)
    _add_broad_gaussians(*shapes, *logs, grid.block_shape, density, reached)
    for row in np.flatnonzero(~is_broad):
        offsets = np.ascontiguousarray(corners - means[row])
        _add_gaussian(offsets, whitens[row], float(log_peaks[row]), math.log(cut), density, reached)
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
