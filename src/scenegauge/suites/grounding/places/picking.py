"""Picking a thing out by another: "the table next to the sofa", "the chair closest to the door"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.graph import UprightBox, box_table
from scenegauge.suites.grounding.places.adjectives import ODD_WORDING, ranked_shares, scaled
from scenegauge.suites.grounding.places.relation_zones import HOLDING, zone_between, zones_of
from scenegauge.suites.grounding.places.surroundings import (
    CONFLICT_DOUBT,
    FITS_IN_PART,
    NOT_UNDERSTOOD,
    WORD_DOUBT,
    Referent,
    Surroundings,
)
from scenegauge.suites.grounding.places.zones import Zone, gaps_m
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS, Term

FIT_M = 0.3  # missing a zone by this much more makes a thing e times less likely
POOR_FIT_M = 1.2
OTHER_ROOM_M = 1.5  # added to a miss through a wall
RULED_OUT = 0.01
_ELSEWHERE = 0.1  # for "maybe in"
_TIE_M = 0.12
_MAX_REFERENTS = 48


@dataclass(frozen=True, slots=True)
class Reading:
    """One zone that a term could mean."""

    weight: float
    zone: Zone
    referents: tuple[Referent, ...]

    @property
    def rooms(self) -> frozenset[int]:
        return frozenset.intersection(*(each.rooms for each in self.referents))


def spoken(term: Term) -> str:
    """For a warning."""
    words = [term.relation.replace("_", " "), " and ".join(each.name for each in term.things)]
    if term.distance_m is not None:
        words[0] = f"{term.distance_m:g} m {words[0].replace('near', 'from')}"
    return " ".join(["not", *words] if term.negated else words)


def likeliest(referents: Sequence[Referent]) -> list[Referent]:
    return sorted(referents, key=lambda each: -each.weight)[:_MAX_REFERENTS]


def _pairs(firsts: Sequence[Referent], seconds: Sequence[Referent]) -> list[Reading]:
    found: dict[frozenset[UprightBox], Reading] = {}
    for first, second in product(firsts, seconds):
        key = frozenset((first.box, second.box))
        if len(key) == 2 and first.rooms & second.rooms and key not in found:
            weight = first.weight * second.weight
            found[key] = Reading(weight, zone_between(first, second), (first, second))
    return list(found.values())


def readings_of(
    term: Term, found: Sequence[Sequence[Referent]], scene: Surroundings, picks: bool = False
) -> list[Reading]:
    """`found` has the referents of each of the term's things."""
    if term.relation == "between" and len(found) == 2:
        return _pairs(*found)
    readings = [
        Reading(referent.weight * weight, zone, (referent,))
        for referent in found[0]
        for weight, zone in zones_of(term, referent, scene, picks)
    ]
    if found[0] and not readings:
        scene.doubt(spoken(term), NOT_UNDERSTOOD, WORD_DOUBT)
    return readings


def _nearest_points(table: FloatArray, point: FloatArray) -> FloatArray:
    """(N, 3): of each box, the point that is nearest to another."""
    offsets = point - table[:, :3]
    cos = np.cos(table[:, 6])
    sin = np.sin(table[:, 6])
    along = (cos * offsets[:, 0] + sin * offsets[:, 1], cos * offsets[:, 1] - sin * offsets[:, 0])
    half = table[:, 3:6] / 2
    x, y, z = np.clip(np.column_stack([*along, offsets[:, 2]]), -half, half).T
    return np.asarray(table[:, :3] + np.column_stack([cos * x - sin * y, sin * x + cos * y, z]))


def _nearest_to_box(table: FloatArray, box: UprightBox) -> FloatArray:
    """Nearly so: each box in turn gives its point that is nearest to the other's."""
    points = _nearest_points(table, np.array(box.center))
    other = np.repeat(box_table([box]), len(table), axis=0)
    return _nearest_points(table, _nearest_points(other, points))


def _misses_m(table: FloatArray, term: Term, reading: Reading) -> FloatArray:
    zone = reading.zone
    centres = table[:, :3]
    if term.relation in (*DIRECTIONS, "opposite"):
        # Of two that are both to the left, the nearer is meant.
        away_m = gaps_m(reading.referents[0].box, centres, is_flat=True)
        return np.asarray(2 * zone.miss_m(centres) + 0.15 * away_m)
    is_corner = reading.referents[0].is_part and reading.referents[0].thing is None
    if term.relation == "between" or (term.relation in HOLDING and not is_corner):
        return zone.miss_m(centres)
    points = _nearest_to_box(table, zone.box)
    if term.relation in ("above", "below"):
        points[:, 2] = centres[:, 2]
    return zone.miss_m(points)


def _walls_m(candidates: Sequence[Referent], reading: Reading, term: Term) -> FloatArray:
    is_of_rooms = reading.referents[0].is_room and term.relation not in HOLDING
    rooms = reading.rooms
    shares_room = [bool(is_of_rooms or each.rooms & rooms) for each in candidates]
    return np.where(shares_room, 0.0, OTHER_ROOM_M)


def _shape(referent: Referent) -> UprightBox:
    """A shelf stands where its bookcase does, but each corner has a place of its own."""
    owner = referent.owner
    if owner is not None and owner.size[:2] == referent.box.size[:2]:
        return owner
    return referent.box


