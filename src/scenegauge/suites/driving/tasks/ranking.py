"""Extremes and orders along one measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.questions.options import other_orders, sampled
from scenegauge.questions.tasks import Draft, Task
from scenegauge.scene.street_graph import View
from scenegauge.suites.driving.tasks.street import (
    MarkedObject,
    Phrase,
    Street,
    draft_of,
    marked_only,
    named,
    place_doubt,
    seeing,
    sentence,
)

_OPTION_DRAWS = 8  # of an extreme, so that some share no object with the image's other questions
_SIDEWAYS = (
    "Go by how many metres each centre is to the side of the line along which we face, "
    "not by its place in the picture."
)
_LENGTHWISE = "Go by where each centre lies along the direction in which we face."
_ALL_AHEAD = {"farthest forward": "farthest ahead of us", "farthest back": "least far ahead of us"}
_ALL_BEHIND = {"farthest forward": "least far behind us", "farthest back": "farthest behind us"}
_ALONGSIDE = {
    "farthest forward": "farthest in the direction in which we face",
    "farthest back": "farthest in the direction of our rear",
}
_ALL_LEFT = {"farthest left": "farthest to our left", "farthest right": "least far to our left"}
_ALL_RIGHT = {"farthest left": "least far to our right", "farthest right": "farthest to our right"}
_MIRRORED = {"farthest left": "farthest to our left", "farthest right": "farthest to our right"}
# In a picture, "farthest back" reads as deepest in the scene, which for a front camera is the opposite.
_AS_SEEN: dict[View, dict[str, str]] = {
    "front": _ALL_AHEAD,
    "leftf": _ALL_AHEAD | _ALL_LEFT,
    "rightf": _ALL_AHEAD | _ALL_RIGHT,
    "leftb": _ALONGSIDE | _ALL_LEFT,
    "rightb": _ALONGSIDE | _ALL_RIGHT,
    "back": _ALL_BEHIND | _MIRRORED,
}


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
        return gap_m > 0 and gap_m >= max(margins.gap_m, doubt_m) * place_doubt(one, other)

    def ends(self, street: Street) -> tuple[Phrase, Phrase]:
        """The words for its first and its last."""
        as_seen = {}
        if street.settings.wording == "explicit":
            as_seen = _AS_SEEN[street.view]
        return Phrase(as_seen.get(self.first, self.first)), Phrase(
            as_seen.get(self.last, self.last)
        )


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
    if not all(measure.is_clear(street, winner, other) for other in rest):
        yield Skip("near_a_tie")
        return
    extreme, _ = measure.ends(street)
    why = sentence(f"{winner.described} is {extreme}, and {rest[0].described} comes next")
    margin = measure.value(rest[0]) - measure.value(winner)
    seen = set()
    for _draw in range(_OPTION_DRAWS if street.settings.keeps_apart else 1):
        things = [winner, *sampled(rest, 3, rng)]
        if frozenset(things) in seen:
            continue
        seen.add(frozenset(things))
        yield draft_of(
            {"extreme": extreme, "marked_only": marked_only(street)},
            str(winner),
            [str(thing) for thing in things],
            why,
            things,
            [measure.value(t) for t in things],
            margin,
            # Its image marks only the objects that were compared.
            labels={thing.row: thing.label for thing in street.things},
        )


def _order(
    measure: _Measure, street: Street, rng: Generator, budget: int
) -> Iterator[Draft | Skip]:
    seen = set()
    extreme, opposite = measure.ends(street)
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
                f"{things[0].described} is {extreme}, then come {things[1].described} and "
                f"{things[2].described}; {things[3].described} is {opposite}"
            )
            margin = min(after - before for before, after in pairwise(values))
            yield draft_of(
                {"objects": named(things), "extreme": extreme, "opposite": opposite},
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
            f"Of all the marked objects, which is {{extreme}}? {m.rule}{{marked_only}}",
            seeing("place", partial(_extreme, m)),
            marks="all",
            answers_are_labels=True,
        )
        for m in _MEASURES
    ),
    *(
        Task(
            f"order_{m.name}",
            f"Put {{objects}} in order, from {{extreme}} to {{opposite}}. {m.rule}",
            seeing("place", partial(_order, m)),
            answers_are_labels=True,
        )
        for m in _MEASURES
    ),
)
