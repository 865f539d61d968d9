"""What "it", "there" and "the red one" refer back to."""

from collections.abc import Sequence
from dataclasses import replace as changed
from itertools import pairwise

from msgspec.structs import replace

from scenegauge.suites.grounding.sentences.account import Steps
from scenegauge.suites.grounding.sentences.clauses import IT, THERE, PlaceStep, SpokenClause
from scenegauge.suites.grounding.sentences.discourse import Discourse
from scenegauge.suites.grounding.sentences.nesting import place_of
from scenegauge.suites.grounding.sentences.tree import Term, Thing
from scenegauge.suites.grounding.sentences.vocabulary import (
    ADJECTIVES,
    ROOMS,
    SceneVocabulary,
    is_bare_part,
)

_TOP = Thing("top")  # of "on top"
Meant = tuple[Thing, Steps]  # with the steps that name its room


def mentions_it(thing: Thing) -> bool:
    return thing in (IT, _TOP) or any(mentions_it(term.thing) for term in thing.terms)


def _with_it_as(thing: Thing, meant: Thing) -> Thing:
    if thing == IT:
        return meant
    if thing == _TOP:
        return Thing("top", (Term("of", (meant,)),))
    terms = tuple(
        term.about(_with_it_as(term.thing, meant)) if mentions_it(term.thing) else term
        for term in thing.terms
    )
    return replace(thing, terms=terms)


def lacks_noun(thing: Thing) -> bool:
    """Such as "the red one", or "the red" in "the red or the blue chair"."""
    words = thing.name.split()
    if words[-1:] in (["one"], ["ones"]):
        return True
    return bool(words) and not thing.terms and all(word in ADJECTIVES for word in words)


def _with_noun_of(thing: Thing, source: Thing) -> Thing:
    words = [word for word in thing.name.split() if word not in ("one", "ones")]
    *modifiers, last = source.name.split() or [""]
    noun = [word for word in modifiers if word not in ADJECTIVES]
    if last not in ("room", "rooms"):
        noun = [word for word in noun if word not in ROOMS]
    terms = thing.terms
    if is_bare_part(source.name) and not terms:
        terms = source.terms
    return replace(thing, name=" ".join([*words, *noun, last]), terms=terms)


def lend_nouns(clauses: Sequence[SpokenClause]) -> None:
    """In "the red or the blue chair", the first takes the noun of the second."""
    for clause, following in pairwise(clauses):
        lenders = [*following.names, *(step.thing for step in following.steps)]
        if following.link != "or" or not lenders or not clause.steps or lacks_noun(lenders[0]):
            continue
        last = clause.steps[-1]
        if last.thing == IT and clause.words[-1] != "it" and following.steps:
            last.things = following.steps[0].things  # "on or under the desk"
        is_side = last.thing.name in ("left", "right") and not following.names
        if lacks_noun(last.thing) and not last.thing.name.endswith("one") and not is_side:
            last.things = (_with_noun_of(last.thing, lenders[0]),)


def main_step(steps: Sequence[PlaceStep], vocabulary: SceneVocabulary) -> PlaceStep:
    """The first that names an object, or else the first."""
    return min(steps, key=lambda step: vocabulary.is_setting(step.thing.name))


def _borrow_nouns(clause: SpokenClause, steps: Steps, heard: Discourse) -> None:
    for number, step in enumerate(steps):
        goes_on = number or (
            clause.link == "pause" and not (heard.last_was_denied or clause.is_negated)
        )
        is_side = goes_on and step.thing.name in ("left", "right")  # "on the desk, on the left"
        if is_side or is_bare_part(step.thing.name) or not lacks_noun(step.thing):
            continue
        earlier = steps[:number] or heard.last
        if earlier:
            step.things = (_with_noun_of(step.thing, main_step(earlier, heard.vocabulary).thing),)
        elif heard.topics:
            step.things = (_with_noun_of(step.thing, heard.topics[-1]),)


def _picked(name: Thing, steps: Steps, vocabulary: SceneVocabulary) -> Meant:
    """A thing with the steps that say where it is."""
    rooms = [step for step in steps if vocabulary.is_room(step.thing.name)]
    others = [changed(step, opens=False) for step in steps if step not in rooms]
    return replace(name, terms=(*name.terms, *place_of(others, vocabulary))), rooms


def _as_owner(clause: SpokenClause, before: Steps, heard: Discourse) -> list[Meant]:
    """For "the desk has a laptop on it", and "either the desk or the table has ..."."""
    owners = [clause.names.pop(0)]
    if clause.link == "or" and heard.topics:
        owners = [*heard.topics, *owners]
        heard.target = None
    return [_picked(owner, before, heard.vocabulary) for owner in owners]


def _as_topic(heard: Discourse) -> Meant:
    """For "there is a table by the window, and the keys are on it"."""
    topic = heard.topics[-1]
    said: Steps = []
    if topic is heard.target:
        said = heard.last
        heard.target = None
        heard.account.choices = []
    return _picked(topic, said, heard.vocabulary)


def _as_anchor(clause: SpokenClause, earlier: Steps, heard: Discourse) -> Meant:
    """For "on the bench, no, under it"."""
    main = main_step(earlier, heard.vocabulary)
    thing = main.thing
    if is_bare_part(thing.name) and thing.terms:
        thing = thing.terms[0].thing
    if not clause.is_negated and clause.link != "or" and "maybe" not in clause.times:
        heard.account.choices = [each for each in heard.account.choices if main not in each]
    return _picked(thing, earlier[earlier.index(main) + 1 :], heard.vocabulary)


def _meanings_of_it(clause: SpokenClause, before: Steps, heard: Discourse) -> list[Meant]:
    if clause.has("have") and clause.subjects and len(clause.names) + clause.negations > 1:
        return _as_owner(clause, before, heard)
    is_new = bool(clause.names) or (clause.has("search") and clause.link != "instead")
    if heard.topics and not before and (is_new or not heard.last):
        return [_as_topic(heard)]
    if before or heard.last:
        return [_as_anchor(clause, before or heard.last, heard)]
    return []


def settled_steps(clause: SpokenClause, heard: Discourse) -> list[Steps]:
    """The clause's steps with what their pronouns mean: one list for each thing that "it" may be."""
    said = [step for step in clause.steps if step.word != "for"]
    steps = [step for step in said if step.thing != THERE]
    if said and said[0].thing == THERE:
        is_in_room = all(heard.vocabulary.is_room(step.thing.name) for step in heard.last)
        if said[0].word == "at" or is_in_room:
            return [heard.last + steps]
        steps.insert(0, changed(said[0], things=(IT,)))  # "under there"
    _borrow_nouns(clause, steps, heard)
    at = next((number for number, step in enumerate(steps) if mentions_it(step.thing)), None)
    if at is None or (at and not clause.has("have") and steps[at].thing != IT):
        return [steps]
    meanings = _meanings_of_it(clause, steps[:at], heard)
    if not meanings:
        heard.pass_over(clause)
        return [steps[:at] + steps[at + 1 :]]
    step = steps[at]
    return [
        [changed(step, things=(_with_it_as(step.thing, meant),)), *rooms, *steps[at + 1 :]]
        for meant, rooms in meanings
    ]
