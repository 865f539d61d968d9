"""One reading of a place's main term, as the other terms weigh and narrow it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.graph import GraphObject, Region
from scenegauge.suites.grounding.language.wording import RELATIONS
from scenegauge.suites.grounding.places import picking
from scenegauge.suites.grounding.places.found_terms import FoundTerm
from scenegauge.suites.grounding.places.picking import Reading
from scenegauge.suites.grounding.places.relation_zones import HOLDING, settled
from scenegauge.suites.grounding.places.spots import Condition, Spot
from scenegauge.suites.grounding.places.surroundings import Surroundings
from scenegauge.suites.grounding.places.zones import (
    Zone,
    bottom_m,
    gaps_m,
    least_miss_m,
    slab,
    top_m,
)
from scenegauge.suites.grounding.sentences.tree import DIRECTIONS

_ROUGH_POINTS = 96
_LARGE_M = 1.2  # on a thing this long, "next to the sink" also says where
_LOOSE = ("toward", "closest", "farthest", "with")
_CLOSE_BY = (*DIRECTIONS, "toward", "closest", "with", "of")


@dataclass(frozen=True, slots=True)
class PlaceMeaning:
    weight: float
    room: Region
    anchors: tuple[GraphObject, ...] = ()
    relation: str = "near"  # one of the six, for a predictor
    spot: Spot | None = None


def _walls(rooms: Sequence[Region]) -> Condition:
    """A room that was only drawn round its objects has a floor, but no walls to go by."""
    boxes = [
        slab(room, bottom_m(room), bottom_m(room) + 3.0, margin_m=50.0) if room.fitted else room
        for room in rooms
    ]
    return Condition(tuple(map(Zone, boxes)), soft_m=0.05)


class SpotDraft:
    def __init__(
        self, main: FoundTerm, reading: Reading, weight: float, scene: Surroundings
    ) -> None:
        self.term = main.term
        self.reading = reading
        self.scene = scene
        self.weight = weight
        self.first = reading.referents[0]
        self.relation: str = main.term.relation
        if not scene.is_statement:
            self.relation = settled(self.relation, self.first)
        self.rooms = reading.rooms
        self.conditions: list[Condition] = []
        self.height_m: float | None = None
        self.miss_m = 0.0  # by the term that it fits worst
        self.zone = reading.zone
        if math.isinf(self.zone.most_m):
            self.conditions.append(Condition((self.zone,), soft_m=0.3))
            self.zone = Zone(self.first.room)

    @property
    def is_held(self) -> bool:
        return self.relation in ("on", "in") and self.first.thing is not None

    @property
    def is_for_predictor(self) -> bool:
        is_whole = all(each.thing and not each.is_part for each in self.reading.referents)
        is_close = self.relation in RELATIONS or self.relation in _CLOSE_BY
        return is_whole and is_close and self.term.distance_m is None

    @cached_property
    def rough(self) -> FloatArray:
        """A few points of its zone."""
        points = self.zone.points(_ROUGH_POINTS)
        miss_m = self.zone.miss_m(points)
        return np.asarray(points[miss_m <= max(0.1, np.sort(miss_m)[8])])

    def keep_to_rooms(self, said: FoundTerm) -> None:
        shares = {
            key: picking.room_share(frozenset({key}), said.term, said.found[0])
            for key in self.rooms
        }
        best = max(shares.values())
        if best == 0:
            self.miss_m = math.inf
        else:
            self.rooms = frozenset(key for key, share in shares.items() if share == best)
        self.weight *= max(best, 1e-6)

    def _near_enough(self, said: FoundTerm) -> list[Reading]:
        return [each for each in said.readings if each.rooms & self.rooms]

    def meet(self, said: FoundTerm) -> None:
        if said.surface in ("floor", "ceiling"):
            if not self._near_enough(said):
                self.weight *= 1e-6
            if not self.is_held:  # of a box on the floor, it is the box that is there
                self.height_m = bottom_m(self.first.room) + 0.1
                if said.surface == "ceiling":
                    self.height_m = top_m(self.first.room) - 0.15
            return
        readings = self._near_enough(said)
        is_loose = said.term.relation in _LOOSE
        if not readings:
            self.weight *= 1e-6
            self.miss_m = math.inf
            return
        misses_m = np.array([each.zone.miss_m(self.rough).min() for each in readings])
        best = max(each.weight for each in said.readings)
        fits = np.exp(-np.minimum(misses_m / picking.FIT_M, 50))
        fits *= [each.weight / best for each in readings]
        self.weight *= float(fits.max())
        if not is_loose:
            self.miss_m = max(self.miss_m, float(misses_m.min()))
        zones = (
            each.zone for each, fit in zip(readings, fits, strict=True) if fit > 0.3 * fits.max()
        )
        self.conditions.append(Condition(tuple(zones), soft_m=0.4 if is_loose else 0.25))

    def avoid(self, said: FoundTerm) -> None:
        """A denial rules out what it most likely means: "not on the table" may be any table."""
        best = max(each.weight for each in said.readings)
        ruled_out = [each for each in self._near_enough(said) if each.weight >= 0.4 * best]
        if not ruled_out:
            return
        for each in ruled_out:
            relations = {settled(said.term.relation, each.referents[0]), self.relation}
            is_same = len(relations) == 1 or said.term.relation == "at"
            if each.referents[0].box is self.first.box and is_same and self.first.thing:
                self.weight *= 1e-4
                return
        if (
            self.is_held
            and said.term.relation in HOLDING
            and said.first.thing
            and not said.first.is_part
        ):
            return  # being on one thing is not being on another
        zones = tuple(replace(each.zone, most_m=each.zone.most_m + 0.2) for each in ruled_out)
        if said.first.is_part and said.first.thing is self.first.thing is not None:
            zones = tuple(each.zone for each in ruled_out)
        condition = Condition(zones, soft_m=0.15, excludes=True)
        left = float(condition.shares(self.rough, np.ones(len(self.rough))).mean())
        self.weight *= max(left, picking.RULED_OUT)
        if left < 0.98 or self.first.is_room:
            self.conditions.append(condition)

    def follow_hints(self) -> None:
        """The words "next to the sink" pick a counter, and tell where on it to look."""
        box = self.first.box
        if self.first.is_room and self.relation == "near":
            doors = self.scene.lookup.doors_of(self.first.room.id)
            zones = tuple(Zone(door, most_m=0.5) for door in doors)
            if zones:
                self.conditions.append(Condition(zones, soft_m=0.3, doubt=0.05))
        if self.first.thing is None:
            return
        is_large = self.relation in ("on", "in", "below") and max(box.size[:2]) > _LARGE_M
        for hint in self.first.hints:
            lies_on_it = gaps_m(box, np.array(hint.box.center), is_flat=True) < 0.1
            stands_on_hint = hint.miss_m(np.array(box.center)) == 0 and not hint.is_flat
            if is_large:
                doubt = 0.03 if lies_on_it else 0.4
                self.conditions.append(Condition((hint,), soft_m=0.35, doubt=doubt))
            elif stands_on_hint and self.relation in ("near", *DIRECTIONS):
                self.conditions.append(Condition((hint,), soft_m=0.15, doubt=0.05))

    def stand_beside(self) -> None:
        """What is beside a thing is seldom within it, and mostly stands on what the thing stands on."""
        box = self.first.box
        self.conditions.append(Condition((Zone(box),), soft_m=0.02, excludes=True, doubt=0.1))
        if self.height_m is None:
            level = Zone(slab(box, bottom_m(box), bottom_m(box) + 0.4, margin_m=50.0))
            self.conditions.append(Condition((level,), soft_m=0.15, doubt=0.15))

    def keep_indoors(self) -> Condition:
        """A distance may reach into the next room, and a direction may point through a wall."""
        graph = self.scene.graph
        walls = _walls([graph.region_by_id[key] for key in sorted(self.rooms)])
        is_outside_room = self.first.is_room and self.relation not in ("in", "on", "maybe_in")
        may_leave = self.term.distance_m is not None or self.relation in ("left", "right")
        if not (may_leave or is_outside_room):
            return walls
        inside = float((least_miss_m(walls.zones, self.rough) < 0.1).mean())
        if is_outside_room or (inside == 0 and self.term.distance_m is not None):
            walls = _walls(graph.regions)
            inside = 0.1 * float((least_miss_m(walls.zones, self.rough) < 0.1).mean())
            if inside == 0:
                self.miss_m = math.inf
        self.weight *= min(1.0, max(3 * inside, 0.02))
        return walls

    def meaning(self) -> PlaceMeaning:
        anchors = tuple(each.thing for each in self.reading.referents if each.thing)
        room = self.first.room
        relation = self.relation if self.relation in RELATIONS else "near"
        is_beside = self.is_for_predictor and relation == "near"
        if is_beside and not self.scene.is_statement:
            self.stand_beside()
        is_plain = not self.conditions and self.height_m is None and self.relation not in DIRECTIONS
        is_whole_room = self.first.is_room and self.relation in ("in", "on", "maybe_in")
        is_plain = is_plain and self.rooms == self.reading.rooms
        if is_plain and (self.is_for_predictor or is_whole_room):
            return PlaceMeaning(self.weight, room, anchors, relation)
        own = Condition((self.zone,), soft_m=0.1 + 0.03 * (self.term.distance_m or 0.0))
        zone: Zone | None = replace(self.zone, most_m=self.zone.most_m and self.zone.most_m + 0.3)
        if self.is_for_predictor:
            own = replace(own, soft_m=0.2)
            zone = None
        conditions = [self.keep_indoors(), own, *self.conditions]
        if self.term.distance_m is not None and self.term.relation == "near":
            conditions.insert(2, Condition((Zone(self.first.box),), 0.02, excludes=True))
        spot = Spot(zone, tuple(conditions), self.height_m, self.zone.box.heading)
        return PlaceMeaning(self.weight, room, anchors, relation, spot)
