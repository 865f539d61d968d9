"""The zones that each relation gives round a thing."""

import math

from scenegauge.scene.graph import UprightBox
from scenegauge.suites.grounding.language.labels import how_it_holds, is_door
from scenegauge.suites.grounding.places.surroundings import Referent, Surroundings
from scenegauge.suites.grounding.places.viewpoints import toward
from scenegauge.suites.grounding.places.zones import Zone, bottom_m, slab, top_m
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS, Term

HOLDING = ("on", "in", "at")
NEAR_M = 0.4
_FAR_M = 2.0
_REACH_M = 0.8  # of "left of" and the like, for a small thing
_PICKING_REACH_M = 3.0  # for a piece of furniture
_USUAL_HEIGHTS_M = 1.4
_SAME_LEVEL_M = 0.75  # a thing this near to another is probably on the same surface
_AT = {"inside": "in", "face": "near"}


def settled(relation: str, referent: Referent) -> str:
    """A thing "at" a fridge is in it, and one at a desk is on it."""
    if relation == "in" and referent.thing and is_door(referent.thing) and not referent.is_part:
        return "near"  # "just inside the door"
    if relation != "at":
        return relation
    if referent.thing is None:
        return "near" if referent.owner is None else "in"
    return _AT.get(how_it_holds(referent.thing), "on")


def _span_m(term: Term, box: UprightBox) -> tuple[float, float]:
    """The gaps that a stated distance allows. People measure from the edge, or from further in."""
    distance_m = term.distance_m or 0.0
    if term.bound == "at_most":
        return 0.0, distance_m
    if term.bound == "at_least":
        return distance_m, math.inf
    inset_m = min(min(box.size[:2]) / 2, 0.4, distance_m / 2)
    return 0.95 * distance_m - inset_m, 1.05 * distance_m


def _at_usual_heights(box: UprightBox, referent: Referent, distance_m: float) -> UprightBox:
    if distance_m < _SAME_LEVEL_M:
        low_m = bottom_m(referent.box)
        return slab(box, low_m, low_m + _USUAL_HEIGHTS_M / 2)
    low_m = bottom_m(referent.room)
    return slab(box, low_m, low_m + _USUAL_HEIGHTS_M)


def _exit_m(box: UprightBox, angle: float) -> float:
    """From its centre to its edge."""
    along = (abs(math.cos(angle - box.heading)), abs(math.sin(angle - box.heading)))
    return min(box.size[axis] / 2 / max(along[axis], 1e-9) for axis in range(2))


def _strip(
    box: UprightBox, angle: float, span_m: tuple[float, float], extra_m: float
) -> UprightBox:
    """Beside a box, as wide as it and `extra_m` more."""
    middle_m = _exit_m(box, angle) + sum(span_m) / 2
    x, y, z = box.center
    centre = (x + middle_m * math.cos(angle), y + middle_m * math.sin(angle), z)
    width_m = 2 * _exit_m(box, angle + math.pi / 2) + extra_m
    size = (span_m[1] - span_m[0], width_m, box.size[2])
    return UprightBox(center=centre, size=size, heading=angle)


def _directed(
    term: Term, referent: Referent, scene: Surroundings, picks: bool
) -> list[tuple[float, Zone]]:
    box = referent.box
    word = term.relation
    span_m = (0.0, _REACH_M)
    extra_m = -0.3 * min(box.size[:2])
    if referent.owner is None:
        span_m = (0.1, 1.5 * _REACH_M)
        extra_m = 0.4
    if picks:
        span_m = (0.0, _PICKING_REACH_M)
        extra_m = 0.6
    if picks and referent.owner is None:
        # The chair "on my left" may be well ahead of me.
        extra_m = _PICKING_REACH_M * (3 if word in ("left", "right") else 1)
    if word == "opposite":
        span_m = (1.0, max(1.5, *referent.room.size[:2]))
        angles = scene.directions("front", referent)
    else:
        angles = scene.directions(word, referent)
    if term.distance_m is not None:
        least_m, most_m = _span_m(term, box)
        span_m = (least_m, min(most_m, least_m + _PICKING_REACH_M + term.distance_m))
        extra_m = 0.3 * term.distance_m
    strips = ((weight, _strip(box, angle, span_m, extra_m)) for weight, angle in angles)
    return [
        (weight, Zone(_at_usual_heights(strip, referent, span_m[1]), is_flat=True))
        for weight, strip in strips
    ]


