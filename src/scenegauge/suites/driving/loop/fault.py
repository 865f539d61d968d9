"""Each collision of a drive, and whose fault it was: by lane, by direction, and by who could have avoided it."""

import math
from typing import Literal

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths, poses_at
from scenegauge.geometry.rectangles import seen_from, touching, with_size
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.hazards.acting import ACTOR_ID
from scenegauge.suites.driving.loop.stepping import (
    ALONG,
    CONTACT,
    MOVING_MPS,
    SPEED,
    STEPS_PER_DECISION,
    strikes_from_behind,
)
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M, braking_distance_m

Cause = Literal[
    "appeared_on_the_ego",
    "ego_left_its_lane",
    "ego_was_standing",
    "struck_from_behind",
    "oncoming_in_the_egos_lane",
    "ego_could_have_stopped",
    "too_sudden_to_avoid",
]
_EGOS_FAULT = ("ego_left_its_lane", "ego_could_have_stopped")
_IN_LANE_M = 0.9  # from a lane's middle; any farther, and a car is over the line
_SAME_WAY = 0.85  # the cosine of 32 degrees
_ONCOMING = -0.7
_DRIVING_MPS = 1.0
_RECENT_STEPS = 20
_STANDING_M = 0.3
_FORESIGHT_S = np.arange(0, 3.1, 0.25)
_LOOK_BACK_STEPS = 60
_SPEEDING_MPS = (
    2.0  # over the logged ego's highest speed; what is too sudden only then is no excuse
)


class Collision(msgspec.Struct, frozen=True, kw_only=True):
    """The beginning of one contact."""

    step: int
    track: str
    kind: str  # the track's, such as VEHICLE
    ego_mps: float
    other_mps: float
    closing_mps: float  # the size of the difference of their velocities
    cause: Cause
    at_fault: bool

    @property
    def words(self) -> str:
        whose = "at fault" if self.at_fault else "not at fault"
        return f"contact with a {in_words(self.kind)} at {self.closing_mps:.1f} m/s, {whose}"


def in_words(name: str) -> str:
    """A track's kind or a cause, for people."""
    return name.lower().replace("_", " ").replace("egos", "ego's")


def _ego_rectangles(poses: FloatArray) -> FloatArray:
    return with_size(poses, EGO_LENGTH_M, EGO_WIDTH_M)


def _velocities_mps(episode: Drive, row: int, steps: range) -> FloatArray:
    """From the step before, or else the step after; zero for a track that is at neither."""
    found = np.zeros((len(steps), 2))
    for number, step in enumerate(steps):
        for first in (step - 1, step):
            if 0 <= first < episode.step and episode.present[first : first + 2, row].all():
                found[number] = (
                    np.diff(episode.traffic[first : first + 2, row, :2], axis=0) / STEP_S
                )
                break
    return found


def _keeps_to_a_lane(episode: Drive, poses: FloatArray) -> bool:
    agreements = episode.course.road_map.ways.agreements(poses, _IN_LANE_M)
    return all(each.max(initial=-1) > _SAME_WAY for each in agreements)


def _is_on_the_route(episode: Drive, step: int, other: FloatArray) -> bool:
    """Whether an ego that kept to its route would have met it about here."""
    along_m = episode.trace[step, ALONG] + np.arange(-EGO_LENGTH_M, EGO_LENGTH_M, 0.5)
    on_route = _ego_rectangles(poses_at(episode.course.route[:, :2], along_m))
    return bool(touching(on_route, other).any())


def _first_threat_step(episode: Drive, row: int, step: int) -> int | None:
    """When the other was first in front, of the time that it has been in the ego's path or bound for it."""
    trace = episode.trace
    steps = range(step, max(step - _LOOK_BACK_STEPS, 0) - 1, -1)
    first_step = None
    for earlier, velocity in zip(steps, _velocities_mps(episode, row, steps), strict=True):
        other = episode.traffic[earlier, row]
        coming = np.tile(other, (len(_FORESIGHT_S), 1))
        coming[:, :2] += _FORESIGHT_S[:, None] * velocity
        path = _ego_rectangles(trace[earlier : step + 1])
        if not episode.present[earlier, row] or not touching(path[:, None], coming).any():
            break
        if seen_from(trace[earlier], other)[0] > EGO_LENGTH_M / 2:
            first_step = earlier
    return first_step


