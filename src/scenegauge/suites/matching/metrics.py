"""Matching score, matching accuracy and repeatability of one pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.formats.nonrigid.matches import Matched
from scenegauge.suites.matching.truth import Surface, true_positions

# Nearest keypoints with which one may be paired off; only a flood has more within reach.
_PARTNERS = 16


def _share(part: float, whole: int) -> float:
    if not whole:
        return 0.0
    return float(part / whole)


def _most_disjoint(pairs: IntArray) -> int:
    """The most of the (N, 2) pairs that can be taken with no end used twice."""
    uses1, uses2 = (np.bincount(ends)[ends] for ends in pairs.T)
    alone = (uses1 == 1) & (uses2 == 1)
    if alone.all():
        return len(pairs)
    return int(alone.sum()) + _greatest_flow(pairs[~alone])


def _greatest_flow(pairs: IntArray) -> int:
    """Through the pairs, with room for one at each end.

    SciPy's maximum_bipartite_matching gives the same, but can take minutes on dense keypoints.
    """
    firsts, left = np.unique(pairs[:, 0], return_inverse=True)
    seconds, right = np.unique(pairs[:, 1], return_inverse=True)
    source = len(firsts) + len(seconds)
    sink = source + 1
    tails = [np.full(len(firsts), source), left, np.arange(len(firsts), source)]
    heads = [np.arange(len(firsts)), right + len(firsts), np.full(len(seconds), sink)]
    edges = np.array([np.concatenate(tails), np.concatenate(heads)], np.int32)
    graph = csr_array((np.ones(edges.shape[1], np.int32), tuple(edges)), shape=(sink + 1, sink + 1))
    return int(maximum_flow(graph, source, sink).flow_value)


def _stand_ins(keypoints: FloatArray, max_per_pixel: int) -> IntArray:
    """Each keypoint's own row, or on a crowded pixel the row of the first one there."""
    pixels = keypoints.astype(np.int64) @ (1, 1 << 32)
    _, first, pixel, counts = np.unique(
        pixels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.where(counts[pixel] > max_per_pixel, first[pixel], np.arange(len(keypoints)))


@dataclass(frozen=True, eq=False)
class Judged:
    """A pair's keypoints and matches, set against the truth. `matched` keeps only matches from object to object."""

    matched: Matched
    counted1: BoolArray  # keypoints on an object
    counted2: BoolArray
    truth: FloatArray  # (N1, 2) in view 2
    has_truth: BoolArray

    @staticmethod
    def of(matched: Matched, first: Surface, second: Surface) -> "Judged":
        on1 = first.shows_object(matched.keypoints1)
        on2 = second.shows_object(matched.keypoints2)
        truth = np.zeros_like(matched.keypoints1)
        has_truth = np.zeros(len(on1), bool)
        truth[on1], has_truth[on1] = true_positions(first, second, matched.keypoints1[on1])
        return Judged(
            matched.keeping(on1[matched.matches[:, 0]] & on2[matched.matches[:, 1]]),
            on1,
            on2,
            truth,
            has_truth,
        )

    def without_repeats(self, max_per_pixel: int) -> "Judged":
        """Each match once, and one keypoint for each crowded pixel."""
        first = self.matched.keypoints1
        second = self.matched.keypoints2
        rows1 = _stand_ins(first, max_per_pixel)
        rows2 = _stand_ins(second, max_per_pixel)
        i, j = self.matched.matches.T
        matches = np.column_stack(np.divmod(np.unique(rows1[i] << 32 | rows2[j]), 1 << 32))
        own1 = rows1 == np.arange(len(first))
        own2 = rows2 == np.arange(len(second))
        once = Matched(first, second, matches)
        return Judged(
            once, self.counted1 & own1, self.counted2 & own2, self.truth, self.has_truth & own1
        )

    @cached_property
    def errors_px(self) -> FloatArray:
        """For each match; infinite where its first keypoint has no truth."""
        i, j = self.matched.matches.T
        return np.where(
            self.has_truth[i],
            np.linalg.norm(self.matched.keypoints2[j] - self.truth[i], axis=1),
            np.inf,
        )

    @property
    def counts(self) -> dict[str, int]:
        masks = {
            "keypoints1": self.counted1,
            "keypoints2": self.counted2,
            "with_truth": self.has_truth,
        }
        return {name: int(mask.sum()) for name, mask in masks.items()} | {
            "matches": len(self.matched.matches)
        }

    def correct(self, threshold_px: float, bounded: bool) -> int:
        right = self.matched.matches[self.errors_px < threshold_px]
        if bounded:
            return _most_disjoint(right)
        return len(right)

    def match_scores(self, threshold_px: float, bounded: bool) -> dict[str, float]:
        correct = self.correct(threshold_px, bounded)
        counts = self.counts
        keypoints = counts["keypoints1"], counts["keypoints2"]
        earned: float = correct
        if bounded:
            # A keypoint's guesses share its one point, or matching it to everything would be sure to earn that.
            ends = self.matched.matches[:, int(np.argmin(keypoints))]
            guesses = np.bincount(ends)
            right = np.bincount(ends, self.errors_px < threshold_px)
            earned = min(earned, float((right / np.maximum(guesses, 1)).sum()))
        return {"ms": _share(earned, min(keypoints)), "ma": _share(correct, counts["matches"])}

    def scores(self, threshold_px: float, bounded: bool) -> dict[str, float]:
        expected = self.truth[self.has_truth]
        offered = self.matched.keypoints2[self.counted2]
        scores = self.match_scores(threshold_px, bounded)
        if not bounded:
            gaps, _ = KDTree(expected).query(offered, distance_upper_bound=threshold_px + 1)
            return scores | {"rr": _share(int(np.sum(gaps < threshold_px)), len(expected))}
        gaps, rows = map(
            np.asarray,
            KDTree(offered).query(expected, _PARTNERS, distance_upper_bound=threshold_px + 1),
        )
        near = np.asarray(gaps) < threshold_px
        paired = _most_disjoint(np.column_stack([np.nonzero(near)[0], rows[near]]))
        scores["rr"] = _share(int(near[:, 0].sum()), len(expected))
        return scores | {"rr_paired": _share(paired, max(len(expected), len(offered)))}
