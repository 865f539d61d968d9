"""A clause, with its names and its terms in the order that they were said."""

from dataclasses import dataclass, field
from typing import cast

from scenegauge.suites.grounding.sentences.tree import (
    Bound,
    Relation,
    Term,
    Thing,
)

IT = Thing("it")  # also what a lone "underneath" is under
THERE = Thing("there")


@dataclass(slots=True)
class PlaceStep:
    """A term as it was said. `word` is a relation, or "from", "off", "to" or "for"."""

    word: str
    things: tuple[Thing, ...]
    distance_m: float | None = None
    bound: str = "about"
    rank: int = 1
    negated: bool = False  # within a relative clause
    picks: bool = False  # it follows "that is" or "which is"
    opens: bool = False  # it follows a pause or a verb, and so is no part of the name before it
    before_verb: bool = False

    @property
    def thing(self) -> Thing:
        return self.things[0]

    def term(self) -> Term:
        word = "at" if self.word in ("to", "from", "off") else self.word
        relation = cast(Relation, word)
        bound = cast(Bound, self.bound)
        return Term(relation, self.things, self.distance_m, bound, self.rank, self.negated)


@dataclass(slots=True)
class SpokenClause:
    link: str  # how it is joined to the one before
    link_words: str = ""
    names: list[Thing] = field(default_factory=list)  # those that follow no relation
    steps: list[PlaceStep] = field(default_factory=list)
    verbs: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    person: str = ""  # "speaker" or "other", where one is named before any thing
    has_pronoun: bool = False
    negations: int = 0
    distance: PlaceStep | None = None  # one that found no relation
    subjects: int = 0  # how many of the names come before the first verb
    words: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.names or self.steps or self.verbs or self.negations or self.distance)

    @property
    def is_fragment(self) -> bool:
        return not (self.verbs or self.subjects)

    @property
    def is_negated(self) -> bool:
        return bool(self.negations % 2) or self.link == "except" or self.link_words == "nor"

    def has(self, *verbs: str) -> bool:
        return any(verb in self.verbs for verb in verbs)
