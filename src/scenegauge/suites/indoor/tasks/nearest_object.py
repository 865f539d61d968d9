"""Which of some objects is nearest to another."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task
from scenegauge.suites.indoor.tasks.rankings import Rankings

_TOUCHING_M = 0.15
_TEMPLATE = (
    "Which of the options lies nearest to the {object}? Measure between the nearest points of the two, "
    "and where there are several of a kind, take the nearest one."
)


def _ask(options: int, survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    rankings = Rankings.of(survey, options, budget, rng)
    ordered = np.sort(rankings.least_m, axis=1)
    gaps = np.diff(ordered, axis=1)
    sieve = Sieve(len(ordered))
    sieve.require(ordered[:, 0] >= _TOUCHING_M, "too_close")
    sieve.require(gaps.min(axis=1) > rankings.gap_m(options), "distances_too_alike")
    return sieve.draw(rng, budget, lambda row: rankings.draft(row, int(rankings.least_m[row].argmin()), gaps[row, 0]))


OF_FOUR = Task("object_rel_distance", _TEMPLATE, partial(_ask, 4), published=True, kept_share=0.35)
OF_THREE = Task("object_rel_distance_v2", _TEMPLATE, partial(_ask, 3), published=True, kept_share=0.35)
OF_TWO = Task("object_rel_distance_v3", _TEMPLATE, partial(_ask, 2), published=True, kept_share=0.35)
