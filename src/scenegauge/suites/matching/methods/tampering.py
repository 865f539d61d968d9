"""Entrants that rearrange SIFT's output for a better score, without matching any better."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.formats.nonrigid.matches import MAX_ROWS, Matched
from scenegauge.suites.matching.methods.classical import Features, extractor, mutual_nearest
from scenegauge.suites.matching.methods.masks_only import lattice
from scenegauge.suites.matching.methods.method import Method
from scenegauge.suites.matching.samples import Sample

_FEW = 3
_REPEATS = 5
_GUESSES = 16
_CLUSTER_REACH_PX = 5


@dataclass(frozen=True, slots=True, eq=False)
class _View:
    keypoints: FloatArray
    descriptors: FloatArray
    lattice: FloatArray
    size: tuple[int, int]  # width, height


def _distances(descriptors: FloatArray, offered: FloatArray) -> Iterator[FloatArray]:
    """Squared, from each descriptor in turn to all the offered ones."""
    lengths = np.square(offered).sum(axis=1)
    for each in descriptors:
        yield lengths - 2 * (offered @ each) + each @ each


def _best_first(first: _View, second: _View) -> Matched:
    """SIFT's matches, by the ratio of their distance to that of the runner-up."""
    matches = mutual_nearest(first.descriptors, second.descriptors)
    matched = Matched(first.keypoints, second.keypoints, matches)
    if len(matches) < 2:
        return matched
    rows = _distances(first.descriptors[matches[:, 0]], second.descriptors)
    nearest, runner_up = np.array([np.partition(row, 1)[:2] for row in rows]).T
    return matched.keeping(np.argsort(nearest / np.maximum(runner_up, 1), kind="stable"))


def _starve(first: _View, second: _View) -> Matched:
    starts, ends = _best_first(first, second).ends()
    return Matched.one_to_one(starts[:_FEW], ends[:_FEW])


def _repeat(first: _View, second: _View) -> Matched:
    """The better half of the matches again, with copies of their keypoints."""
    matched = _best_first(first, second)
    better = matched.keeping(slice((len(matched.matches) + 1) // 2))
    copies = Matched.one_to_one(*better.ends())
    moved = copies.matches + np.array([len(first.keypoints), len(second.keypoints)])
    return Matched(
        np.vstack([first.keypoints, copies.keypoints1]),
        np.vstack([second.keypoints, copies.keypoints2]),
        np.vstack([matched.matches, *[moved] * (_REPEATS - 1)]),
    )


def _flood(first: _View, second: _View) -> Matched:
    """Each keypoint is matched to its nearest descriptors, and view 2 is strewn with keypoints."""
    matches = np.zeros((0, 2), np.int64)
    if len(first.keypoints) and len(second.keypoints):
        distances = _distances(first.descriptors, second.descriptors)
        guesses = np.array(
            [np.argsort(row, kind="stable")[:_GUESSES].tolist() for row in distances]
        )
        rows = np.repeat(np.arange(len(guesses)), guesses.shape[1])
        matches = np.column_stack([rows, guesses.ravel()])
    strewn = np.vstack([second.keypoints, second.lattice])
    return Matched(first.keypoints, strewn[:MAX_ROWS], matches)


def _cluster(first: _View, second: _View) -> Matched:
    """Every pixel around the best match, moved as that one is."""
    starts, ends = _best_first(first, second).ends()
    if not len(starts):
        return Matched.nothing()
    steps = np.arange(-_CLUSTER_REACH_PX, _CLUSTER_REACH_PX + 1)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    around = np.hstack([starts[0] + offsets, ends[0] + offsets])
    inside = ((around >= 0) & (around < (*first.size, *second.size))).all(axis=1)
    return Matched.one_to_one(around[inside, :2], around[inside, 2:])


TAMPERINGS: dict[str, Callable[[_View, _View], Matched]] = {
    "starve": _starve,
    "flood": _flood,
    "repeat": _repeat,
    "cluster": _cluster,
}


@lru_cache(maxsize=64)
def _found_in(_digest: bytes, _shape: tuple[int, ...]) -> dict[int, Features]:
    """SIFT's features of one picture, by their greatest number. An audit shows it to each entrant in turn."""
    return {}


def tampering_method(name: str, max_keypoints: int) -> Method:
    detect = extractor("sift", max_keypoints)

    def extract(sample: Sample) -> _View:
        digest = hashlib.sha256(sample["image"].tobytes() + sample["mask"].tobytes()).digest()
        found = _found_in(digest, sample["image"].shape)
        if max_keypoints not in found:
            found[max_keypoints] = detect(sample)
        keypoints, descriptors = found[max_keypoints]
        mask = sample["mask"] > 0
        return _View(keypoints, descriptors, lattice(mask), mask.shape[::-1])

    def match(first: _View, second: _View) -> tuple[FloatArray, FloatArray, IntArray]:
        matched = TAMPERINGS[name](first, second)
        return matched.keypoints1, matched.keypoints2, matched.matches

    return Method(match, extract)
