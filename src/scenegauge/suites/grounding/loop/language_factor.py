"""Sentences as a positive factor for each grid point."""

import math
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK, SIDE, VOXEL_M, Grid
from scenegauge.suites.grounding.loop.settings import FusionSettings
from scenegauge.suites.grounding.loop.sums import Factor
from scenegauge.suites.grounding.mixture import Mixture

_FLOOR = 1e-12
# Of the greatest factor, so that no product with a vision score underflows float32.
_LEAST_SHARE = 1e-25
_BLOCK_RADIUS_M = math.sqrt(3) * (SIDE - 1) * VOXEL_M / 2


@kernel
def _add_gaussian(
    offsets: FloatArray, whiten: FloatArray, log_peak: float, least_log: float, out: FloatArray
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


def _density(grid: Grid, mixture: Mixture, blur_m: float, floor: float) -> FloatArray:
    """(B, BLOCK) per cubic metre, exact to a millionth of `floor`."""
    density = np.zeros(grid.valid.shape)
    corners = grid.positions(grid.block_starts)
    factors = np.linalg.cholesky(mixture.covariances + blur_m**2 * np.eye(3))
    for weight, mean, factor in zip(mixture.weights, mixture.means, factors, strict=True):
        if weight > 0:
            log_peak = (
                math.log(weight)
                - float(np.log(np.diag(factor)).sum())
                - 1.5 * math.log(2 * math.pi)
            )
            offsets = np.ascontiguousarray(corners - mean)
            whiten = np.ascontiguousarray(np.linalg.inv(factor))
            _add_gaussian(offsets, whiten, log_peak, math.log(floor * 1e-6), density)
    return density


def _packed(grid: Grid, factor: FloatArray, far_value: np.float32) -> Factor:
    """Most blocks are far from all that was said, and differ only in how they jut out of the grid."""
    reached = np.flatnonzero(factor.max(axis=1) > far_value)
    shapes = np.minimum(grid.shape - grid.block_starts, SIDE) @ (81, 9, 1)
    _, examples, row_of = np.unique(shapes, return_index=True, return_inverse=True)
    row_of[reached] = len(examples) + np.arange(len(reached))
    return Factor(np.concatenate([far_value * grid.valid[examples], factor[reached]]), row_of)


def language_factor(grid: Grid, heard: Sequence[Mixture], settings: FusionSettings) -> Factor:
    """For the sentences heard so far: at most 1, and 0 off the grid."""
    factor = grid.valid.astype(np.float32)
    far_value = np.float32(1)
    floor = settings.doubt / (grid.points * VOXEL_M**3) + _FLOOR
    for mixture in heard if settings.sentences == "multiply" else heard[-1:]:
        density = _density(grid, mixture, settings.blur_m, floor)
        density *= 1 - settings.doubt
        density += floor
        density /= floor
        density **= settings.language_power
        density *= factor
        peak = density.max()
        density /= peak
        far_value = np.float32(max(float(far_value) / peak, _LEAST_SHARE))
        np.multiply(
            np.maximum(density, _LEAST_SHARE, out=density),
            grid.valid,
            out=factor,
            casting="same_kind",
        )
    return _packed(grid, factor, far_value)
