"""A script at play. What its actor or light does follows from where the ego has been, and from nothing else."""

import math
from dataclasses import replace

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.polylines import arc_lengths, poses_at
from scenegauge.scene.traffic import LANE_STATES, STEP_S, Scenario
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.futures import MAX_ACCELERATION_MPS2, MAX_BRAKING_MPS2
from scenegauge.suites.driving.loop.hazards.script import Actor, Script
from scenegauge.suites.driving.loop.pacing import bend_speeds
from scenegauge.suites.driving.loop.stepping import ALONG, END, SPEED, drive
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, braking_distance_m

ACTOR_ID = "hazard"
YELLOW_STEPS = 15
# A slow ego sets a hazard off from this far, so that one that waits well back is not kept waiting.
_LEAST_REACH_M = 15.0
_APPROACH_S = 3.0  # an actor makes for the edge of the ego's lane this long before its cue
_STANDING_GAP_M = 4.0
_HEADWAY_S = 1.8
_GAP_GAIN_PER_S = 0.8
_UNDER_WAY_SHARE = 0.7  # of its cruising speed
_BEND_MPS2 = 3.0  # by a smoothed curvature; at the sharpest point it then keeps within 5
_VEHICLE_MPS2 = 0.95 * MAX_ACCELERATION_MPS2, 0.95 * MAX_BRAKING_MPS2
_WALKER_MPS2 = 2.0, 2.5
_BRAKE_LIGHT_MPS2 = 1.5
_NEVER = 1e9

# The entries of the plan that the kernels are given.
(
    _STOP,
    _WARNING,
    _HOLD,
    _HOLDS_UNTIL,
    _WAITS_AT,
    _BLOCKS_AT,
    _ENDS_AT,
    _ROUTE_FROM,
    _CRUISE,
    _LENGTH,
    _ACCELERATION,
    _BRAKING,
) = range(12)
# The columns of a performance's state, which has one row to a step, and of an actor's path.
_AT, _ACTOR_SPEED, _SET_OFF = range(3)
_PATH_AT, _PATH_X, _PATH_Y, _PATH_HEADING, _PATH_LIMIT = range(5)


@kernel
def reach_m(speed_mps: float, warning_s: float) -> float:
    """The distance from which an ego at this speed sets a hazard off."""
    return max(_LEAST_REACH_M, speed_mps * warning_s + braking_distance_m(speed_mps))


@kernel
def headway_m(speed_mps: float, length_m: float) -> float:
    """From the ego's centre to that of an actor that drives ahead of it."""
    return (EGO_LENGTH_M + length_m) / 2 + _STANDING_GAP_M + _HEADWAY_S * speed_mps


@kernel
def _on_path(path: FloatArray, at_m: float, column: int) -> float:
    after = min(max(int(np.searchsorted(path[_PATH_AT], at_m)), 1), path.shape[1] - 1)
    span_m = max(path[_PATH_AT, after] - path[_PATH_AT, after - 1], 1e-9)
    share = (at_m - path[_PATH_AT, after - 1]) / span_m
    return float((1 - share) * path[column, after - 1] + share * path[column, after])


@kernel
def _wanted_mps(plan: FloatArray, state: FloatArray, ego: FloatArray, is_over: bool) -> float:
    """As far as the ego has a say in it."""
    if math.isnan(plan[_ROUTE_FROM]):
        to_cue_m = plan[_STOP] - ego[ALONG] - reach_m(ego[SPEED], plan[_WARNING])
        is_called = state[_AT] > 0 or to_cue_m < _APPROACH_S * ego[SPEED] or to_cue_m <= 0
        return float(plan[_CRUISE]) if is_called else 0.0
    ahead_m = plan[_ROUTE_FROM] + state[_AT] - ego[ALONG]
    if ahead_m < plan[_LENGTH] / 2 or plan[_CRUISE] == 0:
        return 0.0  # the ego has gone round it, or it is parked
    # Once under way it never waits for the ego, which may in turn be waiting for it.
    least_mps = _UNDER_WAY_SHARE * plan[_CRUISE] * (state[_AT] > 0 or state[_ACTOR_SPEED] > 0)
    if is_over:
        least_mps = plan[_CRUISE]
    lack_m = headway_m(ego[SPEED], plan[_LENGTH]) - ahead_m
    return float(max(least_mps, ego[SPEED] + _GAP_GAIN_PER_S * lack_m))


