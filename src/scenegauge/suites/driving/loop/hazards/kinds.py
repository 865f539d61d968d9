"""The six kinds of hazard. Each is put at or near a place on the route, and gives None if that does not suit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np
import shapely
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths, offset_left, poses_at, resampled
from scenegauge.geometry.rectangles import in_world, touching, with_size
from scenegauge.suites.driving.loop.hazards.acting import headway_m
from scenegauge.suites.driving.loop.hazards.groundwork import Groundwork
from scenegauge.suites.driving.loop.hazards.script import Actor, HazardKind
from scenegauge.suites.driving.loop.road_map import HALF_LANE_M
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

# Two decisions, and a little: one may fall just before the hazard shows.
_ANSWER_S = 1.2
_STEPPING_IN_STEPS = 8
_STANDING_WARNING_S = 1.8
_LIGHT_WARNING_S = 2.0
_BRIEF_HOLD_STEPS = 20, 31
_LONG_HOLD_STEPS = 110, 131
_MARGIN_M = 0.5
_BESIDE_M = 3.0
_NEXT_LANE_M = 3.3
_MERGE_M = 16.0
_KERB_M = 2.3
_NOSE_M = 2.1  # from the route to a vehicle that waits to cross it
_CROSSING_SPAN_M = 18.0, 60.0  # of its lane, before and after the route
_VEHICLES = (
    ("vehicle.car", (4.1, 1.78, 1.48)),
    ("vehicle.car", (4.7, 1.85, 1.5)),
    ("vehicle.car", (4.8, 1.92, 1.8)),
    ("vehicle.van", (5.4, 2.0, 2.2)),
)


@dataclass(frozen=True, slots=True)
class HazardDesign:
    stop_m: float
    warning_s: float
    entry_steps: int = 0
    actor: Actor | None = None
    twin_actor: Actor | None = None
    lights: list[str] = field(default_factory=list)

    @property
    def actors(self) -> list[Actor]:
        return [actor for actor in (self.actor, self.twin_actor) if actor]


def _points(line: FloatArray) -> list[tuple[float, float]]:
    return [(x, y) for x, y in line.round(4).tolist()]


def _stretch(ground: Groundwork, from_m: float, to_m: float = math.inf) -> FloatArray:
    to_m = min(to_m, arc_lengths(ground.line)[-1])
    return poses_at(ground.line, np.arange(from_m, to_m, 1.0))[:, :2]


def _stop_m(ground: Groundwork, actor: Actor, at_m: FloatArray) -> float:
    """Short of where the ego would touch the actor at any of those places on its path."""
    along_m = np.arange(0, ground.course.route_m, 0.25)
    ego = with_size(poses_at(ground.line, along_m), EGO_LENGTH_M, EGO_WIDTH_M)
    other = with_size(poses_at(np.array(actor.path), at_m), *actor.size_m[:2])
    touches = touching(ego[:, None], other).any(axis=1)
    return float(along_m[touches.argmax()]) - _MARGIN_M


def _vehicle(ground: Groundwork, path: FloatArray, stands_at_m: float, rng: Generator) -> Actor:
    category, size_m = _VEHICLES[rng.integers(len(_VEHICLES))]
    # A look follows from the length, so this also draws the paint.
    length_m = round(size_m[0] + rng.uniform(-0.3, 0.3), 1)
    return Actor(
        kind="VEHICLE",
        category=category,
        size_m=(length_m, *size_m[1:]),
        path=_points(path),
        cruise_mps=ground.pace_mps + 2,
        waits_at_m=stands_at_m,
        blocks_at_m=stands_at_m,
        clears_at_m=stands_at_m + 1,
    )


def _in_lane(ground: Groundwork, actor: Actor, twin_actor: Actor, warning_s: float) -> HazardDesign:
    stop_m = _stop_m(ground, actor, np.array([actor.blocks_at_m]))
    return HazardDesign(stop_m, warning_s, actor=actor, twin_actor=twin_actor)


def _is_on_road(ground: Groundwork, points: FloatArray) -> bool:
    road = ground.course.road_map.road
    return road is None or bool(shapely.contains_xy(road, points[:, 0], points[:, 1]).all())


def _is_against_traffic(ground: Groundwork, line: FloatArray) -> bool:
    poses = poses_at(line, arc_lengths(line))
    agreements = ground.course.road_map.ways.agreements(poses, HALF_LANE_M)
    return any(len(each) and each.max() < 0.5 for each in agreements)


def _side(rng: Generator) -> float:
    return float(rng.choice([-1, 1]))


def lead_brakes(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """In the twin it drives on."""
    start_mps = float(ground.course.start[3])
    from_m = headway_m(start_mps, EGO_LENGTH_M)
    stands_at_m = place_m - from_m
    if stands_at_m < 2 * start_mps:
        return None
    actor = msgspec.structs.replace(
        _vehicle(ground, _stretch(ground, from_m), stands_at_m, rng),
        start_mps=start_mps,
        route_from_m=from_m,
    )
    end_m = float(len(actor.path))
    twin_actor = msgspec.structs.replace(actor, waits_at_m=end_m, blocks_at_m=end_m)
    return _in_lane(ground, actor, twin_actor, _ANSWER_S)


def stopped_vehicle(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """In the twin it stands beside the ego's lane."""
    beside = offset_left(_stretch(ground, place_m, place_m + 1.5), _side(rng) * _BESIDE_M)
    if not _is_on_road(ground, beside):
        return None
    if _is_against_traffic(ground, beside):
        beside = beside[::-1]
    actor = msgspec.structs.replace(
        _vehicle(ground, _stretch(ground, place_m), 0.0, rng), route_from_m=place_m
    )
    twin_actor = msgspec.structs.replace(actor, path=_points(beside), cruise_mps=0.0)
    return _in_lane(ground, actor, twin_actor, _STANDING_WARNING_S)


