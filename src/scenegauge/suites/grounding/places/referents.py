"""Which objects, rooms or parts of a graph a thing in a sentence could mean."""

from collections.abc import Sequence
from dataclasses import replace

from scenegauge.suites.grounding.language.labels import how_it_holds
from scenegauge.suites.grounding.places.adjectives import described
from scenegauge.suites.grounding.places.nouns import Noun
from scenegauge.suites.grounding.places.parts import parts_of
from scenegauge.suites.grounding.places.picking import picked
from scenegauge.suites.grounding.places.rooms import rooms_named
from scenegauge.suites.grounding.places.surroundings import (
    ADJECTIVE_DOUBT,
    FITS_IN_PART,
    NOT_UNDERSTOOD,
    WORD_DOUBT,
    Referent,
    Surroundings,
)
from scenegauge.suites.grounding.sentences.lexicon import comma_list
from scenegauge.suites.grounding.sentences.tree import SPEAKER, Relation, Term, Thing
from scenegauge.suites.grounding.sentences.vocabulary import (
    ADJECTIVES,
    COLORS,
    ORDINALS,
    PARTS,
    POSITIONS,
    SHARED_PARTS,
    SURFACES,
)

_KIN = 0.3  # for a coffee table that is called "the table"
_NEGLIGIBLE = 2e-3  # of the likeliest
# What has such a part, where the sentence does not say.
_USUAL_OWNERS = {
    "shelf": "shelves, bookshelf",
    "drawer": "dresser, nightstand, desk, cabinet",
    "sill": "window",
    "handle": "door",
    "doorknob": "door",
    "mantel": "fireplace",
    "mantle": "fireplace",
    "mantelpiece": "fireplace",
    "hearth": "fireplace",
    "head": "bed",
    "covers": "bed",
    "duvet": "bed",
    "sheets": "bed",
    "cushion": "sofa",
    "cushions": "sofa",
    "arm": "sofa, armchair",
    "step": "stairs",
}


def _modifying_terms(words: Sequence[str], scene: Surroundings) -> tuple[list[str], list[Term]]:
    """Parts "big kitchen" into an adjective and a room, and takes "piano" of "piano stool" for a pick."""
    vocabulary = scene.lookup.vocabulary
    for end in range(len(words), 0, -1):
        name = " ".join(words[:end])
        start = next((n for n, word in enumerate(words) if word not in ADJECTIVES), 0)
        if words[end - 1] in ADJECTIVES or words[end - 1] in ("upstairs", "downstairs"):
            continue
        if vocabulary.is_room(name):
            # In "the master bedroom door" the size is the room's.
            start -= start > 0 and words[start - 1] in ("master", "main", "guest", "spare")
            relation: Relation = "in"
        elif scene.lookup.nouns.ending(words[:end]):
            relation = "near"
        else:
            continue
        thing = Thing(" ".join(words[start:end]))
        return [*words[:start], *words[end:]], [Term(relation, (thing,))]
    return list(words), []


def _picked_by(
    referents: list[Referent], terms: Sequence[Term], scene: Surroundings
) -> list[Referent]:
    # "The nightstand closest to the door in the big bedroom" is ranked once the room is settled.
    for term in sorted(terms, key=lambda term: term.relation in ("closest", "farthest")):
        referents = picked(referents, term, referents_of_term(term, scene), scene)
    return referents


def _room_terms(terms: Sequence[Term], scene: Surroundings) -> list[Term]:
    is_room = scene.lookup.vocabulary.is_room
    named = ("in", "at", "of")
    return [term for term in terms if term.relation in named and is_room(term.thing.name)]


def _objects(noun: Noun, terms: Sequence[Term], scene: Surroundings) -> list[Referent]:
    if noun.is_guess:
        scene.doubt(noun.text, FITS_IN_PART, WORD_DOUBT)
    if noun.after:
        scene.doubt(" ".join(noun.after), NOT_UNDERSTOOD, WORD_DOUBT)
    adjectives, implied = _modifying_terms(noun.before, scene)
    terms = [*implied, *terms]
    referents = [scene.of_object(thing) for thing in noun.kind]
    colors = {COLORS[word] for word in adjectives if word in COLORS}
    has_color = any(color.word in colors for thing in noun.kind for color in thing.colors)
    if terms or (colors and not has_color):
        referents += [scene.of_object(thing, _KIN) for thing in noun.kin]
    rooms = _room_terms(terms, scene)
    referents = described(_picked_by(referents, rooms, scene), adjectives, scene)
    return _picked_by(referents, [term for term in terms if term not in rooms], scene)


def _rooms(thing: Thing, scene: Surroundings) -> list[Referent]:
    regions, before = rooms_named(thing.name, scene)
    referents = described([scene.of_room(region) for region in regions], before, scene)
    return _picked_by(referents, thing.terms, scene)


