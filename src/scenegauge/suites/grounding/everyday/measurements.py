"""Tasks whose words are measured from the boxes: which anchor, how far, which part and which side."""

import math
from collections.abc import Iterator

import numpy as np

from scenegauge.scene.graph import GraphObject, UprightBox
from scenegauge.suites.grounding.everyday.room_facts import (
    Fact,
    NamedAnchor,
    RoomFacts,
    Saying,
    one_of,
    subject,
)
from scenegauge.suites.grounding.language.labels import how_it_holds
from scenegauge.suites.grounding.places.viewpoints import Speaker, toward
from scenegauge.suites.grounding.places.zones import bottom_m, gaps_m, top_m, world_from_box
from scenegauge.suites.grounding.sentences.tree import Relation, Term, Thing

_CLEARLY_CLOSER_M = 0.6
_NEXT_TO_M = 0.4
_DISTANCES_M = (0.5, 4.0)
_FOOT_M = 0.3048
_ON_FLOOR_M = 0.08
_SMALL_M = 0.6  # the longest side of a thing that is said to be on the floor, or on one shelf
_SHELF_M = 0.4  # from the top or the bottom, for the top or the bottom shelf
_STANDING_M = (1.0, 3.0)  # from the speaker to the anchor
_MAX_SKEW_RAD = math.radians(30)
_TRIES = 12
# By quarter turns anticlockwise from the speaker's line of sight.
_SIDES: tuple[tuple[Relation, str], ...] = (
    ("behind", "behind"),
    ("left", "to the left of"),
    ("front", "in front of"),
    ("right", "to the right of"),
)


def _flat_gap_m(box: UprightBox, other: UprightBox) -> float:
    """Between two footprints, by their corners and centres."""
    return min(
        float(gaps_m(first, np.vstack([second.corners(), second.center]), is_flat=True).min())
        for first, second in ((box, other), (other, box))
    )


def _is_clearly_closest(thing: GraphObject, rivals: list[GraphObject], mark: GraphObject) -> bool:
    """Both by the gap and by the centres, since people judge by either."""
    return all(
        _flat_gap_m(rival, mark) > _flat_gap_m(thing, mark) + _CLEARLY_CLOSER_M
        and math.dist(rival.center[:2], mark.center[:2])
        > math.dist(thing.center[:2], mark.center[:2]) + _CLEARLY_CLOSER_M
        for rival in rivals
    )


def picked_anchor(room: RoomFacts) -> Iterator[Saying]:
    for fact in room.pairs():
        anchor = fact.anchor.thing
        rivals = room.rivals(anchor, fact.target)
        if not rivals:
            continue
        rng = room.rng("picked_anchor", fact.target, anchor)
        marks = [each for each in room.landmarks(fact.target) if each.thing.label != anchor.label]
        order = rng.permutation(len(marks))[:_TRIES]
        tried = (marks[row] for row in order)
        mark = next(
            (each for each in tried if _is_clearly_closest(anchor, rivals, each.thing)), None
        )
        if mark is None:
            continue
        pick = Term("closest", (Thing(mark.text),))
        words = one_of(["closest to", "nearest to", "that is closest to"], rng)
        is_level = max(map(bottom_m, (anchor, mark.thing))) <= min(map(top_m, (anchor, mark.thing)))
        if is_level and _flat_gap_m(anchor, mark.thing) <= _NEXT_TO_M:
            pick = Term("near", pick.things)
            words = one_of(["next to", "by", "that is beside"], rng)
        text = f"{subject(fact.target)} {fact.phrase(rng)} {words} the {mark.text}."
        labels = {anchor.label, mark.thing.label}
        rooms = (labels <= {each.label for each in held} for held in room.graph.members.values())
        yield Saying(fact.target, text, ((fact.term(pick),),), fact.anchor, ambiguity=sum(rooms))


def _stated(gap_m: float, rng: np.random.Generator) -> tuple[str, float]:
    """As it is said, and what that is in metres."""
    unit = one_of(["metres", "m", "cm", "feet"], rng)
    if unit == "feet" and gap_m > 1:
        feet = round(gap_m / _FOOT_M)
        return f"about {feet} feet", feet * _FOOT_M
    metres = round(gap_m, 1)
    if unit == "cm":
        return f"{100 * metres:.0f} cm", metres
    return f"{metres:.1f} {unit.replace('feet', 'm')}", metres


