"""What a sentence says of where something is. The parser and a chat model both give this tree."""

from typing import Annotated, Literal

import msgspec

from scenegauge.suites.grounding.language.wording import RELATIONS

Relation = Literal[
    "on",
    "in",
    "at",  # on it or in it, as suits the thing
    "near",
    "above",
    "below",
    "between",
    "left",
    "right",
    "front",
    "behind",
    "opposite",
    "far",
    "toward",
    "closest",
    "farthest",
    "with",  # the table with the lamp
    "of",  # the top drawer of the dresser
    "maybe_in",  # a room that was named for something else, and may still hold
]
Bound = Literal["about", "at_most", "at_least"]
DIRECTIONS = ("left", "right", "front", "behind")
SPEAKER = "me"
MAX_DEPTH = 8
MAX_TERMS = 64


class Thing(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An object, a room, a part of either, or the speaker."""

    name: str  # as it was said, without its article: "big kitchen table"
    terms: tuple["Term", ...] = ()  # which pick it out
    any_one: bool = False  # "a chair", and not "the chair"
    ids: tuple[int, ...] = ()  # the objects that a chat model takes it for


class Term(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One relation to one thing, or to two for "between"."""

    relation: Relation
    things: Annotated[tuple[Thing, ...], msgspec.Meta(min_length=1, max_length=2)]
    distance_m: Annotated[float, msgspec.Meta(ge=0, le=1e6)] | None = None
    bound: Bound = "about"  # of the distance
    rank: Annotated[int, msgspec.Meta(ge=1)] = 1  # 2 for "second closest"
    negated: bool = False

    @property
    def thing(self) -> Thing:
        return self.things[0]

    def about(self, thing: Thing) -> "Term":
        """The same relation to another thing."""
        return msgspec.structs.replace(self, things=(thing,))

    def picked_by(self, *terms: "Term") -> "Term":
        """With further terms on its last thing."""
        *others, last = self.things
        picked = msgspec.structs.replace(last, terms=(*last.terms, *terms))
        return msgspec.structs.replace(self, things=(*others, picked))


StatedPlace = tuple[Term, ...]  # all of which hold


class ParsedSentence(msgspec.Struct, frozen=True, omit_defaults=True):
    target: str = ""
    places: tuple[StatedPlace, ...] = ()  # one of which holds
    unread: tuple[str, ...] = ()  # words that may bear on the place, and have no part in the tree
    retracts: bool = False  # it opens by taking back what was said before, or by outdating it

    @property
    def relation(self) -> str | None:
        """Of the first term that is affirmed, as one of the benchmark's six."""
        for place in self.places:
            for term in place:
                if not term.negated:
                    return term.relation if term.relation in RELATIONS else "near"
        return None

    @property
    def is_small(self) -> bool:
        """Whether it keeps to `MAX_DEPTH` and `MAX_TERMS`."""
        level = [term for place in self.places for term in place]
        count = 0
        for _ in range(MAX_DEPTH):
            count += len(level)
            level = [inner for term in level for thing in term.things for inner in thing.terms]
        return not level and count <= MAX_TERMS
