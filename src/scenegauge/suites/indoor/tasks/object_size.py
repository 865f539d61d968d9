"""The longest side of an object, and which of two objects has the longer one."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.questions.checking import Recomputed
from scenegauge.questions.options import shuffled
from scenegauge.questions.wording import is_plural, spoken
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.plausibility import has_plausible_size
from scenegauge.suites.indoor.task import Draft, Sieve, Skip, Survey, Task, subsets

_MIN_DIFFERENCE_M = 0.1


def _sizes(survey: Survey) -> tuple[IntArray, FloatArray, BoolArray]:
    """The unique objects, their longest edges, and whether each edge means what a reader would take it to."""
    things = [survey.objects[number] for number in survey.unique]
    sound = [
        not survey.settings.check_annotations
        or (has_plausible_size(t) and not is_plural(t.category))
        for t in things
    ]
    return (
        np.array(survey.unique, int),
        np.array([t.box.lengths.max() for t in things]),
        np.array(sound, bool),
    )


def _estimate(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    numbers, sizes_m, sound = _sizes(survey)
    sieve = Sieve(len(numbers))
    sieve.require(sound & (sizes_m >= 0.01), "doubtful_size")

    def draft(row: int) -> Draft:
        size_cm = 100 * float(sizes_m[row])
        return Draft(
            round(size_cm),
            size_cm,
            {"object": spoken(survey.name(numbers[row]))},
            objects=[numbers[row]],
        )

    return sieve.draw(rng, budget, draft)


def _compare(survey: Survey, rng: Generator, budget: int) -> Iterator[Draft | Skip]:
    numbers, sizes_m, sound = _sizes(survey)
    pairs = subsets(len(numbers), 2, 20 * budget, rng)
    small, large = np.sort(sizes_m[pairs], axis=1).T
    sieve = Sieve(len(pairs))
    sieve.require(sound[pairs[:, 0]] & sound[pairs[:, 1]], "doubtful_size")
    sieve.require(
        (large >= survey.settings.size_ratio * small) & (large - small >= _MIN_DIFFERENCE_M),
        "sizes_too_alike",
    )

    def draft(row: int) -> Draft:
        pair = shuffled(pairs[row].tolist(), rng)
        sizes_cm = {spoken(survey.name(numbers[k])): 100 * float(sizes_m[k]) for k in pair}
        smaller, larger = sorted(sizes_cm, key=sizes_cm.__getitem__)
        words = dict(zip(("first", "second"), sizes_cm, strict=True))
        gap_cm = 100 * float(large[row] - small[row])
        return Draft(
            larger, sizes_cm, words, [smaller], numbers[pair].tolist(), margin=gap_cm, cues=()
        )

    return sieve.draw(rng, budget, draft)


def _check_estimate(asked: NamedInRoom) -> RoomAnswer:
    size_cm = 100 * float(asked.named[0].box.lengths.max())
    return Recomputed(round(size_cm), size_cm, asked.named, rests_on_size=True)


def _check_comparison(asked: NamedInRoom) -> RoomAnswer:
    sizes_cm = [100 * float(asked.instances(name)[0].box.lengths.max()) for name in asked.options]
    return Recomputed(
        asked.options[int(np.argmax(sizes_cm))], sizes_cm, asked.named, rests_on_size=True
    )


ESTIMATE = Task(
    "object_size_estimation",
    "Picture the smallest box that would hold the {object}. How many centimetres long is its longest side?",
    _estimate,
    "cm",
    check=_check_estimate,
    published=True,
)
COMPARE = Task(
    "object_size_comparison",
    "Going by the longest side of each, whether length, width or height, which is bigger: the {first} or the {second}?",
    _compare,
    check=_check_comparison,
)
