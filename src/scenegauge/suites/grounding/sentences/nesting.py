"""Which of a row of terms tell where the target is, and which pick out the thing before them."""

from collections.abc import Sequence
from dataclasses import replace as changed

from msgspec.structs import replace

from scenegauge.suites.grounding.sentences.clauses import PlaceStep
from scenegauge.suites.grounding.sentences.tree import StatedPlace, Term, Thing
from scenegauge.suites.grounding.sentences.vocabulary import (
    PARTS,
    POSITIONS,
    SceneVocabulary,
    is_bare_part,
)

_ONLY_PICK = ("closest", "farthest", "with")
_HOLDS = ("on", "in", "at", "to")
# Unless they are said to be of something, these are of the room, or things in their own right.
_NOT_OF_THE_ANCHOR = ("corner", "door", "doors", "pillow", "cushion", "rack", "shelves", "sill")


def is_setting(step: PlaceStep, vocabulary: SceneVocabulary) -> bool:
    """Whether it says "in the kitchen" or "on the floor", which hold for the whole place."""
    return step.word in (*_HOLDS, "maybe_in") and vocabulary.is_setting(step.thing.name)


def _needs_owner(step: PlaceStep) -> bool:
    thing = step.thing
    return step.word in _HOLDS and not thing.terms and is_bare_part(thing.name)


def _with_owner(part: Thing, owner: Thing) -> tuple[Thing]:
    return (replace(part, terms=(Term("of", (owner,)),)),)


def _joined(last: PlaceStep, step: PlaceStep, vocabulary: SceneVocabulary) -> PlaceStep | None:
    """One step for "in the fridge, on the top shelf", or for "the chair on the left"."""
    name = step.thing.name
    if is_setting(last, vocabulary) or is_setting(step, vocabulary) or len(last.things) > 1:
        return None
    side = POSITIONS.get(name.removesuffix(" side").removesuffix(" hand"))
    if side in ("left", "right", "middle") and step.word in _HOLDS and not step.thing.terms:
        if not step.opens:
            return changed(last, things=(replace(last.thing, name=f"{side} {last.thing.name}"),))
        if side != "middle":
            step = changed(step, things=(Thing(f"{side} side"),))
    if last.word not in (*_HOLDS, "near", "below"):
        return None
    is_own_thing = name.endswith(_NOT_OF_THE_ANCHOR) or (name == "shelf" and not step.opens)
    if _needs_owner(step) and not is_own_thing:
        return changed(last, things=_with_owner(step.thing, last.thing))
    is_storage = PARTS.get(last.thing.name.rpartition(" ")[2]) in ("shelf", "drawer")
    if _needs_owner(last) and is_storage and step.word == "in" and vocabulary.is_object(name):
        return changed(last, things=_with_owner(last.thing, step.thing))
    return None


def _with_parts_joined(steps: Sequence[PlaceStep], vocabulary: SceneVocabulary) -> list[PlaceStep]:
    joined: list[PlaceStep] = []
    for step in steps:
        both = _joined(joined[-1], step, vocabulary) if joined else None
        if both:
            joined[-1] = both
        else:
            joined.append(step)
    return joined


def _run_for(
    step: PlaceStep, runs: list[list[PlaceStep]], vocabulary: SceneVocabulary
) -> list[PlaceStep] | None:
    """The run of steps whose last thing this one picks out."""
    if not runs or is_setting(step, vocabulary):
        return None
    last = runs[-1]
    of_objects = [run for run in runs if not is_setting(run[0], vocabulary)]
    if step.word not in _ONLY_PICK and not step.picks and step.opens:
        return None
    if step.word == "toward" and last[-1].word not in _HOLDS:
        return None
    if not is_setting(last[-1], vocabulary):
        return last
    room = last[-1].thing.name
    picks_room = step.word in _ONLY_PICK or step.picks or vocabulary.is_room(step.thing.name)
    if picks_room and vocabulary.is_room(room) and (room == "room" or not of_objects):
        return last
    if of_objects and (vocabulary.is_room(room) or step.word in _ONLY_PICK):
        return of_objects[-1]
    return None


def _nested(run: Sequence[PlaceStep]) -> Term:
    """Each step picks out the thing of the one before."""
    term = run[-1].term()
    for step in reversed(run[:-1]):
        term = step.term().picked_by(term)
    return term


def place_of(steps: Sequence[PlaceStep], vocabulary: SceneVocabulary) -> StatedPlace:
    runs: list[list[PlaceStep]] = []
    for step in _with_parts_joined(steps, vocabulary):
        run = _run_for(step, runs, vocabulary)
        if run is None:
            runs.append([step])
        else:
            run.append(step)
    return tuple(map(_nested, runs))


def denial_of(steps: Sequence[PlaceStep], vocabulary: SceneVocabulary) -> Term:
    """The words "not on the table in the kitchen" rule out that table, not all tables or the room."""
    terms = place_of(steps, vocabulary)
    main = min(terms, key=lambda term: vocabulary.is_setting(term.thing.name))
    rooms = [term for term in terms if term is not main and vocabulary.is_room(term.thing.name)]
    return replace(main.picked_by(*rooms), negated=True)
