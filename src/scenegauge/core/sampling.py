"""Choosing some of many: evenly spaced, as frames of a recording, or by a seeded draw."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from scenegauge.core.arrays import BoolArray
from scenegauge.core.seeding import rng_for

T = TypeVar("T")


def evenly(candidates: Sequence[T], count: int) -> list[T]:
    """At most `count` of the candidates, never repeated, with the first and the last. A single one is the middle."""
    if len(candidates) <= count:
        return list(candidates)
    if count == 1:
        return [candidates[len(candidates) // 2]]
    return [candidates[step * (len(candidates) - 1) // (count - 1)] for step in range(count)]


def cut_flags(keep: BoolArray, most: int, seed: int, *purpose: str) -> int:
    """Clear all but `most` of the set flags, in place, and return how many went."""
    kept = np.flatnonzero(keep)
    if len(kept) <= most:
        return 0
    keep[rng_for(seed, *purpose).permutation(kept)[most:]] = False
    return len(kept) - most
