"""Traffic past the log's end, for an episode that lasts longer than its log."""

import math
from dataclasses import replace

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths
from scenegauge.geometry.rectangles import seen_from, touching
from scenegauge.scene.traffic import STEP_S, Scenario, Tracks
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.futures import LaneGraph, along_line, steady_pace

_MOVING_MPS = 0.5
_IN_LANE_M = 2.0
_SHORT_OF_M = 3.0
_TRIES = 3


def lane_ahead(graph: LaneGraph, state: FloatArray, wanted_m: float) -> FloatArray | None:
    """From x, y, heading and speed, the straightest of the ways on that are long enough, or else the longest."""
    # As if moving, so that no lane across its way is offered.
    moving = np.array([*state[:3], max(state[3], 1.0)])
    lines = [line for line, apart_m in graph.routes(moving) if apart_m < _IN_LANE_M]

    def merit(line: FloatArray) -> tuple[float, float]:
        along_m = arc_lengths(line)
        sideways_m = np.abs(seen_from(state, line[along_m <= wanted_m])[:, 1]).mean()
        return min(along_m[-1], wanted_m), -sideways_m

    return max(lines, key=merit, default=None)


def _first_touch(tracks: Tracks, row: int, last_step: int, poses: FloatArray) -> int | None:
    """Which of the poses after `last_step` first touches a track that was apart from it then."""
    rectangles = tracks.rectangles(slice(last_step, None))
    own = rectangles[row].copy()
    own[1:, :3] = poses
    own[1:, 3:] = own[0, 3:]
    touches = touching(own, rectangles) & tracks.valid[:, last_step:]
    steps = np.flatnonzero(touches[~touches[:, 0]].any(axis=0))
    return int(steps[0]) - 1 if len(steps) else None


def _going_on(
    tracks: Tracks, row: int, last_step: int, state: FloatArray, graph: LaneGraph
) -> FloatArray:
    """At its last speed, and stopping short of whoever is in its way. It ends where it cannot."""
    steps = tracks.valid.shape[1] - 1 - last_step
    travel_m = state[3] * STEP_S * np.arange(1, steps + 1)
    way = np.array([math.cos(state[2]), math.sin(state[2])])
    straight = np.column_stack([state[:2] + travel_m[:, None] * way, np.full(steps, state[2])])
    if tracks.kinds[row] == "PEDESTRIAN":
        touch = _first_touch(tracks, row, last_step, straight)
        if touch is not None:
            straight[touch:] = straight[max(touch - 5, 0)]
        return straight
    line = lane_ahead(graph, state, travel_m[-1])
    if line is None:
        line = np.vstack([state[:2], straight[:, :2]])
    for _ in range(_TRIES):
        (poses,) = along_line(line, state, np.array([steady_pace(state[3])]), steps)
        touch = _first_touch(tracks, row, last_step, poses)
        if touch is None:
            break
        free_m = arc_lengths(poses[: touch + 1, :2])[-1] - _SHORT_OF_M
        line = line[: max(int(np.searchsorted(arc_lengths(line), free_m)), 2)]
    return np.asarray(poses[:touch])


def prolonged(course: Course, graph: LaneGraph, steps: int) -> Scenario:
    """The scenario with that many steps. What stands at its end stays, and lights keep their last colour."""
    scenario = course.scenario
    if steps <= scenario.steps:
        return scenario.during(slice(steps))
    last = scenario.steps - 1
    held = [min(step, last) for step in range(steps)]
    tracks = scenario.tracks.at_steps(held)
    lasting = np.flatnonzero(course.present[last] & course.present[last - 1]).tolist()
    states = {row: course.state_of(row, last) for row in lasting}
    movers = [row for row, state in states.items() if state[3] > _MOVING_MPS]
    tracks.velocity_mps[:, last + 1 :] = 0
    tracks.valid[[scenario.ego, *movers], last + 1 :] = False
    for row in movers:
        tracks.move(row, last + 1, _going_on(tracks, row, last, states[row], graph))
    tracks.clear_invalid()
    lights = tuple(
        replace(light, states=tuple(light.states[step] for step in held))
        for light in scenario.lights
    )
    return replace(scenario, times_s=np.arange(steps) * STEP_S, tracks=tracks, lights=lights)