def _is_itself(candidates: Sequence[Referent], reading: Reading) -> FloatArray:
    others = [each.box for each in reading.referents]
    return np.array([any(each.box is other for other in others) for each in candidates])


def _by_fit(
    candidates: Sequence[Referent], term: Term, readings: Sequence[Reading], scene: Surroundings
) -> list[Referent]:
    table = box_table(map(_shape, candidates))
    misses_m = np.array(
        [
            _misses_m(table, term, reading)
            + _walls_m(candidates, reading, term)
            + 10 * _is_itself(candidates, reading)
            for reading in readings
        ]
    )
    weights = np.array([reading.weight for reading in readings])
    fits = (weights / weights.max())[:, None] * np.exp(-np.minimum(misses_m / FIT_M, 50))
    shares = fits.max(axis=0) / fits.max()
    is_poor = misses_m.flat[fits.argmax()] > POOR_FIT_M
    if term.negated:
        shares = np.maximum(1 - 2 * shares * (not is_poor), RULED_OUT)
    elif is_poor:
        scene.doubt(spoken(term), FITS_IN_PART, WORD_DOUBT)
        shares = np.maximum(shares, ODD_WORDING)
    found = []
    for candidate, share, row in zip(candidates, shares.tolist(), fits.argmax(axis=0), strict=True):
        hints = candidate.hints
        if not (term.negated or is_poor or term.relation == "with"):
            hints = (*hints, readings[row].zone)
        found.append(replace(scaled(candidate, share), is_picked=True, hints=hints))
    return found


def _by_rank(
    candidates: Sequence[Referent], term: Term, others: Sequence[Referent]
) -> list[Referent]:
    """Things are ranked within the room of what they are near; where it has none, across the house."""
    table = box_table(map(_shape, candidates))
    sign = -1 if term.relation == "closest" else 1
    shares = np.zeros(len(candidates))
    for other in others:
        rows = [row for row, each in enumerate(candidates) if each.box is not other.box]
        within = [row for row in rows if candidates[row].rooms & other.rooms]
        weight = other.weight
        if other.is_room and not candidates[0].is_room:
            # The chair nearest to the kitchen is not in it.
            rows = within = [row for row in rows if row not in within] or within
        if len(within) < max(2, term.rank):
            weight *= ODD_WORDING if within else ODD_WORDING**2
        if len(within) >= term.rank and (len(within) > 1 or sign < 0):
            rows = within
        if not rows:
            continue
        # People judge by something between the gap and the distance of the centres.
        gap_m = gaps_m(other.box, _nearest_to_box(table[rows], other.box), is_flat=True)
        apart_m = np.linalg.norm(table[rows, :2] - other.box.center[:2], axis=1)
        ranked = ranked_shares((sign * (gap_m + apart_m) / 2).tolist(), _TIE_M, term.rank)
        if sign < 0:  # of two doors, the one that has such a thing near it
            weight *= math.exp(-float(gap_m.min()) / 4)
        shares[rows] += weight * np.array(ranked)
    shares = (shares + 1e-12) / (shares.max() + 1e-12)
    if term.negated:
        shares = np.maximum(1 - shares, RULED_OUT)
    pairs = zip(candidates, shares.tolist(), strict=True)
    return [replace(scaled(each, share), is_picked=True) for each, share in pairs]


def room_share(rooms: frozenset[int], term: Term, named: Sequence[Referent]) -> float:
    """How well being in `rooms` goes with a term that names rooms."""
    best = max(each.weight for each in named)
    share = max((each.weight / best for each in named if each.rooms & rooms), default=0.0)
    if term.negated:
        return float(share < 0.5)
    if term.relation == "maybe_in":
        return max(share, _ELSEWHERE)
    return share


def _by_room(
    candidates: Sequence[Referent], term: Term, named: Sequence[Referent], scene: Surroundings
) -> list[Referent]:
    shares = [room_share(each.rooms, term, named) for each in candidates]
    if not any(shares):
        scene.doubt(spoken(term), FITS_IN_PART, CONFLICT_DOUBT)
        scene.empty_rooms += [each.room for each in named if not term.negated]
        return list(candidates)
    return [scaled(each, share) for each, share in zip(candidates, shares, strict=True) if share]


def picked(
    candidates: Sequence[Referent],
    term: Term,
    found: Sequence[Sequence[Referent]],
    scene: Surroundings,
) -> list[Referent]:
    """The candidates, weighed by a term about them whose own things are `found`."""
    if not candidates or not all(found):
        return list(candidates)
    found = [likeliest(referents) for referents in found]
    if found[0][0].is_room and term.relation in (*HOLDING, "of", "maybe_in"):
        return _by_room(candidates, term, found[0], scene)
    if term.relation == "toward" and len(candidates) > 1:
        term = Term("closest", term.things, negated=term.negated)
    if term.relation in ("closest", "farthest"):
        return _by_rank(candidates, term, found[0])
    readings = readings_of(term, found, scene, picks=True)
    if not readings:
        scene.doubt(spoken(term), FITS_IN_PART, WORD_DOUBT)
        return list(candidates)
    return _by_fit(candidates, term, readings, scene)
