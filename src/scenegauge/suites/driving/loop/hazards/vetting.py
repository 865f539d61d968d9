"""Trying out hazards. One is kept only if it can be answered by looking, and not without."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
import shapely
from numpy.random import Generator

from scenegauge.core.seeding import rng_for
from scenegauge.geometry.polylines import arc_lengths, poses_at
from scenegauge.geometry.rectangles import corners_of, with_size
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.drive import Drive, TrafficKind, driven_by
from scenegauge.suites.driving.loop.expert import expert_for
from scenegauge.suites.driving.loop.followers import CRUISES_MPS, BlindDriver
from scenegauge.suites.driving.loop.futures import MAX_CURVATURE_PER_M
from scenegauge.suites.driving.loop.hazards.acting import reach_m, staged
from scenegauge.suites.driving.loop.hazards.groundwork import (
    LONGEST_STEPS,
    Groundwork,
    tracks_touching,
)
from scenegauge.suites.driving.loop.hazards.kinds import KINDS, HazardDesign
from scenegauge.suites.driving.loop.hazards.script import Actor, HazardKind, Script
from scenegauge.suites.driving.loop.metrics import succeeds
from scenegauge.suites.driving.loop.observation import CameraSettings, DriverCamera, TripLook
from scenegauge.suites.driving.loop.pacing import curvatures_per_m
from scenegauge.suites.driving.loop.stepping import ALONG, CONTACT, SPEED, STEPS_PER_DECISION
from scenegauge.suites.driving.vehicle import braking_distance_m

# The reasons for which a hazard that was tried is discarded.
DISCARDS = ("expert_fails", "too_late_to_answer", "not_in_plain_view", "blind_driver_passes")
_DRAWS = 30  # of a place, for each hazard wanted
_TRIALS = 3
_SPARE_STEPS = 15
_SETTLING_S = 1.0  # of driving before anything is set off
_FIRST_PLACE_S = 3.5
_TAIL_M = 12.0
_PLACES_COMPARED = 2
_ACTOR_ROOM_M = 0.3
_STANDING_M = 1.0


@dataclass(frozen=True, slots=True)
class HazardPair:
    hazard: Script
    twin: Script
    set_off_step: int  # in the expert's drive
    expert_steps: int


@dataclass(frozen=True, slots=True)
class Staging:
    """What is the same for all hazards of one scenario."""

    ground: Groundwork
    traffic: TrafficKind
    look: TripLook


def _swept(actor: Actor) -> shapely.Geometry:
    path = np.array(actor.path)
    poses = poses_at(path, arc_lengths(path))
    length_m, width_m = np.array(actor.size_m[:2]) + 2 * _ACTOR_ROOM_M
    return shapely.union_all(shapely.polygons(corners_of(with_size(poses, length_m, width_m))))


def _in_actors_way(ground: Groundwork, design: HazardDesign) -> list[str] | None:
    """The tracks to leave out; None if one of them stands still, since the place is then taken."""
    if not design.actors:
        return []
    tracks = ground.course.scenario.tracks
    area = shapely.union_all([_swept(actor) for actor in design.actors])
    rows = np.flatnonzero(tracks_touching(ground.course.scenario, area)).tolist()
    if any(np.ptp(tracks.xy_m[row, tracks.valid[row]], axis=0).max() < _STANDING_M for row in rows):
        return None
    return [tracks.ids[row] for row in rows]


def _expert_drive(staging: Staging, script: Script) -> Drive:
    course = staged(staging.ground.course, script)
    return driven_by(expert_for(course), course, staging.traffic)


def _is_clean(episode: Drive) -> bool:
    return succeeds(episode) and not episode.trace[:, CONTACT].any()


def _fault_of_timing(staging: Staging, episode: Drive, script: Script) -> str | None:
    """It must be in view from the first decision that can answer it, and the next must still be in time."""
    assert episode.performance
    decisions = range(0, episode.step, STEPS_PER_DECISION)
    step = next(filter(episode.performance.is_in_the_way, decisions), None)
    if step is None:
        return "too_late_to_answer"
    along_m, speed_mps = episode.trace[step, [ALONG, SPEED]]
    late_m = speed_mps * STEPS_PER_DECISION * STEP_S
    if along_m + late_m + braking_distance_m(speed_mps) > script.stop_m:
        return "too_late_to_answer"
    camera_view = DriverCamera(episode.course, CameraSettings(), staging.look)
    last_held_step = step - script.entry_steps + script.hold_steps - STEPS_PER_DECISION
    steps = step, step + STEPS_PER_DECISION, last_held_step
    if not all(camera_view.shows_hazard(episode, each) for each in steps):
        return "not_in_plain_view"
    return None


def _tried(staging: Staging, hazard: Script, twin_actor: Actor | None) -> HazardPair | str:
    """The pair, or why it is discarded."""
    episode = _expert_drive(staging, hazard)
    deadline_steps = episode.step + _SPARE_STEPS
    if not _is_clean(episode) or deadline_steps > LONGEST_STEPS:
        return "expert_fails"
    if fault := _fault_of_timing(staging, episode, hazard):
        return fault
    assert episode.performance
    set_off_step = episode.performance.set_off_step(episode.step) or 0
    hazard = msgspec.structs.replace(
        hazard, deadline_steps=deadline_steps, holds_until_step=set_off_step + hazard.hold_steps
    )
    twin = msgspec.structs.replace(hazard, is_harmless=True, actor=twin_actor)
    if not _is_clean(_expert_drive(staging, twin)):
        return "expert_fails"
    course = staged(staging.ground.course, hazard)
    for cruise_mps in CRUISES_MPS:
        if succeeds(driven_by(BlindDriver(course, cruise_mps).choose, course, staging.traffic)):
            return "blind_driver_passes"
    return HazardPair(hazard, twin, set_off_step, episode.step)


def _drawn_place_m(ground: Groundwork, taken_m: list[float], rng: Generator) -> float:
    """Hazards that crowd one stretch of the routes would reward a driver who always stops there."""
    span_m = _FIRST_PLACE_S * ground.pace_mps, ground.course.route_m - _TAIL_M
    drawn_m = rng.uniform(*span_m, _PLACES_COMPARED).tolist()
    return float(max(drawn_m, key=lambda at_m: min(abs(at_m - each) for each in (0, *taken_m))))


def _fits(ground: Groundwork, design: HazardDesign) -> bool:
    paths = [np.array(actor.path) for actor in design.actors if actor.kind == "VEHICLE"]
    if any(curvatures_per_m(path).max() > MAX_CURVATURE_PER_M for path in paths):
        return False
    first_m = reach_m(ground.pace_mps, design.warning_s) + _SETTLING_S * ground.pace_mps
    return first_m <= design.stop_m <= ground.course.route_m - _TAIL_M


def _attempts(
    staging: Staging, kind: HazardKind, taken_m: list[float], rng: Generator
) -> Iterator[HazardPair | str]:
    """Discards, and last the pair if one is found."""
    ground = staging.ground
    tried_m: list[float] = []
    for _ in range(_DRAWS):
        design = KINDS[kind].design(ground, _drawn_place_m(ground, taken_m, rng), rng)
        if design is None or not _fits(ground, design) or design.stop_m in tried_m:
            continue
        left_out = _in_actors_way(ground, design)
        if left_out is None:
            continue
        script = Script(
            kind=kind,
            deadline_steps=LONGEST_STEPS,
            pace_mps=ground.pace_mps,
            stop_m=design.stop_m,
            warning_s=design.warning_s,
            entry_steps=design.entry_steps,
            hold_steps=KINDS[kind].hold_steps(rng),
            actor=design.actor,
            lights=design.lights,
            left_out=left_out,
        )
        result = _tried(staging, script, design.twin_actor)
        yield result
        tried_m.append(design.stop_m)
        if isinstance(result, HazardPair) or len(tried_m) == _TRIALS:
            return
    if not tried_m:
        yield f"no_place_for_{kind}"


def find_hazards(
    staging: Staging, kinds: Collection[HazardKind], seed: int, scene: str
) -> Iterator[HazardPair | str]:
    """At most one pair of each kind, and a reason for each that was discarded or had no place."""
    taken_m: list[float] = []
    for kind in filter(kinds.__contains__, KINDS):
        for result in _attempts(staging, kind, taken_m, rng_for(seed, scene, "hazard", kind)):
            if isinstance(result, HazardPair):
                taken_m.append(result.hazard.stop_m)
            yield result
