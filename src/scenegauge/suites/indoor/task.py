"""The interface of an indoor task: one kind of question, with its wording, geometry and reasons to skip."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.core.arrays import BoolArray, IntArray
from scenegauge.suites.indoor.survey import Survey

__all__ = ["Draft", "Skip", "Survey", "Task"]


@dataclass(frozen=True, slots=True)
class Draft:
    """A question before it is worded and its options are shuffled. Objects and frames go by their survey numbers."""

    truth: str | float  # the right option's text, or the number
    measure: Any  # unrounded; a mapping from option text is stored as a list in option order
    words: Mapping[str, str] = field(default_factory=dict)  # the template's fields, frame numbers aside
    others: Sequence[str] = ()  # the wrong options
    objects: Sequence[int] = ()  # in the order of their roles, options left out
    categories: Sequence[str] | None = None  # by default, those of `objects`
    frames: Sequence[int] = ()  # that the text names; they fill {frame}, or {start} and {end}
    margin: float | None = None  # how far the measure is from changing the answer
    option_objects: Mapping[str, int] = field(default_factory=dict)  # the object behind each option
    cues: Sequence[str] | None = None  # for balancing: all that varies in the text; by default, the categories
    evidence: Mapping[str, Any] = field(default_factory=dict)  # more; a "path" of floor points [x, y] is drawn


@dataclass(frozen=True, slots=True)
class Task:
    """`ask(survey, rng, budget)` offers about `budget` drafts, chosen without regard to their answers."""

    name: str
    template: str
    ask: Callable[[Survey, Generator, int], Iterable[Draft | Skip]]
    unit: Literal["m", "cm", "m2", "count"] | None = None
    needs: Literal["boxes", "poses", "sightings", "geometry"] = "boxes"
    published: bool = False  # a published benchmark has it
    kept_share: float = 0.12  # about how much of its drafts balancing keeps; it sizes `budget` for large builds
    drafts_singly: bool = True  # given only one question's objects, it drafts that one; corrections rely on this


class Sieve:
    """Rows of possible questions, with a count of those that each test removes."""

    def __init__(self, size: int) -> None:
        self._keep = np.ones(size, bool)
        self._skips: list[Skip] = []

    def require(self, holds: BoolArray, reason: str) -> None:
        self._skips.append(Skip(reason, count=int((self._keep & ~holds).sum())))
        self._keep &= holds

    def draw(self, rng: Generator, budget: int, draft: Callable[[int], Draft]) -> Iterator[Draft | Skip]:
        """The skips, and a draft for each of up to `budget` rows that passed."""
        rows = np.flatnonzero(self._keep)
        yield from self._skips
        yield Skip("over_candidates_per_scene", count=max(0, len(rows) - budget))
        yield from map(draft, np.sort(rng.permutation(rows)[:budget]).tolist())


def subsets(count: int, size: int, most: int, rng: Generator) -> IntArray:
    """(n, size) ascending subsets of range(count): all of them, or about `most` at random."""
    if comb(count, size) <= most:
        return np.array(list(combinations(range(count), size)), np.int64).reshape(-1, size)
    drawn = np.sort(rng.integers(count, size=(2 * most, size)), axis=1)
    distinct = np.unique(drawn[(np.diff(drawn, axis=1) > 0).all(axis=1)], axis=0)
    return distinct[np.sort(rng.permutation(len(distinct))[:most])]
