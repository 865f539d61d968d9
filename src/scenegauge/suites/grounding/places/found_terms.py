"""The terms of a place, looked up in a graph, and which of them says most."""

from collections.abc import Iterator
from dataclasses import dataclass

from scenegauge.suites.grounding.places.picking import Reading, readings_of, spoken
from scenegauge.suites.grounding.places.referents import referents_of_term
from scenegauge.suites.grounding.places.relation_zones import HOLDING
from scenegauge.suites.grounding.places.surroundings import (
    FITS_IN_PART,
    WORD_DOUBT,
    Referent,
    Surroundings,
)
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS, Term
from scenegauge.suites.grounding.sentences.vocabulary import SURFACES, ending

# The term that says most is placed, and the others narrow it.
_TELLING = ("on", "in", "at", "below", "above", "between", *DIRECTIONS, "near")


@dataclass(frozen=True, slots=True)
class FoundTerm:
    """A term with what its things could mean."""

    term: Term
    found: list[list[Referent]]
    readings: list[Reading]

    @property
    def first(self) -> Referent:
        return self.found[0][0]

    @property
    def names_rooms(self) -> bool:
        return self.first.is_room and self.term.relation in (*HOLDING, "maybe_in")

    @property
    def surface(self) -> str:
        """The floor, wall or ceiling, where the target is said to be on one."""
        if self.term.relation not in HOLDING or self.term.negated:
            return ""
        return SURFACES.get(ending(self.term.thing.name, SURFACES), "")

    def rank(self) -> tuple[int, int]:
        relation = self.term.relation
        if self.names_rooms:
            return 3, relation == "maybe_in"
        if self.surface in ("floor", "ceiling"):
            return 2, 0
        if relation not in _TELLING or self.term.bound == "at_least":
            return 1, 1
        if self.first.is_part and self.first.thing is None:
            return 1, 0
        return 0, 2 * _TELLING.index(relation) - (self.term.distance_m is not None)


def looked_up(term: Term, scene: Surroundings) -> Iterator[FoundTerm]:
    found = referents_of_term(term, scene)
    readings = readings_of(term, found, scene) if all(found) else []
    if readings:
        yield FoundTerm(term, found, readings)
    elif term.relation == "between" and any(found) and not term.negated:
        if all(found):
            scene.doubt(spoken(term), FITS_IN_PART, WORD_DOUBT)
        known = next(thing for thing, each in zip(term.things, found, strict=True) if each)
        yield from looked_up(Term("near", (known,)), scene)
    elif found[0] and found[0][0].owner is None and not term.negated:
        yield from looked_up(Term("near", term.things), scene)  # the speaker has no heading
    elif not term.negated:
        # "In my bag on the chair" is on the chair, though the graph has no bag.
        for inner in term.thing.terms:
            if inner.relation != "of":
                yield from looked_up(inner, scene)
