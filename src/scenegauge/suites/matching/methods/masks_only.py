"""Methods that are given the two masks and never the images."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.formats.nonrigid.matches import Matched
from scenegauge.formats.nonrigid.views import read_mask
from scenegauge.suites.matching.methods.method import ViewFiles

# The widest at which every pixel has a point of the lattice within the usual 3 px.
_STEP_PX = 4


def lattice(mask: BoolArray) -> FloatArray:
    """(N, 2) evenly spaced points on the objects, in reading order."""
    y, x = np.nonzero(mask[::_STEP_PX, ::_STEP_PX])
    return np.column_stack([x, y]).astype(np.float64) * _STEP_PX


def _nothing_moved(mask1: BoolArray, mask2: BoolArray) -> Matched:
    first = lattice(mask1)
    second = lattice(mask2)
    places1, places2 = (points @ (1, 1 << 16) for points in (first, second))
    _, rows1, rows2 = np.intersect1d(places1, places2, assume_unique=True, return_indices=True)
    return Matched(first, second, np.column_stack([rows1, rows2]))


def _outlines_aligned(mask1: BoolArray, mask2: BoolArray) -> Matched:
    """Shift and scale the first mask so that it has the centre and the area of the second."""
    if not (mask1.any() and mask2.any()):
        return Matched.nothing()
    pixels1, pixels2 = (np.argwhere(mask)[:, ::-1] for mask in (mask1, mask2))
    scale = np.sqrt(len(pixels2) / len(pixels1))
    first = lattice(mask1)
    second = (first - pixels1.mean(axis=0)) * scale + pixels2.mean(axis=0)
    inside = ((second >= 0) & (second < mask2.shape[::-1])).all(axis=1)
    return Matched.one_to_one(first[inside], second[inside])


@dataclass(frozen=True, slots=True)
class MaskMatcher:
    guess: Callable[[BoolArray, BoolArray], Matched]

    def match(self, first: ViewFiles, second: ViewFiles, title: str) -> Matched:
        return self.guess(read_mask(first[1]), read_mask(second[1]))


MASK_MATCHERS = {"still": MaskMatcher(_nothing_moved), "outline": MaskMatcher(_outlines_aligned)}