def _vertical(term: Term, referent: Referent) -> Zone:
    box = referent.box
    floor_m = bottom_m(referent.room)
    least_m, most_m = 0.05, 1.2
    if term.distance_m is not None:
        least_m, most_m = _span_m(term, slab(box, 0, 0, -min(box.size[:2]) / 2))
        most_m = min(most_m, least_m + 3.0)
    if term.relation == "above":
        return Zone(slab(box, top_m(box) + least_m, top_m(box) + most_m))
    if term.distance_m is not None:
        return Zone(slab(box, bottom_m(box) - most_m, bottom_m(box) - least_m))
    # A table stands on the floor, and still has room under it.
    return Zone(slab(box, floor_m, max(bottom_m(box), floor_m + 0.5 * box.size[2])))


def _holding(relation: str, referent: Referent) -> Zone:
    box = referent.box
    thing = referent.thing
    if thing is None or referent.is_part:
        return Zone(box)
    holds = how_it_holds(thing)
    if holds == "seat":
        return Zone(slab(box, box.center[2], top_m(box) + 0.1))
    if holds in ("shelves", "face"):
        return Zone(slab(box, bottom_m(box), top_m(box) + 0.2, margin_m=0.05))
    if relation == "in" and holds == "inside":
        return Zone(box)
    if relation == "in":
        return Zone(slab(box, bottom_m(box), top_m(box) + 0.2))
    return Zone(slab(box, top_m(box), top_m(box) + 0.35))


def zones_of(
    term: Term, referent: Referent, scene: Surroundings, picks: bool = False
) -> list[tuple[float, Zone]]:
    """With a weight for each reading. A term that `picks` is about furniture, and reaches further."""
    box = referent.box
    relation = settled(term.relation, referent)
    if relation in (*DIRECTIONS, "opposite"):
        return _directed(term, referent, scene, picks)
    if relation in ("on", "in", "maybe_in"):
        zone = _holding(relation, referent)
    elif relation in ("above", "below"):
        zone = _vertical(term, referent)
    elif term.distance_m is not None:
        least_m, most_m = _span_m(term, box)
        heights = _at_usual_heights(box, referent, term.distance_m)
        zone = Zone(heights, least_m, most_m, is_flat=True)
    elif relation in ("far", "farthest"):
        zone = Zone(box, _FAR_M, math.inf, is_flat=True)
    elif relation == "with" and picks:
        zone = Zone(UprightBox(center=box.center, size=(0, 0, box.size[2])))
    elif referent.is_room:
        zone = Zone(_at_usual_heights(box, referent, math.inf), 0.0 if picks else 0.1, 1.0, True)
    else:
        zone = Zone(box, most_m=0.0 if picks else NEAR_M)
    return [(1.0, zone)]


def zone_between(first: Referent, second: Referent) -> Zone:
    angle = toward(first.box, second.box.center)
    apart_m = math.dist(first.box.center[:2], second.box.center[:2])
    gap_m = max(0.1, apart_m - _exit_m(first.box, angle) - _exit_m(second.box, angle))
    strip = _strip(first.box, angle, (0.0, gap_m), 0.0)
    width_m = min(strip.size[1], 2 * _exit_m(second.box, angle + math.pi / 2))
    narrow = UprightBox(center=strip.center, size=(gap_m, width_m, 0), heading=angle)
    return Zone(_at_usual_heights(narrow, first, 0.0), is_flat=True)