@kernel
def _act(
    plan: FloatArray, path: FloatArray, states: FloatArray, step: int, ego: FloatArray
) -> None:
    """Fill the state after `step`, given the ego's row of the trace at `step`."""
    now = states[step]
    after = states[step + 1]
    after[_SET_OFF] = now[_SET_OFF]
    if now[_SET_OFF] == _NEVER and plan[_STOP] - ego[ALONG] <= reach_m(ego[SPEED], plan[_WARNING]):
        after[_SET_OFF] = step
    if not path.shape[1]:
        return
    is_over = step >= max(after[_SET_OFF] + plan[_HOLD], plan[_HOLDS_UNTIL])
    goal_m = plan[_WAITS_AT]
    if after[_SET_OFF] < _NEVER:
        goal_m = plan[_BLOCKS_AT]
    if is_over:
        goal_m = plan[_ENDS_AT]
    room_m = max(min(goal_m, path[_PATH_AT, -1]) - now[_AT], 0.0)
    loss_mps = plan[_BRAKING] * STEP_S
    # The most from which it can still stop within that room, after this step's travel.
    stoppable_mps = math.sqrt(loss_mps**2 / 4 + 2 * plan[_BRAKING] * room_m) - loss_mps / 2
    wanted_mps = min(
        _wanted_mps(plan, now, ego, is_over),
        _on_path(path, now[_AT], _PATH_LIMIT),
        stoppable_mps,
        room_m / STEP_S,
        now[_ACTOR_SPEED] + plan[_ACCELERATION] * STEP_S,
    )
    after[_ACTOR_SPEED] = max(wanted_mps, now[_ACTOR_SPEED] - loss_mps, 0.0)
    after[_AT] = now[_AT] + after[_ACTOR_SPEED] * STEP_S


@kernel
def _drive_with_script(
    trace: FloatArray,
    first_step: int,
    steering: float,
    throttle: float,
    traffic: FloatArray,
    present: BoolArray,
    route: FloatArray,
    plan: FloatArray,
    path: FloatArray,
    states: FloatArray,
) -> int:
    """As `drive`. The actor is the last of the traffic, and moves before the ego at each step."""
    for taken in range(1, len(trace)):
        step = first_step + taken
        _act(plan, path, states, step - 1, trace[taken - 1])
        if path.shape[1]:
            for column in range(3):
                traffic[step, -1, column] = _on_path(path, states[step, _AT], _PATH_X + column)
        drive(trace[taken - 1 : taken + 1], step - 1, steering, throttle, traffic, present, route)
        if trace[taken, END]:
            return taken
    return len(trace) - 1


def _path_of(actor: Actor) -> FloatArray:
    """Rows of distance, x, y, heading and the greatest speed."""
    points = np.array(actor.path)
    along_m = arc_lengths(points)
    return np.stack([along_m, *poses_at(points, along_m).T, bend_speeds(points, _BEND_MPS2)])


def staged(groundwork: Course, script: Script) -> Course:
    """The course up to the script's deadline, with its actor standing where it starts."""
    scenario = groundwork.scenario
    tracks = scenario.tracks
    kept = [
        row
        for row, name in enumerate(tracks.ids)
        if row == scenario.ego or name not in script.left_out
    ]
    scenario = scenario.with_tracks(kept).during(slice(script.deadline_steps + 1))
    path = None
    if actor := script.actor:
        path = _path_of(actor)
        pose = path[_PATH_X : _PATH_HEADING + 1, 0]
        tracks = scenario.tracks.with_standing(
            ACTOR_ID, actor.kind, actor.category, pose, actor.size_m
        )
        adversary = None if script.is_harmless else ACTOR_ID
        scenario = replace(scenario, tracks=tracks, adversary=adversary)
    return groundwork.among(scenario, script, path)