def distance(room: RoomFacts) -> Iterator[Saying]:
    """From the anchor's edge to the target's centre, seen from above."""
    for target in room.objects:
        rng = room.rng("distance", target)
        centre = np.array(target.center)
        gaps = [(each, float(gaps_m(each.thing, centre, True))) for each in room.landmarks(target)]
        gaps = [pair for pair in gaps if _DISTANCES_M[0] <= pair[1] <= _DISTANCES_M[1]]
        if gaps:
            anchor, gap_m = one_of(gaps, rng)
            words, metres = _stated(gap_m, rng)
            text = (
                f"{subject(target)} {words} {one_of(['from', 'away from'], rng)} the {anchor.text}."
            )
            term = Term("near", (Thing(anchor.text),), metres)
            yield Saying(target, text, ((term,),), anchor)


def _shelf_of(fact: Fact) -> str | None:
    shelves = fact.anchor.thing
    if fact.relation not in ("on", "in") or how_it_holds(shelves) != "shelves":
        return None
    above_bottom_m = fact.target.center[2] - bottom_m(shelves)
    if above_bottom_m < min(_SHELF_M, shelves.size[2] / 3):
        return "bottom shelf"
    if 0 < shelves.size[2] - above_bottom_m < min(_SHELF_M, shelves.size[2] / 3):
        return "top shelf"
    return None


def _spot_on(fact: Fact) -> str | None:
    """The middle, a corner or an end of a large top."""
    top = fact.anchor.thing
    if fact.relation != "on" or how_it_holds(top) != "top" or max(top.size[:2]) < 1:
        return None
    local = np.subtract(fact.target.center, top.center) @ world_from_box(top.heading)
    shares = np.abs(local[:2]) / np.maximum(top.size[:2], 1e-6) * 2
    if shares.max() < 0.3:
        return "middle"
    if shares.min() > 0.55:
        return "corner"
    if shares[np.argmax(top.size[:2])] > 0.6 and max(top.size[:2]) > 1.4 * min(top.size[:2]):
        return "end"
    return None


def part(room: RoomFacts) -> Iterator[Saying]:
    floor_m = bottom_m(room.region)
    for fact in room.facts():
        target = fact.target
        if max(target.size) > _SMALL_M:
            continue
        rng = room.rng("part", target, fact.anchor.thing)
        name = _shelf_of(fact) or _spot_on(fact)
        if name is not None:
            opening = {"middle": "in the", "corner": "on a", "end": "at one"}.get(name, "on the")
            text = f"{subject(target)} {opening} {name} of the {fact.anchor.text}."
            term = Term("on", (Thing(name, (Term("of", (Thing(fact.anchor.text),)),)),))
            yield Saying(target, text, ((term,),), fact.anchor)
        elif fact.relation in ("near", "below") and bottom_m(target) < floor_m + _ON_FLOOR_M:
            text = f"{subject(target)} on the floor {fact.phrase(rng)}."
            yield Saying(target, text, ((Term("on", (Thing("floor"),)), fact.term()),), fact.anchor)


def _speaker_facing(
    anchor: NamedAnchor, room: RoomFacts, rng: np.random.Generator
) -> Speaker | None:
    """One who stands clear of the furniture. The draw does not look at the target."""
    box = anchor.thing
    angle = rng.uniform(0, math.tau)
    away_m = rng.uniform(*_STANDING_M) + max(box.size[:2]) / 2
    point = np.add(box.center, (away_m * math.cos(angle), away_m * math.sin(angle), 0)).round(2)
    point[2] = bottom_m(room.region) + 0.4
    if gaps_m(room.region, point, is_flat=True) > 0:
        return None
    if any(gaps_m(thing, point) < 0.15 for thing in room.objects):
        return None
    x, y, _ = point.tolist()
    return Speaker((x, y), round(math.remainder(toward(box, (x, y)) + math.pi, math.tau), 3))


def direction(room: RoomFacts) -> Iterator[Saying]:
    for fact in room.facts():
        if fact.relation != "near":
            continue
        rng = room.rng("direction", fact.target, fact.anchor.thing)
        for _ in range(_TRIES):
            speaker = _speaker_facing(fact.anchor, room, rng)
            if speaker is None or speaker.heading is None:
                continue
            turn = toward(fact.anchor.thing, fact.target.center) - speaker.heading
            quarters = round(turn / (math.pi / 2))
            if abs(turn - quarters * math.pi / 2) <= _MAX_SKEW_RAD:
                relation, words = _SIDES[quarters % 4]
                text = f"{subject(fact.target)} {words} the {fact.anchor.text}."
                term = Term(relation, (Thing(fact.anchor.text),))
                yield Saying(fact.target, text, ((term,),), fact.anchor, speaker)
                break
