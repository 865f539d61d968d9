"""What a task sees of one image, and what it hands back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator

from scenegauge.benchmark.records import Skip
from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.rectangles import seen_from
from scenegauge.questions.tasks import Draft
from scenegauge.questions.wording import listed
from scenegauge.scene.street_graph import Domain, Node, StreetGraph, View
from scenegauge.suites.driving.frames.showing import Showing, build_of
from scenegauge.suites.driving.legibility import Aspect, Legibility
from scenegauge.suites.driving.relations import sector
from scenegauge.suites.driving.settings import DrivingSettings

_TRIES = 48  # groups of objects that a task looks at in one image
_UNHEADED = frozenset({"Cone", "Barrier", "Warning", "TrafficLight", "Trailer"})
_PLAIN = Legibility("vehicle", Showing(), 0.0)
_SPOKEN = {
    "Barrier": "traffic barrier",
    "Cone": "traffic cone",
    "Warning": "warning sign",
    "FireTruck": "fire engine",
    "Policecar": "police car",
    "SchoolBus": "school bus",
    "SportCar": "sports car",
    "Wheelchair": "wheel chair",
    "SUV": "SUV",
}


def spoken_type(name: str) -> str:
    return _SPOKEN.get(name, name.replace("_", " ").lower())


@dataclass(frozen=True, eq=False)
class MarkedObject:
    """A marked object. In text it is its label, as `<3>`."""

    row: int  # in the graph's objects
    label: int
    node: Node
    rectangle: FloatArray  # in the ego's frame
    sector: str
    sector_margin_m: float
    legibility: Legibility = _PLAIN
    drawn_type: str | None = None  # where a photograph has a twin: what that shows in its place

    def __str__(self) -> str:
        return f"<{self.label}>"

    @cached_property
    def distance_m(self) -> float:
        return float(np.hypot(*self.rectangle[:2]))

    @property
    def is_headed(self) -> bool:
        return self.node.type not in _UNHEADED

    @property
    def color(self) -> str:
        return (self.node.color or "").lower().replace("gray", "grey")

    @property
    def seen_color(self) -> str:
        if self.legibility.tells("colour"):
            return self.color
        return ""

    @cached_property
    def described(self) -> str:
        """ "the red car <3> in our left-front sector"."""
        place = "next to us"
        if self.sector != "next-to":
            place = f"in our {self.sector} sector"
        return " ".join(
            filter(None, ("the", self.seen_color, spoken_type(self.node.type), str(self), place))
        )


@dataclass(frozen=True, slots=True)
class Street:
    things: Sequence[MarkedObject]  # by label
    ego: FloatArray  # its rectangle, at the origin
    view: View
    domain: Domain
    settings: DrivingSettings

    @classmethod
    def of(
        cls,
        graph: StreetGraph,
        labels: Mapping[int, int],
        view: View,
        domain: Domain,
        settings: DrivingSettings,
        showings: Mapping[int, Showing] | None = None,
        drawn_types: Mapping[int, str] | None = None,
    ) -> "Street":
        """The mappings go by the rows of the graph's objects. Without `showings`, all are in plain view."""
        pose = graph.ego.rectangle()
        ego = seen_from(pose, pose)
        things = []
        for row in sorted(labels, key=labels.__getitem__):
            node = graph.objects[row]
            rectangle = seen_from(pose, node.rectangle())
            showing = (showings or {}).get(row, Showing())
            legibility = Legibility(build_of(node.type), showing, settings.margins.legibility)
            drawn_type = (drawn_types or {}).get(row)
            place = sector(ego, rectangle)
            things.append(
                MarkedObject(row, labels[row], node, rectangle, *place, legibility, drawn_type)
            )
        return cls(things, ego, view, domain, settings)

    def objects_at(self, rows: Iterable[int]) -> list[MarkedObject]:
        by_row = {thing.row: thing for thing in self.things}
        return [by_row[row] for row in rows]

    def groups(
        self, size: int, rng: Generator, headed: bool = False
    ) -> Iterator[list[MarkedObject]]:
        """Distinct ordered groups of objects, drawn uniformly."""
        things = [thing for thing in self.things if thing.is_headed or not headed]
        if len(things) >= size:
            if size == 1:
                draws = rng.permutation(len(things))[:, None]
            else:
                draws = rng.random((_TRIES, len(things))).argsort()
            for group in dict.fromkeys(map(tuple, draws[:, :size].tolist())):
                yield [things[index] for index in group]


Ask = Callable[[Street, Generator, int], Iterable[Draft | Skip]]


def _among_legible(
    aspect: Aspect, ask: Ask, street: Street, rng: Generator, budget: int
) -> Iterator[Draft | Skip]:
    legible = []
    for thing in street.things:
        obstacle = thing.legibility.obstacle(aspect)
        if obstacle is None:
            legible.append(thing)
        elif thing.is_headed or aspect != "heading":
            yield Skip(obstacle)
    yield from ask(replace(street, things=legible), rng, budget)


def seeing(aspect: Aspect, ask: Ask) -> Ask:
    """`ask`, given only the objects of which the picture tells this."""
    return partial(_among_legible, aspect, ask)


def place_doubt(*things: MarkedObject) -> float:
    """Each brings its part of the error in a comparison."""
    return sum(thing.legibility.place_doubt for thing in things) / len(things)


def heading_doubt_deg(*things: MarkedObject) -> float:
    return max(thing.legibility.heading_doubt_deg for thing in things)


class Phrase(str):
    """Words that depend on the setting `wording`. An item's id goes by `key`, so that it does not."""

    key: str | None

    def __new__(cls, text: str, key: str | None = None) -> "Phrase":
        phrase = super().__new__(cls, text)
        phrase.key = key
        return phrase


def if_explicit(street: Street, text: str) -> Phrase:
    """A sentence that the brief wording leaves out. Its field follows the one before without a space."""
    if street.settings.wording == "brief":
        return Phrase("")
    return Phrase(f" {text}")


def our_size(street: Street, ego: FloatArray) -> Phrase:
    return if_explicit(street, f"Our vehicle is {ego[3]:.1f} m long and {ego[4]:.1f} m wide.")


def marked_only(street: Street) -> Phrase:
    return if_explicit(street, "Leave out anything that has no mark.")


def draft_of(
    words: Mapping[str, object],
    truth: str,
    options: Sequence[str],
    explanation: str,
    things: Sequence[MarkedObject] = (),
    measure: object = None,
    margin: float | None = None,
    *,
    keep_order: bool = False,
    roles: Mapping[str, str] | None = None,
    labels: Mapping[int, int] | None = None,
) -> Draft:
    """From marked objects, and from `options` that hold the truth. Unless their order is kept, four are drawn."""
    return Draft(
        truth,
        measure,
        words,
        others=[each for each in options if each != truth],
        objects=[thing.row for thing in things],
        margin=margin,
        explanation=explanation,
        order=options if keep_order else None,
        roles=roles or {},
        labels=labels,
    )


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def named(things: Iterable[MarkedObject]) -> str:
    """In label order, which says nothing about any other."""
    return listed([str(thing) for thing in sorted(things, key=lambda thing: thing.label)])


def yes_or_no(holds: bool) -> str:
    return "Yes" if holds else "No"


YES_NO = ("Yes", "No")