class Performance:
    def __init__(self, script: Script, path: FloatArray | None, steps: int) -> None:
        self._script = script
        self._states = np.zeros((steps, 3))
        self._states[:, _SET_OFF] = _NEVER
        self._plan = np.zeros(_BRAKING + 1)
        self._plan[:_WAITS_AT] = (
            script.stop_m,
            script.warning_s,
            script.hold_steps,
            script.holds_until_step,
        )
        self._path: FloatArray = np.zeros((_PATH_LIMIT + 1, 0))
        actor = script.actor
        if actor is None or path is None:
            return
        self._path = path
        self._states[0, _ACTOR_SPEED] = min(actor.start_mps, self._path[_PATH_LIMIT, 0])
        self._plan[_WAITS_AT:] = (
            actor.waits_at_m,
            actor.blocks_at_m,
            math.inf if actor.ends_at_m is None else actor.ends_at_m,
            math.nan if actor.route_from_m is None else actor.route_from_m,
            actor.cruise_mps,
            actor.size_m[0],
            *(_VEHICLE_MPS2 if actor.kind == "VEHICLE" else _WALKER_MPS2),
        )

    def drive(
        self,
        trace: FloatArray,
        first_step: int,
        steering: float,
        throttle: float,
        traffic: FloatArray,
        present: BoolArray,
        route: FloatArray,
    ) -> int:
        return _drive_with_script(
            trace,
            first_step,
            steering,
            throttle,
            traffic,
            present,
            route,
            self._plan,
            self._path,
            self._states,
        )

    def set_off_step(self, step: int) -> int | None:
        """As known at `step`. A twin is set off too, to no effect."""
        set_off = self._states[step, _SET_OFF]
        return None if set_off == _NEVER else int(set_off)

    def _age_steps(self, step: int) -> int:
        """Negative for a twin, and for a hazard that has not been set off."""
        set_off = self.set_off_step(step)
        if set_off is None or self._script.is_harmless:
            return -1
        return step - set_off

    def lamp(self, step: int) -> str:
        """The colour of the script's lights."""
        age_steps = self._age_steps(step)
        is_over = age_steps > self._script.hold_steps and step > self._script.holds_until_step
        if age_steps <= 0 or is_over:
            return "green"
        return "yellow" if age_steps <= YELLOW_STEPS else "red"

    def is_in_the_way(self, step: int) -> bool:
        """From when the hazard can be told from its twin until it has cleared."""
        if self._age_steps(step) < self._script.entry_steps:
            return False
        if self._script.actor is None:
            return self.lamp(step) != "green"
        return bool(self._states[step, _AT] < self._script.actor.clears_at_m)

    def is_braking(self, step: int) -> bool:
        """Whether the actor has its brake lights on, as it has while it stands."""
        actor = self._script.actor
        if actor is None or actor.kind != "VEHICLE":
            return False
        before, now = self._states[[max(step - 1, 0), step], _ACTOR_SPEED]
        return bool(now < 0.05 or before - now > _BRAKE_LIGHT_MPS2 * STEP_S)

    def written_into(self, scenario: Scenario, traffic: FloatArray) -> Scenario:
        """A copy of the course's scenario becomes a log of what the actor and the lights did."""
        if self._script.actor:
            scenario.tracks.move(-1, 0, traffic[: scenario.steps, -1, :3])
        states = tuple(LANE_STATES[self.lamp(step)] for step in range(scenario.steps))
        return scenario.with_lights(self._script.lights, states)

    def is_red_light_run(self, trace: FloatArray) -> bool:
        """Anywhere across the road, so that going round the line's end is no way out."""
        line_m = self._script.stop_m + EGO_LENGTH_M / 2
        beyond = np.flatnonzero(trace[:, ALONG] >= line_m)
        return bool(self._script.lights and len(beyond) and self.lamp(int(beyond[0])) == "red")
