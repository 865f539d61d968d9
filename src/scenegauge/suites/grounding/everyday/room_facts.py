"""What is true in one room, and how its objects are called by someone who cannot see the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np

from scenegauge.core.seeding import rng_for
from scenegauge.questions.wording import is_plural
from scenegauge.scene.graph import GraphObject, Region, Relations, SceneGraph
from scenegauge.suites.grounding.language.anchors import Description
from scenegauge.suites.grounding.language.labels import NEVER_MENTIONED, plain_name, spelt_right
from scenegauge.suites.grounding.language.relations import by_class
from scenegauge.suites.grounding.language.wording import PHRASES, telling_word
from scenegauge.suites.grounding.places.viewpoints import Speaker
from scenegauge.suites.grounding.sentences.tree import Relation, StatedPlace, Term, Thing
from scenegauge.suites.grounding.sentences.vocabulary import ROOMS

T = TypeVar("T")
_RELATIONS = ("on", "in", "below", "above", "near")


def one_of(choices: Sequence[T], rng: np.random.Generator) -> T:
    return choices[int(rng.integers(len(choices)))]


def name_of(thing: GraphObject) -> str:
    return plain_name(spelt_right(thing.label))


@dataclass(frozen=True, slots=True)
class NamedAnchor:
    """An object, with the colour or size that tells it from the rest of its room."""

    thing: GraphObject
    word: str = ""

    @property
    def text(self) -> str:
        return f"{self.word} {name_of(self.thing)}".lstrip()


@dataclass(frozen=True, slots=True)
class Fact:
    target: GraphObject
    relation: str
    anchor: NamedAnchor

    def phrase(self, rng: np.random.Generator) -> str:
        return f"{one_of(PHRASES[self.relation], rng)} the {self.anchor.text}"

    def term(self, *picks: Term, negated: bool = False) -> Term:
        things = (Thing(self.anchor.text, picks),)
        return Term(cast(Relation, self.relation), things, negated=negated)


@dataclass(frozen=True, slots=True)
class Saying:
    """A true sentence, with its tree."""

    target: GraphObject
    text: str
    places: tuple[StatedPlace, ...]
    anchor: NamedAnchor | None  # the one that the target is really by
    speaker: Speaker | None = None
    ambiguity: int | None = None  # None: as many as fit the anchor's name


def subject(target: GraphObject) -> str:
    """Such as "The lamp is"."""
    return f"The {name_of(target)} {verb(target)}"


def verb(target: GraphObject) -> str:
    return "are" if is_plural(target.label) else "is"


def _room_name(region: Region) -> str | None:
    name = plain_name(region.name)
    if ROOMS.get(name, "room") in ("room", "house"):
        return None
    spaced = name.removesuffix("room") + " room"  # "livingroom"
    if ROOMS[name] != name and spaced in ROOMS:
        return spaced
    return name


class RoomFacts:
    def __init__(self, graph: SceneGraph, region: Region, relations: Relations, seed: int) -> None:
        self.graph = graph
        self.region = region
        self.relations = relations
        self.seed = seed
        members = graph.members[region.id]
        self.objects = [thing for thing in members if thing.label not in NEVER_MENTIONED]
        self.classes = by_class(self.objects)

    @property
    def room_name(self) -> str | None:
        """None where it has no usual name, or is the only room."""
        if len(self.graph.regions) == 1:
            return None
        return _room_name(self.region)

    def rng(self, task: str, *things: GraphObject) -> np.random.Generator:
        return rng_for(self.seed, "everyday", self.graph.id, task, [thing.id for thing in things])

    def rivals(self, thing: GraphObject, target: GraphObject) -> list[GraphObject]:
        return [each for each in self.classes[thing.label] if each.id not in (thing.id, target.id)]

    def named(self, thing: GraphObject, target: GraphObject) -> NamedAnchor | None:
        word = telling_word(thing, self.rivals(thing, target))
        if word is None or thing.label == target.label:
            return None
        return NamedAnchor(thing, word)

    def landmarks(self, target: GraphObject) -> list[NamedAnchor]:
        """All the objects that can be named."""
        return list(filter(None, (self.named(thing, target) for thing in self.objects)))

    def pairs(self) -> Iterator[Fact]:
        """Facts whose target is the only one of its kind in that relation. Anchors have no word yet."""
        known = {thing.id: thing for thing in self.objects}
        for relation in _RELATIONS:
            for anchor in self.objects:
                keys = self.relations.targets[relation][anchor.id]
                groups = by_class([known[key] for key in keys if key in known])
                for label, group in groups.items():
                    if len(group) == 1 and label != anchor.label:
                        yield Fact(group[0], relation, NamedAnchor(anchor))

    def facts(self) -> Iterator[Fact]:
        for pair in self.pairs():
            anchor = self.named(pair.anchor.thing, pair.target)
            if anchor is not None:
                yield Fact(pair.target, pair.relation, anchor)

    def ambiguity(self, saying: Saying) -> int:
        """How many objects of the scene fit the anchor's name, or how many rooms the room's."""
        if saying.ambiguity is not None:
            return saying.ambiguity
        if saying.anchor is None:
            names = list(map(_room_name, self.graph.regions))
            return max(1, names.count(self.room_name))
        label = saying.anchor.thing.label
        kind = [thing for thing in self.graph.objects if thing.label == label]
        return sum(map(len, Description(kind, saying.anchor.word).fitting().values()))
