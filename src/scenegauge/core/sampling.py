"""Evenly spaced choices, as of frames from a recording."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def evenly(candidates: Sequence[T], count: int) -> list[T]:
    """At most `count` of the candidates, never repeated, with the first and the last. A single one is the middle."""
    if len(candidates) <= count:
        return list(candidates)
    if count == 1:
        return [candidates[len(candidates) // 2]]
    return [candidates[step * (len(candidates) - 1) // (count - 1)] for step in range(count)]