def _usual_owners(word: str, part: str, scene: Surroundings) -> list[Referent]:
    if part in SHARED_PARTS or word in SURFACES:
        return [scene.of_room(region) for region in scene.graph.regions]
    names = comma_list(_USUAL_OWNERS.get(word) or _USUAL_OWNERS.get(part, ""))
    things = {thing.id: thing for name in names for thing in scene.lookup.nouns.named(name)}
    return [scene.of_object(thing) for thing in things.values()]


def _parts(thing: Thing, relation: str, scene: Surroundings) -> list[Referent]:
    *before, word = thing.name.split()
    part = SURFACES.get(word) or PARTS[word]
    adjectives, implied = _modifying_terms(before, scene)
    terms = [*thing.terms, *implied]
    # The owner is what it is "of", or else the noun before it, as in "the fridge door".
    whose = next((term for term in terms if term.relation == "of" or term in implied), None)
    if whose is None:
        owners = _usual_owners(word, part, scene)
    else:
        terms.remove(whose)
        owners = referents_of(whose.thing, "near", scene)
    if owners and owners[0].is_room and part not in SHARED_PARTS and word not in SURFACES:
        owners = _picked_by(_usual_owners(word, part, scene), [whose] if whose else [], scene)
    if owners and owners[0].owner is None:
        return owners  # "my side"
    found = [
        each
        for owner in owners
        for each in parts_of(owner, part, adjectives, relation, scene)
    ]  # fmt: skip
    return _picked_by(found, terms, scene)


def _is_part(thing: Thing, noun: Noun | None, scene: Surroundings) -> bool:
    """A "shelf" or a "door" may be an object of its own, or a part of another."""
    *before, word = thing.name.split()
    if word in SURFACES:
        return noun is None
    if word not in PARTS or (noun and " " in noun.text):
        return False
    owners = [term.thing.name for term in thing.terms if term.relation == "of"]
    has_owner = any(not scene.lookup.vocabulary.is_room(name) for name in owners)
    is_compound = bool(before and scene.lookup.nouns.ending(before))
    if (
        noun is None
        or has_owner
        or (is_compound and not scene.lookup.vocabulary.is_room(before[-1]))
    ):
        return True
    has_level = any(POSITIONS.get(each) in ("top", "bottom", "middle") for each in before)
    is_tall = any(how_it_holds(each) == "shelves" for each in noun.kind)
    return is_tall and (has_level or any(each in ORDINALS for each in before))


def _unknown(thing: Thing, relation: str, scene: Surroundings) -> list[Referent]:
    """Both "north of the bed" and "the pile of books" are at least near what they are of."""
    owner = next((term.thing for term in thing.terms if term.relation == "of"), None)
    found = referents_of(owner, relation, scene) if owner else []
    scene.doubt(thing.name, NOT_UNDERSTOOD if found else FITS_IN_PART, WORD_DOUBT)
    return found


def _candidates(thing: Thing, relation: str, scene: Surroundings) -> list[Referent]:
    known = [scene.graph.object_by_id[key] for key in thing.ids if key in scene.graph.object_by_id]
    if len(known) < len(thing.ids):
        scene.doubt(thing.name, "unknown_anchor_id", ADJECTIVE_DOUBT)
    if known:
        return [replace(scene.of_object(each), is_picked=True) for each in known]
    if thing.name == SPEAKER and (speaker := scene.of_speaker()):
        return [speaker]
    if not thing.name or thing.name in (SPEAKER, "you"):
        scene.doubt(thing.name, NOT_UNDERSTOOD, WORD_DOUBT)
        return []
    return _by_name(thing, relation, scene)


def _by_name(thing: Thing, relation: str, scene: Surroundings) -> list[Referent]:
    nouns = scene.lookup.nouns
    words = thing.name.split()
    if scene.lookup.vocabulary.is_room(thing.name):
        return _rooms(thing, scene)
    noun = nouns.ending(words)
    if _is_part(thing, noun, scene):
        return _parts(thing, relation, scene) or _unknown(thing, relation, scene)
    if noun is None and words[-1] in ("thing", "furniture") and thing.terms:
        noun = Noun(nouns.everything, (), words[-1], words[:-1], ())
    if noun is None and scene.lookup.vocabulary.is_room(" ".join(words[:-1])):
        scene.doubt(words[-1], NOT_UNDERSTOOD, WORD_DOUBT)  # "bedroom 2"
        return _rooms(Thing(" ".join(words[:-1]), thing.terms), scene)
    noun = noun or nouns.guessed(words)
    if noun is None:
        return _unknown(thing, relation, scene)
    return _objects(noun, thing.terms, scene)


def referents_of(thing: Thing, relation: str, scene: Surroundings) -> list[Referent]:
    """`relation` is the one that the thing is named in. What is not understood is noted in `scene`."""
    found = _candidates(thing, relation, scene)
    least = _NEGLIGIBLE * max((each.weight for each in found), default=0.0)
    return [each for each in found if each.weight > least]


def referents_of_term(term: Term, scene: Surroundings) -> list[list[Referent]]:
    return [referents_of(thing, term.relation, scene) for thing in term.things]
