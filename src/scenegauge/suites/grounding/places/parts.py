"""Parts of an object or a room, such as a bottom shelf or a far corner, as boxes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenegauge.scene.graph import GraphObject, UprightBox, vector
from scenegauge.suites.grounding.language.labels import how_it_holds, kind_of
from scenegauge.suites.grounding.places import viewpoints
from scenegauge.suites.grounding.places.surroundings import (
    ADJECTIVE_DOUBT,
    NOT_UNDERSTOOD,
    Referent,
    Surroundings,
)
from scenegauge.suites.grounding.places.zones import bottom_m, slab, top_m, world_from_box
from scenegauge.suites.grounding.sentences.vocabulary import ORDINALS, PARTS, POSITIONS

FootprintCell = tuple[int, int]  # -1, 0 or 1 along each side of the footprint
Heights = tuple[float, float]

_SIDES: list[FootprintCell] = [(1, 0), (0, 1), (-1, 0), (0, -1)]
_CORNERS: list[FootprintCell] = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
# Which way a part or an adjective lies, for someone who looks at the thing.
_LIES = {"left": "left", "right": "right", "front": "front", "near": "front", "back": "behind"}
_LIES |= {"far": "behind", "other": "behind", "foot": "front", "head": "behind", "door": "front"}
_OWN_FRONT = ("foot", "head", "door")  # these do not turn with the speaker
_LEVELS = ("top", "bottom", "middle")
_PITCH_M = {"shelf": 0.35, "drawer": 0.22}
_LYING_M = 0.2  # how high a small thing reaches above what it lies on


def _cells(part: str, box: UprightBox, lies: Sequence[str]) -> list[FootprintCell]:
    ends = _SIDES[box.size[1] > box.size[0] :: 2]
    if part == "corner":
        return _CORNERS
    if part in ("end", "arm") and not (lies and part == "end"):
        return ends
    if part in ("side", "edge", "wall") or lies:
        return _SIDES
    return [(0, 0)]


def _cell_weights(
    cells: Sequence[FootprintCell],
    lies: Sequence[str],
    owner: Referent,
    part: str,
    scene: Surroundings,
) -> list[float]:
    box = owner.box
    bearings = np.array([box.heading + math.atan2(y, x) for x, y in cells])
    weights = np.ones(len(cells))
    is_own = part in _OWN_FRONT or (part == "back" and not owner.is_room)
    for word in lies:
        angles = scene.directions(word, owner)
        if is_own and owner.thing and word in ("front", "behind"):
            angles = viewpoints.directions(word, viewpoints.facings(owner.thing, owner.room), True)
        fit = np.zeros(len(cells))
        for weight, angle in angles:
            closeness = np.cos(bearings - angle)
            fit += weight * (closeness > (0.2 if part == "corner" else closeness.max() - 0.2))
        weights *= fit
    if part == "end":  # the short sides, where the words leave a choice
        weights *= [1.0 if box.size[y != 0] >= max(box.size[:2]) else 0.2 for _, y in cells]
    if not weights.any():
        weights += 1
    return [float(weight) for weight in weights / weights.sum()]


def _footprint(cell: FootprintCell, part: str, owner: Referent) -> UprightBox:
    box = owner.box
    size = np.array(box.size)
    most_m = {"wall": 0.15, "edge": 0.3, "corner": 0.7}.get(part, 1.5)
    for axis in range(2):
        if cell[axis]:
            size[axis] = min(0.3 * size[axis], most_m)
        elif part == "middle":
            size[axis] = min(0.4 * size[axis], 1.6)
    offset = np.array([*cell, 0]) * (box.size - size) / 2
    centre = box.center + world_from_box(box.heading) @ offset
    return UprightBox(center=vector(centre), size=vector(size), heading=box.heading)


def _stored_heights(part: str, level: str, rank: int, height_m: float) -> list[Heights]:
    """Of a shelf or a drawer, above the owner's bottom."""
    pitch_m = min(_PITCH_M[part], height_m / max(2, rank))
    from_bottom = ((rank - 1) * pitch_m, rank * pitch_m)
    from_top = (height_m - from_bottom[1], height_m - from_bottom[0])
    if level == "middle":
        return [(0.35 * height_m, 0.65 * height_m)]
    if level:
        return [from_top if level == "top" else from_bottom]
    if rank:
        return [from_top, from_bottom]
    return [(0.0, height_m)]


