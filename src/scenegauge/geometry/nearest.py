"""The nearest of many points on a plan. SciPy's tree would take longer to load than a room's searches take."""

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel


@kernel
def _scan_outward(xy: FloatArray, queries: FloatArray, starts: IntArray, found: IntArray) -> None:
    """`xy` is sorted by x, and `starts` gives each query's place in that order."""
    for query in range(len(queries)):
        least = np.inf
        for step in (-1, 1):
            row = starts[query] + min(step, 0)
            while 0 <= row < len(xy):
                across = (xy[row, 0] - queries[query, 0]) ** 2
                if across > least:
                    break
                gap = across + (xy[row, 1] - queries[query, 1]) ** 2
                if gap < least:
                    least = gap
                    found[query] = row
                row += step


def nearest_xy(xy: FloatArray, queries: FloatArray) -> FloatArray:
    """For each of (M, 2) queries, the nearest of (N, 2) points, N >= 1."""
    ordered = xy[np.argsort(xy[:, 0], kind="stable")]
    exact = np.ascontiguousarray(ordered, np.float64)
    wanted = np.ascontiguousarray(queries, np.float64)
    found = np.zeros(len(queries), np.int64)
    _scan_outward(exact, wanted, np.searchsorted(exact[:, 0], wanted[:, 0]), found)
    return ordered[found]


def nearest_cell(grid: BoolArray, column: int, row: int) -> tuple[int, int]:
    """The column and row of the nearest true cell, of which there must be one."""
    reach = 0
    while True:
        left = max(0, column - reach)
        top = max(0, row - reach)
        rows, columns = np.nonzero(grid[top : row + reach + 1, left : column + reach + 1])
        gaps = np.hypot(columns + left - column, rows + top - row)
        if len(gaps) and gaps.min() <= reach:
            best = gaps.argmin()
            return int(columns[best] + left), int(rows[best] + top)
        reach = max(4, 2 * reach)
