"""Extremes and orders along one measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.questions.options import other_orders, sampled
from scenegauge.questions.tasks import Draft, Task
from scenegauge.suites.driving.tasks.street import MarkedObject, Street, draft_of, named, sentence

_SIDEWAYS = (
    "Go by how many metres each centre is to the side of the line along which we face, "
    "not by its place in the picture."
)
_LENGTHWISE = "Go by where each centre lies along the direction in which we face."


@dataclass(frozen=True, slots=True)
class _Measure:
    name: str
    value: Callable[[MarkedObject], float]  # the least comes first
    first: str
    last: str
    rule: str
    is_depth: bool = True

    def is_clear(self, street: Street, one: MarkedObject, other: MarkedObject) -> bool:
        margins = street.settings.margins
        doubt_m = (
            margins.distance_share
            * min(one.distance_m, other.distance_m)
            * (1 if self.is_depth else 0.4)
        )
        gap_m = self.value(other) - self.value(one)
        return gap_m > 0 and gap_m >= max(margins.gap_m, doubt_m)


_MEASURES = (
    _Measure(
        "closest",
        lambda thing: thing.distance_m,
        "closest to us",
        "farthest from us",
        "Measure from centre to centre.",
    ),
    _Measure(
        "leftmost",
        lambda thing: -thing.rectangle[1],
        "farthest left",
        "farthest right",
        _SIDEWAYS,
        False,
    ),
    _Measure(
        "rightmost",
        lambda thing: thing.rectangle[1],
        "farthest right",
        "farthest left",
        _SIDEWAYS,
        False,
    ),
    _Measure(
        "frontmost",
        lambda thing: -thing.rectangle[0],
        "farthest forward",
        "farthest back",
        _LENGTHWISE,
    ),
    _Measure(
        "backmost",
        lambda thing: thing.rectangle[0],
        "farthest back",
        "farthest forward",
        _LENGTHWISE,
    ),
)


def _extreme(
    measure: _Measure, street: Street, rng: Generator, budget: int
) -> Iterator[Draft | Skip]:
    if len(street.things) < 4:
        return
    winner, *rest = sorted(street.things, key=measure.value)
    if not measure.is_clear(street, winner, rest[0]):
        yield Skip("near_a_tie")
        return
    things = [winner, *sampled(rest, 3, rng)]
    why = sentence(f"{winner.described} is {measure.first}, and {rest[0].described} comes next")
    margin = measure.value(rest[0]) - measure.value(winner)
    yield draft_of(
        {},
        str(winner),
        [str(thing) for thing in things],
        why,
        things,
        [measure.value(t) for t in things],
        margin,
    )


def _order(
    measure: _Measure, street: Street, rng: Generator, budget: int
) -> Iterator[Draft | Skip]:
    seen = set()
    for group in street.groups(4, rng):
        things = sorted(group, key=measure.value)
        if not all(measure.is_clear(street, *pair) for pair in pairwise(things)):
            yield Skip("near_a_tie")
        elif tuple(things) not in seen:
            seen.add(tuple(things))
            labels = [str(thing) for thing in things]
            values = [measure.value(thing) for thing in things]
            options = [", ".join(order) for order in (labels, *other_orders(labels, 3, rng))]
            why = (
                f"{things[0].described} is {measure.first}, then come {things[1].described} and "
                f"{things[2].described}; {things[3].described} is {measure.last}"
            )
            margin = min(after - before for before, after in pairwise(values))
            yield draft_of(
                {"objects": named(things)},
                options[0],
                options,
                sentence(why),
                things,
                values,
                margin,
            )


TASKS = (
    *(
        Task(
            f"identify_{m.name}",
            f"Of all the marked objects, which is {m.first}? {m.rule}",
            partial(_extreme, m),
            marks="all",
            answers_are_labels=True,
        )
        for m in _MEASURES
    ),
    *(
        Task(
            f"order_{m.name}",
            f"Put {{objects}} in order, from {m.first} to {m.last}. {m.rule}",
            partial(_order, m),
            answers_are_labels=True,
        )
        for m in _MEASURES
    ),
)
