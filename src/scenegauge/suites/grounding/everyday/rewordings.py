"""Tasks that say a plain fact in another way: as an order, among rooms, or beside a false one."""

from collections.abc import Iterator

import numpy as np

from scenegauge.questions.wording import with_article
from scenegauge.suites.grounding.everyday.room_facts import (
    Fact,
    RoomFacts,
    Saying,
    name_of,
    one_of,
    subject,
    verb,
)
from scenegauge.suites.grounding.language.labels import CABINET, CONTAINER, SUPPORT, roles_of
from scenegauge.suites.grounding.places.zones import gaps_m
from scenegauge.suites.grounding.sentences.tree import Term, Thing

_PLAINLY_FALSE_M = 1.5
# What a false anchor must be able to do, or else the true one could be told by common sense.
_ROLES = {"on": SUPPORT, "in": CONTAINER | CABINET}
_WORDINGS = (
    "Go and get the {target} {phrase}.",
    "Could you bring me the {target} that {verb} {phrase}?",
    "I left the {target} {phrase}.",
    "You'll find the {target} {phrase}.",
    "{Phrase} there {verb} {a_target}.",
    "If you're looking for the {target}, check {phrase}.",
    "The {anchor} {has} {a_target} {relation} {it}.",
)
_CORRECTIONS = (
    "{subject} {false}, no wait, {true}.",
    "{subject} {false}. Sorry, I mean {true}.",
    "{subject} {false}, or rather {true}.",
    "The {target} used to be {false}, but now {verb} {true}.",
)
_NEGATIONS = ("{subject} not {false} but {true}.", "{subject} {true}, not {false}.")


def _false_fact(room: RoomFacts, fact: Fact, rng: np.random.Generator) -> Fact | None:
    """The same relation to an anchor that is well away from the target."""
    role = _ROLES.get(fact.relation)
    anchors = [
        each
        for each in room.landmarks(fact.target)
        if gaps_m(each.thing, np.array(fact.target.center), is_flat=True) > _PLAINLY_FALSE_M
        and (role is None or roles_of(each.thing) & role)
        and each.thing.label != fact.anchor.thing.label
    ]
    if not anchors:
        return None
    return Fact(fact.target, fact.relation, one_of(anchors, rng))


def _with_false_facts(
    room: RoomFacts, task: str
) -> Iterator[tuple[Fact, Fact, np.random.Generator]]:
    for fact in room.facts():
        rng = room.rng(task, fact.target, fact.anchor.thing)
        false = _false_fact(room, fact, rng)
        if false is not None:
            yield fact, false, rng


def _contrasted(template: str, fact: Fact, false: Fact, rng: np.random.Generator) -> str:
    return template.format(
        subject=subject(fact.target),
        target=name_of(fact.target),
        verb=verb(fact.target),
        true=fact.phrase(rng),
        false=false.phrase(rng),
    )


def wording(room: RoomFacts) -> Iterator[Saying]:
    for fact in room.facts():
        rng = room.rng("wording", fact.target, fact.anchor.thing)
        phrase = fact.phrase(rng)
        is_single = verb(fact.anchor.thing) == "is"
        text = one_of(_WORDINGS, rng).format(
            target=name_of(fact.target),
            a_target=with_article(name_of(fact.target)),
            verb=verb(fact.target),
            phrase=phrase,
            Phrase=phrase.capitalize(),
            anchor=fact.anchor.text,
            relation=fact.relation,
            has="has" if is_single else "have",
            it="it" if is_single else "them",
        )
        yield Saying(fact.target, text, ((fact.term(),),), fact.anchor)


def either(room: RoomFacts) -> Iterator[Saying]:
    for fact, false, rng in _with_false_facts(room, "either"):
        first, second = one_of([(fact, false), (false, fact)], rng)
        text = f"{subject(fact.target)} either {first.phrase(rng)} or {second.phrase(rng)}."
        yield Saying(fact.target, text, ((first.term(),), (second.term(),)), fact.anchor)


def correction(room: RoomFacts) -> Iterator[Saying]:
    for fact, false, rng in _with_false_facts(room, "correction"):
        text = _contrasted(one_of(_CORRECTIONS, rng), fact, false, rng)
        yield Saying(fact.target, text, ((fact.term(),),), fact.anchor)


def negation(room: RoomFacts) -> Iterator[Saying]:
    for fact, false, rng in _with_false_facts(room, "negation"):
        denial = false.term(negated=True)
        if room.room_name and rng.random() < 0.3:
            text = f"{subject(fact.target)} in the {room.room_name}, but not {false.phrase(rng)}."
            yield Saying(fact.target, text, ((Term("in", (Thing(room.room_name),)), denial),), None)
        else:
            text = _contrasted(one_of(_NEGATIONS, rng), fact, false, rng)
            yield Saying(fact.target, text, ((fact.term(), denial),), fact.anchor)


def in_room(room: RoomFacts) -> Iterator[Saying]:
    if room.room_name is None:
        return
    inside = Term("in", (Thing(room.room_name),))
    for group in room.classes.values():
        if len(group) == 1:
            text = f"{subject(group[0])} somewhere in the {room.room_name}."
            yield Saying(group[0], text, ((inside,),), None)
    for fact in room.facts():
        rng = room.rng("room", fact.target, fact.anchor.thing)
        text = one_of(
            [
                f"{subject(fact.target)} {fact.phrase(rng)} in the {room.room_name}.",
                f"{subject(fact.target)} in the {room.room_name}, {fact.phrase(rng)}.",
            ],
            rng,
        )
        rooms = room.ambiguity(Saying(fact.target, text, (), None))
        anchors = room.ambiguity(Saying(fact.target, text, (), fact.anchor))
        places = ((fact.term(), inside),)
        yield Saying(fact.target, text, places, fact.anchor, ambiguity=min(rooms, anchors))
