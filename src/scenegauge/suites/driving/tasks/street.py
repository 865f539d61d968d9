"""What a task sees of one image, and what it hands back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.rectangles import seen_from
from scenegauge.questions.tasks import Draft
from scenegauge.questions.wording import listed
from scenegauge.scene.street_graph import Domain, Node, StreetGraph, View
from scenegauge.suites.driving.relations import sector
from scenegauge.suites.driving.settings import DrivingSettings

_TRIES = 48  # groups of objects that a task looks at in one image
_UNHEADED = frozenset({"Cone", "Barrier", "Warning", "TrafficLight", "Trailer"})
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

    @cached_property
    def described(self) -> str:
        """ "the red car <3> in our left-front sector"."""
        place = "next to us"
        if self.sector != "next-to":
            place = f"in our {self.sector} sector"
        return " ".join(
            filter(None, ("the", self.color, spoken_type(self.node.type), str(self), place))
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
    ) -> "Street":
        """`labels` maps rows of the graph's objects to their numbers."""
        pose = graph.ego.rectangle()
        ego = seen_from(pose, pose)
        things = []
        for row in sorted(labels, key=labels.__getitem__):
            rectangle = seen_from(pose, graph.objects[row].rectangle())
            things.append(
                MarkedObject(
                    row, labels[row], graph.objects[row], rectangle, *sector(ego, rectangle)
                )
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
