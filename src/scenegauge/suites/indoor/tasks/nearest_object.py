"""Which of some objects is nearest to another."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task
from scenegauge.suites.indoor.tasks.rankings import Rankings, check_ranking, explain_ranking

_TOUCHING_M = 0.15
_TEMPLATE = (
    "Which of the options lies nearest to the {object}? Measure between the nearest points of the two, "
    "and where there are several of a kind, take the nearest one."
)
_PARAPHRASES = (
    "Start at the {object} and measure to each option, nearest point to nearest point. If a kind occurs more than "
    "once, use the nearest one. Which option is nearest?",
    "Which option comes closest to the {object}, going by the gap between their nearest points? For a kind with "
    "several objects, the closest one counts.",
    "Pick the option that is nearest to the {object}. Distances run between nearest points, and a kind is as near "
    "as its nearest object.",
    "Compare the gaps, at their narrowest, between the {object} and each option. Which option is closest, taking "
    "the closest object of each kind?",
    "Each option names a kind of object, of which only the one nearest to the {object} matters. Judged by their "
    "nearest points, which kind is nearest?",
    "Of the kinds listed, which has an object nearest to the {object}? Take each distance between the two nearest "
    "points.",
    "With distance taken from surface to surface where the two come closest, which option is closest to the "
    "{object}? Of several of one kind, use the closest.",
)


def _ask(options: int, survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    rankings = Rankings.of(survey, options, budget, rng)
    ordered = np.sort(rankings.least_m, axis=1)
    gaps = np.diff(ordered, axis=1)
    sieve = Sieve(len(ordered))
    sieve.require(ordered[:, 0] >= _TOUCHING_M, "too_close")
    sieve.require(gaps.min(axis=1) > rankings.gap_m(options), "distances_too_alike")
    sieve.require(survey.differ_in_ratio(ordered[:, 0], ordered[:, 1]), "distance_ratio_too_small")
    winners = rankings.least_m.argmin(axis=1)

    def is_behind_a_wall(row: int) -> bool:
        target = survey.objects[rankings.targets[row]]
        nearest = survey.objects[rankings.nearest[row, winners[row]]]
        return survey.geometry.has_wall_between(target, nearest)

    if survey.checks_walls:
        sieve.refuse(is_behind_a_wall, "nearest_behind_a_wall")
    return sieve.draw(rng, budget, lambda row: rankings.draft(row, int(winners[row]), gaps[row, 0]))


def _task(name: str, options: int) -> Task[Survey]:
    ask = partial(_ask, options)
    return Task(
        name,
        _TEMPLATE,
        ask,
        published=True,
        kept_share=0.35,
        check=partial(check_ranking, min),
        sketch="gaps",
        explain=partial(explain_ranking, "nearest"),
        plain_margin=1.5,
        pairs=True,
        paraphrases=_PARAPHRASES,
    )


OF_FOUR = _task("object_rel_distance", 4)
OF_THREE = _task("object_rel_distance_v2", 3)
OF_TWO = _task("object_rel_distance_v3", 2)
