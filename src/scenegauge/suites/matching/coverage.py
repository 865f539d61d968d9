"""Coverage: how much of the surface that both views show a method has matched rightly."""

from dataclasses import dataclass

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.suites.matching.metrics import Judged
from scenegauge.suites.matching.truth import Surface, surely_seen, true_positions

CELL_PX = 16
# A cell with less of the shared surface is a sliver. The uv truth reaches a little past the edge
# of what view 2 shows, so even an exact method would leave many slivers empty.
_LEAST_PIXELS = 16
# Copies of a right match that are moved this far are right too, without a look at the images.
_SPOT_REACH_PX = 3


def _numbered(pixels: IntArray) -> IntArray:
    """One number for each distinct (x, y), from 0."""
    return np.unique(pixels @ (1, 1 << 32), return_inverse=True)[1]


def _crowds(pixels: IntArray) -> FloatArray:
    """For each of the (N, 2) pixels, how many of them are within reach, itself included."""
    if not len(pixels):
        return np.zeros(0)
    x, y = (pixels - pixels.min(axis=0)).T
    counts = np.zeros((y.max() + 1, x.max() + 1), np.float32)
    np.add.at(counts, (y, x), np.float32(1))
    window = (2 * _SPOT_REACH_PX + 1,) * 2
    sums = cv2.boxFilter(counts, -1, window, normalize=False, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(sums[y, x], np.float64)


@dataclass(frozen=True, slots=True, eq=False)
class _Links:
    """The matches that start on the surface that both views show, each pair of pixels once."""

    starts: IntArray  # (N, 2)
    ends: IntArray
    right: BoolArray

    @staticmethod
    def of(judged: Judged, threshold_px: float) -> "_Links":
        shared = judged.has_truth[judged.matched.matches[:, 0]]
        starts, ends = (each[shared].astype(np.int64) for each in judged.matched.ends())
        wrong = judged.errors_px[shared] >= threshold_px
        both = _numbered(starts) << 32 | _numbered(ends)
        _, rows, link = np.unique(both, return_index=True, return_inverse=True)
        # Right only if every copy is, so that neither a further try nor their order helps.
        return _Links(starts[rows], ends[rows], np.bincount(link, wrong) == 0)


@dataclass(frozen=True, slots=True, eq=False)
class Cells:
    """The squares of view 1, counted from its top left corner."""

    shared: BoolArray  # (rows, columns): those that hold enough of the surface that both views show

    @staticmethod
    def of(first: Surface, second: Surface) -> "Cells":
        columns = first.object_columns
        x, y = first.pixels_at(columns)
        shape = int(y.max(initial=0)) // CELL_PX + 1, int(x.max(initial=0)) // CELL_PX + 1
        cells = (y // CELL_PX).astype(np.intp) * shape[1] + x // CELL_PX

        def areas(seen: BoolArray) -> IntArray:
            return np.bincount(cells[seen], minlength=shape[0] * shape[1])

        # The full search is slow, so it is kept for the cells that the quick one leaves in doubt.
        seen = surely_seen(first, second)[columns]
        doubted = ~seen & (areas(seen) < _LEAST_PIXELS)[cells]
        points = np.column_stack([x[doubted], y[doubted]]).astype(np.float64)
        seen[doubted] = true_positions(first, second, points)[1]
        held = areas(seen).reshape(shape)
        if held.max() < _LEAST_PIXELS:  # slivers are all that there is to match
            return Cells(held > 0)
        return Cells(held >= _LEAST_PIXELS)

    def _sums(self, pixels: IntArray, values: FloatArray) -> FloatArray:
        x, y = (pixels // CELL_PX).T
        cells = y * self.shared.shape[1] + x
        sums = np.bincount(cells, values, self.shared.size)
        return np.asarray(sums, np.float64).reshape(self.shared.shape)

    def _share_right(self, links: _Links, votes: FloatArray) -> FloatArray:
        right = self._sums(links.starts, votes * links.right)
        cast = self._sums(links.starts, votes)
        return np.divide(right, cast, out=np.zeros(cast.shape), where=cast > 0)

    def _spots_right(self, links: _Links) -> FloatArray:
        """Right matches that start at one spot, or end on one pixel, add up to one over all cells."""
        starts = links.starts[links.right]
        ends = _numbered(links.ends[links.right])
        copies = np.maximum(_crowds(starts), np.bincount(ends)[ends])
        return self._sums(starts, 1 / copies)

    def credits(self, judged: Judged, threshold_px: float) -> FloatArray:
        """For each cell, the share of its matches that are right, under two caps against near copies."""
        links = _Links.of(judged, threshold_px)
        by_match = self._share_right(links, np.ones(len(links.right)))
        # Copies of the best match would outvote the cell's other matches.
        by_spot = self._share_right(links, 1 / _crowds(links.starts))
        # Copies across a border would fill a second cell. Squared, the parts are less than the whole.
        filled = self._spots_right(links) ** 2
        return np.asarray(np.minimum.reduce([by_match, by_spot, filled]) * self.shared)

    def coverage(self, judged: Judged, threshold_px: float) -> float:
        """0 where the views share no cell."""
        if not self.shared.any():
            return 0.0
        return float(self.credits(judged, threshold_px)[self.shared].mean())
