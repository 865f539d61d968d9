"""Sums of a product over blocks, written so that the compiler can use vector instructions."""

from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.suites.grounding.loop.grid import BLOCK

TOTAL, WEIGHTED_LOG, PEAK = range(3)
_ROOT_HALF_BITS = np.float32(np.sqrt(0.5)).view(np.int32)
_ONE = np.float32(1)
_TWO = np.float32(2)
_LN_2 = np.float32(np.log(2))
_SERIES = np.float32(2 / 3), np.float32(2 / 5), np.float32(2 / 7)


@dataclass(frozen=True, slots=True, eq=False)
class Factor:
    """A float32 value for each cell; blocks that are alike share a row."""

    rows: FloatArray  # (R, BLOCK)
    row_of: IntArray  # (B,)

    def at(self, cells: IntArray) -> FloatArray:
        return np.asarray(self.rows[self.row_of[cells // BLOCK], cells % BLOCK])


@kernel
def sum_products(
    blocks: IntArray, scores: FloatArray, rows: FloatArray, row_of: IntArray, out: FloatArray
) -> None:
    """For p = scores * factor, sets `out[:, block]` to the sum of p, the sum of p ln p, and the greatest p.

    The logarithm splits p into 2^e * m with m near 1, and sums the series of 2 artanh((m - 1) / (m + 1)).
    """
    total, weighted, mantissa = (
        np.empty(BLOCK, np.float32),
        np.empty(BLOCK, np.float32),
        np.empty(BLOCK, np.float32),
    )
    total_bits, mantissa_bits = total.view(np.int32), mantissa.view(np.int32)
    for block in blocks:
        own, factor, peak_bits = scores[block], rows[row_of[block]], np.int32(0)
        for cell in range(BLOCK):
            total[cell] = own[cell] * factor[cell]
        for cell in range(BLOCK):
            # Floats that are not negative sort as their bits do.
            peak_bits = max(peak_bits, total_bits[cell])
            exponent = np.int32(np.int32(total_bits[cell] - _ROOT_HALF_BITS) >> 23)
            mantissa_bits[cell] = total_bits[cell] - np.int32(exponent << 23)
            weighted[cell] = np.float32(exponent) * _LN_2
        for cell in range(BLOCK):
            s = (mantissa[cell] - _ONE) / (mantissa[cell] + _ONE)
            series = s * (_TWO + s * s * (_SERIES[0] + s * s * (_SERIES[1] + s * s * _SERIES[2])))
            weighted[cell] = total[cell] * (weighted[cell] + series)
        for part in range(1, BLOCK // 32):
            for lane in range(32):
                total[lane] += total[32 * part + lane]
                weighted[lane] += weighted[32 * part + lane]
        total_sum = weighted_sum = 0.0
        for lane in range(32):
            total_sum += total[lane]
            weighted_sum += weighted[lane]
        mantissa_bits[0] = peak_bits
        out[TOTAL, block], out[WEIGHTED_LOG, block], out[PEAK, block] = (
            total_sum,
            weighted_sum,
            mantissa[0],
        )


class BlockSums:
    """Keeps the sums of `scores` (B, BLOCK), which change in place, times a factor."""

    def __init__(self, scores: FloatArray, factor: Factor) -> None:
        self.scores = scores
        self.factor = factor
        self.table = np.zeros((3, len(scores)))
        self.refresh(np.arange(len(scores)))

    def refresh(self, changed: IntArray) -> None:
        sum_products(changed, self.scores, self.factor.rows, self.factor.row_of, self.table)

    def products(self, blocks: IntArray) -> FloatArray:
        return np.asarray(self.scores[blocks] * self.factor.rows[self.factor.row_of[blocks]])

    @property
    def total(self) -> float:
        return float(self.table[TOTAL].sum())
