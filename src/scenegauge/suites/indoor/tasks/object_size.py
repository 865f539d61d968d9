"""The longest side of an object, and which of two objects has the longer one."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.questions.checking import Recomputed
from scenegauge.questions.options import shuffled
from scenegauge.questions.wording import is_plural, spoken
from scenegauge.suites.indoor.checking import NamedInRoom, RoomAnswer
from scenegauge.suites.indoor.explaining import KeptQuestion, told
from scenegauge.suites.indoor.maps import figures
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


def _edges_cm(kept: KeptQuestion, number: int) -> list[float]:
    return [100 * edge for edge in sorted(kept.survey.objects[number].box.lengths.tolist())[::-1]]


def _explain_estimate(kept: KeptQuestion) -> str:
    (number,) = kept.objects
    edges = figures(_edges_cm(kept, number), 0)
    return told(
        kept.best_views(kept.objects),
        kept.map_of(kept.objects),
        f"A box round {kept.the(number)} measures {' by '.join(edges)} cm.",
        f"Its longest side is {edges[0]} cm.",
    )


def _explain_comparison(kept: KeptQuestion) -> str:
    longest_cm = [_edges_cm(kept, number)[0] for number in kept.objects]
    return told(
        kept.best_views(kept.objects),
        kept.map_of(kept.objects),
        f"The longest side is {kept.ranking(kept.objects, longest_cm, 'cm', 0)}.",
        f"That makes the {kept.truth} the bigger.",
    )


ESTIMATE = Task(
    "object_size_estimation",
    "Picture the smallest box that would hold the {object}. How many centimetres long is its longest side?",
    _estimate,
    "cm",
    check=_check_estimate,
    published=True,
    explain=_explain_estimate,
    pairs=True,
    paraphrases=(
        "Suppose you packed the {object} in the tightest box possible. How long, in centimetres, would the longest "
        "edge of that box be?",
        "Estimate, in centimetres, the longest edge of a box that just fits round the {object}.",
        "A box is built to enclose the {object} with no room to spare. How many centimetres does its longest side "
        "measure?",
        "Of the three sides of the smallest box that contains the {object}, how many centimetres is the longest?",
        "Give the longest side, in centimetres, of the tightest box round the {object}.",
        "Think of the smallest crate that could take the {object}. What would its longest side come to, in "
        "centimetres?",
        "How many centimetres would you read off the longest side of a box fitted snugly round the {object}?",
    ),
)
COMPARE = Task(
    "object_size_comparison",
    "Going by the longest side of each, whether length, width or height, which is bigger: the {first} or the {second}?",
    _compare,
    check=_check_comparison,
    explain=_explain_comparison,
    plain_margin=150.0,
    pairs=True,
    paraphrases=(
        "Measure the {first} and the {second}, each along the longest side, be that length, width or height. Which "
        "gives the bigger figure?",
        "Compare the {first} with the {second}. Which is bigger, if only the longest of length, width and height "
        "counts?",
        "Take the longest side of the {first} and the longest side of the {second}, in any direction. Whose is "
        "longer?",
        "Between the {first} and the {second}, which is the bigger object by its longest side, whichever way that "
        "side runs?",
        "Judge size by the longest side alone, whether across, along or upward. Which comes out bigger, the {first} "
        "or the {second}?",
        "Here size means the longest side, along, across or up. Of the {first} and the {second}, pick the "
        "bigger.",
        "Look at the {first} and at the {second}. Which has the longer longest side, counting height as well as "
        "length and width?",
    ),
)
