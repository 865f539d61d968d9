"""Which of four objects is farthest from another."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task
from scenegauge.suites.indoor.tasks.rankings import Rankings, check_ranking, explain_ranking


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
    explain=partial(explain_ranking, "farthest"),
    plain_margin=2.0,
    pairs=True,
    paraphrases=(
        "Start at the {object} and measure to each option, nearest point to nearest point. Which option is farthest?",
        "Which option is farthest from the {object}, going by the gap between their nearest points?",
        "Pick the option that is farthest away from the {object}. Distances run between nearest points.",
        "Compare the gaps between the {object} and each option, taken at their nearest points. Which option is "
        "farthest off?",
        "Judged by their nearest points, which of the listed objects stands farthest from the {object}?",
        "Of the options, which is the farthest from the {object}? Take each distance between the two nearest points.",
        "With distance taken between the closest points of two objects, which option ends up farthest from the "
        "{object}?",
    ),
)