def _has_stood_there(episode: Drive, row: int, step: int) -> bool:
    """Then it is no surprise, even beside the ego."""
    recent = slice(max(step - _RECENT_STEPS, 0), step + 1)
    moved_m = np.ptp(episode.traffic[recent, row, :2], axis=0).max()
    return bool(episode.present[recent, row].all() and moved_m < _STANDING_M)


def _could_have_stopped(episode: Drive, row: int, step: int) -> bool:
    """By BRAKE along the path that it took, from the second decision at which the threat showed."""
    first_step = _first_threat_step(episode, row, step)
    if first_step is None:
        return False
    if first_step == 0:
        return True  # it was there from the start
    braking_step = (math.ceil(first_step / STEPS_PER_DECISION) + 1) * STEPS_PER_DECISION
    logged_mps = episode.course.logged_mps.max()
    # As fast as it went until then, but no faster than is fair on this road.
    until_then = np.minimum(np.arange(first_step + 1, braking_step + 1), step)
    speeds_mps = np.minimum(episode.trace[until_then, SPEED], logged_mps + _SPEEDING_MPS)
    needed_m = speeds_mps.sum() * STEP_S + braking_distance_m(speeds_mps[-1])
    return bool(needed_m < arc_lengths(episode.trace[first_step : step + 1, :2])[-1])


def _cause(episode: Drive, row: int, step: int, velocity_mps: FloatArray) -> Cause:
    before = episode.traffic[step - 1, row]
    was_on_it = touching(_ego_rectangles(episode.trace[step - 1 : step]), before).item()
    if was_on_it or not episode.present[step - 1, row]:
        return "appeared_on_the_ego"
    now = episode.trace[step]
    other = episode.traffic[step, row]
    recent = episode.trace[max(step - _RECENT_STEPS, 0) : step + 1]
    has_strayed = recent[:, SPEED].max() > MOVING_MPS and not _keeps_to_a_lane(episode, recent)
    if has_strayed and not _is_on_the_route(episode, step, other):
        return "ego_left_its_lane"
    if now[SPEED] <= MOVING_MPS:
        return "ego_was_standing"
    if strikes_from_behind(now, before, other):
        return "struck_from_behind"
    if episode.performance and episode.course.scenario.tracks.ids[row] == ACTOR_ID:
        return "ego_could_have_stopped"  # it is timed to the ego so that it can be
    speed_mps = math.hypot(*velocity_mps)
    course_rad = math.atan2(velocity_mps[1], velocity_mps[0])
    is_oncoming = speed_mps > _DRIVING_MPS and math.cos(course_rad - now[2]) < _ONCOMING
    is_driven = episode.course.scenario.tracks.kinds[row] in ("VEHICLE", "CYCLIST")
    if is_oncoming and is_driven and not _keeps_to_a_lane(episode, other[None]):
        return "oncoming_in_the_egos_lane"
    if _has_stood_there(episode, row, step) or _could_have_stopped(episode, row, step):
        return "ego_could_have_stopped"
    return "too_sudden_to_avoid"


def _collision(episode: Drive, row: int, step: int) -> Collision:
    tracks = episode.course.scenario.tracks
    (velocity_mps,) = _velocities_mps(episode, row, range(step, step + 1))
    own_mps = np.diff(episode.trace[step - 1 : step + 1, :2], axis=0)[0] / STEP_S
    cause = _cause(episode, row, step, velocity_mps)
    return Collision(
        step=step,
        track=tracks.ids[row],
        kind=tracks.kinds[row],
        ego_mps=round(float(episode.trace[step, SPEED]), 2),
        other_mps=round(math.hypot(*velocity_mps), 2),
        closing_mps=round(math.hypot(*(own_mps - velocity_mps)), 2),
        cause=cause,
        at_fault=cause in _EGOS_FAULT,
    )


def collisions(episode: Drive, after_step: int = 0) -> list[Collision]:
    """In order of time. A contact counts once, when it begins."""
    trace = episode.trace
    steps = np.flatnonzero(trace[:, CONTACT])
    steps = steps[steps > after_step]
    if not len(steps):
        return []
    now, before = (
        touching(_ego_rectangles(trace[each])[:, None], episode.traffic[each])
        & episode.present[each]
        for each in (steps, steps - 1)
    )
    before[steps == 1] = False  # a contact at the very start counts too
    return [
        _collision(episode, row, int(steps[at])) for at, row in np.argwhere(now & ~before).tolist()
    ]
