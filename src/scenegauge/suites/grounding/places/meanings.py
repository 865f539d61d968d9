"""From one place in a sentence's tree to the spots that it could mean, each with a weight."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from scenegauge.suites.grounding.mixture import shares
from scenegauge.suites.grounding.places import picking
from scenegauge.suites.grounding.places.adjectives import ODD_WORDING
from scenegauge.suites.grounding.places.drafts import PlaceMeaning, SpotDraft
from scenegauge.suites.grounding.places.found_terms import FoundTerm, looked_up
from scenegauge.suites.grounding.places.picking import readings_of, spoken
from scenegauge.suites.grounding.places.relation_zones import HOLDING
from scenegauge.suites.grounding.places.surroundings import (
    FITS_IN_PART,
    WORD_DOUBT,
    Surroundings,
)
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS, SPEAKER, StatedPlace, Term, Thing

_PAIR_REACH_M = 1.5
_OUT_OF_SIGHT = 0.25  # for a thing in another room than the speaker's
_OUT_OF_VIEW = 0.05  # the same, where the words depend on the speaker's view


def _priors(main: FoundTerm, scene: Surroundings, has_room: bool, is_alone: bool) -> list[float]:
    """The weight of each reading, before the place's other terms are heard."""
    term = main.term
    speaker = scene.of_speaker()
    choices: dict[int, set[frozenset[int]]] = {}
    for reading in main.readings:
        owners = frozenset(id(each.owner) for each in reading.referents)
        choices.setdefault(reading.referents[0].room.id, set()).add(owners)
    is_definite = is_alone and not any(thing.any_one for thing in term.things)
    priors = []
    for reading in main.readings:
        first = reading.referents[0]
        weight = reading.weight
        is_in_sight = speaker is not None and bool(speaker.rooms & reading.rooms)
        rivals = len(choices[first.room.id])
        is_picked = any(each.is_picked for each in reading.referents)
        if rivals > 1 and is_definite and not (is_picked or is_in_sight):
            weight *= ODD_WORDING / rivals
        if speaker is not None and not (is_in_sight or has_room):
            weight *= _OUT_OF_VIEW if term.relation in DIRECTIONS else _OUT_OF_SIGHT
        if len(reading.referents) == 2:
            apart_m = math.dist(first.box.center, reading.referents[1].box.center)
            weight *= math.exp(-min(50.0, apart_m / _PAIR_REACH_M))
        if first.thing is None and (main.names_rooms or main.surface):
            weight *= first.room.size[0] * first.room.size[1]
        priors.append(weight)
    return priors


def _anywhere(scene: Surroundings) -> FoundTerm:
    rooms = [scene.of_room(region) for region in scene.graph.regions]
    term = Term("maybe_in", (Thing("house"),))
    return FoundTerm(term, [rooms], readings_of(term, [rooms], scene))


def _drafts(main: FoundTerm, others: Sequence[FoundTerm], scene: Surroundings) -> list[SpotDraft]:
    has_room = main.names_rooms or any(each.names_rooms for each in others)
    is_alone = all(each.names_rooms or each.surface for each in others)
    priors = _priors(main, scene, has_room, is_alone)
    drafts = [
        SpotDraft(main, reading, prior, scene)
        for reading, prior in zip(main.readings, priors, strict=True)
    ]
    for said in sorted(others, key=lambda each: not each.names_rooms):
        for draft in drafts:
            if said.names_rooms:
                draft.keep_to_rooms(said)
            elif said.term.negated:
                draft.avoid(said)
            else:
                draft.meet(said)
        best = max(draft.weight for draft in drafts)
        drafts = [draft for draft in drafts if draft.weight >= 2e-3 * best]
    for draft in drafts:
        draft.follow_hints()
    return drafts


def normalised(meanings: Sequence[PlaceMeaning], total: float = 1.0) -> list[PlaceMeaning]:
    weights = shares([meaning.weight for meaning in meanings]).tolist()
    pairs = zip(meanings, weights, strict=True)
    return [replace(meaning, weight=total * weight) for meaning, weight in pairs]


def _possible(said: FoundTerm, scene: Surroundings) -> list[PlaceMeaning]:
    """What one term could mean on its own; nothing if it lies outside the house."""
    drafts = _drafts(said, [], scene)
    meanings = [draft.meaning() for draft in drafts]
    if all(math.isinf(draft.miss_m) for draft in drafts):
        return []
    return normalised(meanings)


def _within(term: Term, rooms: Sequence[Term], scene: Surroundings) -> Term:
    """Tells an object of its room, so that "the big table" and "closest" are judged within it."""
    is_object = not scene.lookup.vocabulary.is_setting(term.thing.name)
    if term.negated or not is_object or term.thing.name == SPEAKER or term.distance_m is not None:
        return term
    things = (msgspec.structs.replace(each, terms=(*each.terms, *rooms)) for each in term.things)
    return msgspec.structs.replace(term, things=tuple(things))


def meanings_of(place: StatedPlace, scene: Surroundings) -> list[PlaceMeaning]:
    """Their weights sum to 1. Without a term that is affirmed and found, they are whole rooms."""
    is_room = scene.lookup.vocabulary.is_room
    rooms = [each for each in place if each.relation in HOLDING and is_room(each.thing.name)]
    said = [each for term in place for each in looked_up(_within(term, rooms, scene), scene)]
    affirmed = [each for each in said if not each.term.negated]
    scene.has_place |= bool(affirmed)
    main = min(affirmed, key=FoundTerm.rank, default=None) or _anywhere(scene)
    others = [each for each in said if each is not main]
    drafts = _drafts(main, others, scene)
    meanings = [draft.meaning() for draft in drafts]
    miss_m = min(draft.miss_m for draft in drafts)
    if miss_m > picking.POOR_FIT_M:
        scene.doubt(", ".join(spoken(each.term) for each in said), FITS_IN_PART, WORD_DOUBT)
    if miss_m <= 2 * picking.POOR_FIT_M:
        return normalised(meanings)
    # The terms cannot all hold, so each may be the one that does.
    apart = [each for alone in affirmed for each in _possible(alone, scene)]
    return normalised(apart or _possible(_anywhere(scene), scene))
