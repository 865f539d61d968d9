"""The gap between two objects."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.geometry.distances import box_distance
from scenegauge.questions.checking import Explanation, Recomputed
from scenegauge.questions.options import shuffled
from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.grid_distance import grid_distance
from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task, subsets


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    pairs = np.array(survey.unique, int)[subsets(len(survey.unique), 2, 20 * budget, rng)]
    gaps_m = survey.distances[pairs[:, 0], pairs[:, 1]].tolist()
    sieve = Sieve(len(pairs))
    sieve.require(
        np.array(
            [round(gap, 1) >= max(0.1, survey.settings.min_distance_m) for gap in gaps_m], bool
        ),
        "too_close",
    )

    def draft(row: int) -> Draft:
        first, second = shuffled(pairs[row].tolist(), rng)
        words = {"first": spoken(survey.name(first)), "second": spoken(survey.name(second))}
        return Draft(round(gaps_m[row], 1), gaps_m[row], words, objects=[first, second])

    return sieve.draw(rng, budget, draft)


def _check(asked: NamedInRoom) -> RoomAnswer:
    first, second = asked.named
    distance_m = box_distance(first.box, second.box)

    def explain(stated: str) -> Explanation:
        grid_m = grid_distance(first.box, second.box)
        if round(grid_m, 1) != float(stated):
            return Explanation()
        sentence = (
            f"points on a 5 cm grid give {grid_m:.3f} m; the boxes are {distance_m:.3f} m apart"
        )
        return Explanation("grid_distance", sentence)

    return Recomputed(round(distance_m, 1), distance_m, asked.named, explain=explain)


def _explain(kept: KeptQuestion) -> str:
    first, second = kept.shuffled(kept.objects)
    gap_m = round(kept.evidence.measure, 1)
    centres_m = round(math.dist(*kept.survey.centres[kept.objects].tolist()), 1)
    return told(
        kept.best_views(kept.objects),
        kept.map_of(
            kept.objects, True, lambda at: round(math.dist(at[first], at[second]), 1) >= gap_m
        ),
        f"The centres of {kept.the(first)} and {kept.the(second)} are {centres_m} m apart.",
        f"Between their nearest points the gap is {gap_m} m.",
    )


TASK = Task(
    "object_abs_distance",
    "How many metres apart are the {first} and the {second}, in a straight line between their nearest points?",
    _ask,
    "m",
    published=True,
    check=_check,
    sketch="gaps",
    explain=_explain,
    pairs=True,
    paraphrases=(
        "A taut string joins the {first} to the {second} where they come nearest to each other. How many metres long "
        "is it?",
        "Estimate, in metres, the straight-line gap between the nearest points of the {first} and the {second}.",
        "How wide, in metres, is the gap between the {first} and the {second} at its narrowest, measured straight?",
        "Give the length in metres of the shortest straight line that touches both the {first} and the {second}.",
        "Find the points of the {first} and of the {second} that lie nearest to each other. How many metres separate "
        "them directly?",
        "Going straight from the {first} to the {second}, nearest point to nearest point, how many metres do you "
        "cover?",
        "What is the least straight-line distance, in metres, from any part of the {first} to any part of the "
        "{second}?",
    ),
)
