"""The gap between two objects."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.geometry.distances import box_distance
from scenegauge.questions.checking import Explanation, Recomputed
from scenegauge.questions.options import shuffled
from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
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


TASK = Task(
    "object_abs_distance",
    "How many metres apart are the {first} and the {second}, in a straight line between their nearest points?",
    _ask,
    "m",
    published=True,
    check=_check,
    sketch="gaps",
)
