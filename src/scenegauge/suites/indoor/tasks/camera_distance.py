"""How far an object is from the camera in one frame."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.questions.wording import spoken
from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task

_RANGE_M = (0.2, 10.0)


def _ask(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    rows = [(frame, number) for frame, usable in enumerate(survey.usable) for number in usable]
    distances_m = np.array([survey.camera_distances[row] for row in rows])
    sieve = Sieve(len(rows))
    sieve.require((distances_m >= _RANGE_M[0]) & (distances_m <= _RANGE_M[1]), "too_close_or_too_far")

    def draft(row: int) -> Draft:
        (frame, number), distance_m = rows[row], float(distances_m[row])
        words = {"object": spoken(survey.name(number))}
        return Draft(round(distance_m, 1), distance_m, words, objects=[number], frames=[frame])

    return sieve.draw(rng, budget, draft)


TASK = Task(
    "camera_obj_abs_dist",
    "In {frame}, how many metres is it from the camera to the nearest point of the {object}?",
    _ask,
    "m",
    "sightings",
    published=True,
)