def _object_heights(part: str, relation: str, thing: GraphObject) -> Heights:
    """Above its bottom."""
    height_m = thing.size[2]
    holds = how_it_holds(thing)
    is_bed = kind_of(thing.label)[1] == "bed"
    if part == "top":
        return (height_m - _LYING_M * (relation != "on"), height_m + _LYING_M)
    if part in ("bottom", "sill") or (part == "foot" and not is_bed):
        return (0.0, min(0.3, height_m))
    if part == "door":
        return (0.35 * height_m, 0.75 * height_m)
    if holds == "seat" or (is_bed and height_m > 0.8):
        return (0.5 * height_m, height_m if part in ("back", "arm") else 0.5 * height_m + 0.3)
    is_inside = relation == "in" or (relation == "at" and holds == "inside")
    if holds in ("shelves", "face") or (is_inside and holds == "inside"):
        return (0.0, height_m)
    return (height_m, height_m + _LYING_M)


def _room_heights(part: str, relation: str, height_m: float) -> Heights:
    if part == "floor":
        return (0.0, _LYING_M)
    if part == "ceiling":
        return (height_m - 0.3, height_m)
    if part == "wall" and relation == "on":
        return (min(0.9, height_m), min(2.1, height_m))
    return (0.0, min(0.8, height_m))


def _heights(part: str, words: Sequence[str], relation: str, owner: Referent) -> list[Heights]:
    """`words` are the part's adjectives, in their usual forms."""
    height_m = owner.box.size[2]
    level = next((word for word in words if word in _LEVELS), "")
    if owner.thing is None:
        return [_room_heights("ceiling" if level == "top" else part, relation, height_m)]
    if relation not in ("on", "in", "at") and part not in (
        "top",
        "shelf",
        "drawer",
        "sill",
        "door",
    ):
        return [(0.0, height_m)]
    if part in _PITCH_M:
        rank = next((ORDINALS[word] for word in words if word in ORDINALS), int(bool(level)))
        return _stored_heights(part, level, rank, height_m)
    if level in ("top", "bottom"):
        part = level
    return [_object_heights(part, relation, owner.thing)]


def parts_of(
    owner: Referent, part: str, adjectives: Sequence[str], relation: str, scene: Surroundings
) -> list[Referent]:
    """For "on", "in" and "at" the boxes hold the target's centre; otherwise they are the part itself."""
    words = [POSITIONS.get(word) or PARTS.get(word, word) for word in adjectives]
    for said, word in zip(adjectives, words, strict=True):
        is_read = word in _LIES or word in _LEVELS or (word in ORDINALS and part in _PITCH_M)
        if not is_read and word not in PARTS:
            scene.doubt(said, NOT_UNDERSTOOD, ADJECTIVE_DOUBT)
    thing = owner.thing
    is_plain_top = part == "top" and not words and relation == "on"
    if thing and is_plain_top and how_it_holds(thing) in ("top", "inside"):
        return [owner]
    lies = [_LIES[word] for word in (*words, part) if word in _LIES]
    if thing and part in ("foot", "door") and kind_of(thing.label)[1] in ("door", "otherprop"):
        lies = []
    cells = _cells(part, owner.box, lies)
    weights = _cell_weights(cells, lies, owner, part, scene)
    heights = _heights(part, words, relation, owner)
    base_m = bottom_m(owner.box)
    found = []
    for cell, weight in zip(cells, weights, strict=True):
        footprint = _footprint(cell, part, owner)
        for low_m, high_m in heights:
            box = slab(footprint, base_m + low_m, min(base_m + high_m, top_m(owner.box) + _LYING_M))
            found.append(replace(owner, box=box, weight=owner.weight * weight / len(heights)))
    return [each for each in found if each.weight > 0]
