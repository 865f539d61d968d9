"""Which of four objects is farthest from another."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task
from scenegauge.suites.indoor.tasks.rankings import Rankings, check_ranking


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    rankings = Rankings.of(survey, 4, budget, rng)
    rows = np.arange(len(rankings.targets))
    winners = rankings.least_m.argmax(axis=1)
    # The answer must hold whichever instance of a kind the reader has in mind.
    rivals_m = np.where(np.arange(4) == winners[:, None], -np.inf, rankings.most_m).max(axis=1)
    farthest_m = rankings.least_m[rows, winners]
    margins_m = farthest_m - rivals_m
    sieve = Sieve(len(rows))
    sieve.require(margins_m > rankings.gap_m(4), "distances_too_alike")
    sieve.require(survey.differ_in_ratio(rivals_m, farthest_m), "distance_ratio_too_small")
    return sieve.draw(
        rng, budget, lambda row: rankings.draft(row, int(winners[row]), margins_m[row])
    )


TASK = Task(
    "object_rel_distance_farthest",
    "Which of the options lies farthest from the {object}? Measure between the nearest points of the two.",
    _ask,
    check=partial(check_ranking, max),
    sketch="gaps",
)