def cut_in(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """It moves off beside the lane, swings in and stops. In the twin it keeps to its side."""
    run_up_m = rng.uniform(6, 20)
    stands_at_m = run_up_m + _MERGE_M + 2
    from_m = place_m - stands_at_m
    if from_m < headway_m(ground.pace_mps, EGO_LENGTH_M):
        return None
    line = _stretch(ground, from_m)
    beside = offset_left(line, _side(rng) * _NEXT_LANE_M)
    own_side = beside[: math.ceil(stands_at_m)]
    if not _is_on_road(ground, own_side) or _is_against_traffic(ground, own_side):
        return None
    progress = np.clip((np.arange(len(line)) - run_up_m) / _MERGE_M, 0, 1)[:, None]
    merged = (1 - np.cos(math.pi * progress)) / 2
    path = beside + merged * (line - beside)
    actor = msgspec.structs.replace(_vehicle(ground, path, stands_at_m, rng), route_from_m=from_m)
    twin_actor = msgspec.structs.replace(actor, path=_points(own_side))
    return _in_lane(ground, actor, twin_actor, _ANSWER_S)


def _stepping_in(ground: Groundwork, actor: Actor) -> HazardDesign:
    """In the twin, the actor comes up to the ego's lane just the same, and waits there."""
    twin_actor = msgspec.structs.replace(
        actor, blocks_at_m=actor.waits_at_m, ends_at_m=actor.waits_at_m
    )
    stop_m = _stop_m(ground, actor, np.arange(actor.waits_at_m, actor.clears_at_m, 0.25))
    warning_s = _ANSWER_S + _STEPPING_IN_STEPS / 10
    return HazardDesign(stop_m, warning_s, _STEPPING_IN_STEPS, actor, twin_actor)


def pedestrian(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """Steps into the lane, stands there, and turns back."""
    (pose,) = poses_at(ground.line, np.array([place_m]))
    walk_m = rng.uniform(0.5, 2.0)
    start_m = _KERB_M + walk_m
    turn = np.linspace(0, math.pi, 9)
    radius_m = 0.3
    ahead_m = np.array([0, *(radius_m * (1 - np.cos(turn))), 2 * radius_m])
    aside_m = np.array([start_m, *(-radius_m * np.sin(turn)), start_m])
    path = resampled(in_world(pose, ahead_m, _side(rng) * aside_m), 0.1)
    waiting = poses_at(path, np.array([0, walk_m]))
    if any(map(len, ground.course.road_map.ways.agreements(waiting, 1.5))):
        return None  # nobody waits in a lane
    actor = Actor(
        kind="PEDESTRIAN",
        category="human.pedestrian.adult",
        size_m=(round(rng.uniform(0.55, 0.85), 1), 0.68, round(rng.uniform(1.6, 1.9), 2)),
        path=_points(path),
        cruise_mps=round(rng.uniform(1.6, 2.2), 2),
        waits_at_m=walk_m,
        blocks_at_m=start_m,
        clears_at_m=start_m + math.pi * radius_m + 1.7,
    )
    return _stepping_in(ground, actor)


def crossing_traffic(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """Pulls out along a lane that crosses the route, stops across it, and drives on."""
    if not ground.crossings:
        return None
    crossing = min(ground.crossings, key=lambda each: abs(each.along_m - place_m))
    before_m, after_m = _CROSSING_SPAN_M
    first_m = max(crossing.at_m - before_m, 0)
    last_m = min(crossing.at_m + after_m, arc_lengths(crossing.line)[-1])
    at_m = np.arange(0, last_m - first_m, 0.5)
    poses = poses_at(crossing.line, first_m + at_m)
    if len(poses) < 2:
        return None
    actor = _vehicle(ground, poses[:, :2], crossing.at_m - first_m - 1, rng)
    lane = with_size(poses_at(ground.line, arc_lengths(ground.line)), 1.0, 2 * _NOSE_M)
    places = with_size(poses, *actor.size_m[:2])
    in_lane = np.flatnonzero(touching(places[:, None], lane).any(axis=1))
    if not len(in_lane) or in_lane[0] == 0 or in_lane[-1] == len(poses) - 1:
        return None
    actor = msgspec.structs.replace(
        actor,
        cruise_mps=rng.uniform(5, 8),
        waits_at_m=float(at_m[in_lane[0] - 1]),
        clears_at_m=float(at_m[in_lane[-1]]) - 0.5,
    )
    return _stepping_in(ground, actor)


def red_light(ground: Groundwork, place_m: float, rng: Generator) -> HazardDesign | None:
    """In the twin it stays green."""
    if not ground.stop_lines:
        return None
    line = min(ground.stop_lines, key=lambda each: abs(each.along_m - place_m))
    return HazardDesign(line.along_m - EGO_LENGTH_M / 2, _LIGHT_WARNING_S, 1, lights=line.lanes)


@dataclass(frozen=True, slots=True)
class KindOfHazard:
    design: Callable[[Groundwork, float, Generator], HazardDesign | None]
    brief_share: float

    def hold_steps(self, rng: Generator) -> int:
        """A stop of fixed length that outlasts the long holds runs out of time on the twins of the brief ones."""
        is_brief = rng.random() < self.brief_share
        return int(rng.integers(*(_BRIEF_HOLD_STEPS if is_brief else _LONG_HOLD_STEPS)))


# Those that the map ties to a place come first, and the others then keep away from them.
KINDS: Mapping[HazardKind, KindOfHazard] = {
    "red_light": KindOfHazard(red_light, 0.0),
    "crossing_traffic": KindOfHazard(crossing_traffic, 0.3),
    "cut_in": KindOfHazard(cut_in, 0.2),
    "pedestrian": KindOfHazard(pedestrian, 0.65),
    "lead_brakes": KindOfHazard(lead_brakes, 0.2),
    "stopped_vehicle": KindOfHazard(stopped_vehicle, 0.0),
}
