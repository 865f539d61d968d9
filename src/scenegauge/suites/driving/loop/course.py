"""A scenario made ready to drive: where the ego starts, its route and the logged traffic."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.errors import InputError
from scenegauge.geometry.polylines import arc_lengths
from scenegauge.scene.traffic import STEP_S, Scenario
from scenegauge.suites.driving.loop.hazards.script import Script
from scenegauge.suites.driving.loop.road_map import RoadMap

SHORT_ROUTE_M = 2.0
_THINNING_M = 1.0


def while_ego_is_logged(scenario: Scenario) -> Scenario:
    """The scenario from the ego's first valid step to its last."""
    steps = np.flatnonzero(scenario.tracks.valid[scenario.ego])
    if len(steps) < 2:
        raise InputError(
            scenario.id, "the ego is valid at fewer than two steps, so there is nothing to drive"
        )
    if not math.isclose(
        period_s := float(np.median(np.diff(scenario.times_s))), STEP_S, rel_tol=0.1
    ):
        raise InputError(
            scenario.id, f"has a step every {period_s:g} s, but the closed loop needs {STEP_S} s"
        )
    return scenario.during(slice(steps[0], steps[-1] + 1))


def _thinned(path: FloatArray) -> FloatArray:
    kept = [path[0]]
    for point in path[1:-1]:
        if math.dist(point, kept[-1]) > _THINNING_M:
            kept.append(point)
    return np.array([*kept, path[-1]])


def _others(scenario: Scenario) -> tuple[FloatArray, BoolArray]:
    present = scenario.tracks.valid.T.copy()
    present[:, scenario.ego] = False
    return np.ascontiguousarray(scenario.tracks.rectangles().swapaxes(0, 1)), present


@dataclass(frozen=True, slots=True)
class Course:
    scenario: Scenario
    start: FloatArray  # x, y, heading, speed
    logged: FloatArray  # (T, 3) the ego's x, y and heading, with gaps in its log bridged
    route: FloatArray  # (K, 3) x, y and distance along it
    traffic: FloatArray  # (T, N, 5) footprints
    present: BoolArray  # (T, N); never the ego
    road_map: RoadMap
    script: Script | None = None  # of a hazard or its twin
    actor_path: FloatArray | None = None  # of that script's actor, as `acting` follows it

    @classmethod
    def of(cls, scenario: Scenario) -> "Course":
        scenario = while_ego_is_logged(scenario)
        tracks = scenario.tracks
        ego = scenario.ego
        known = np.flatnonzero(tracks.valid[ego])
        columns = *tracks.xy_m[ego, known].T, np.unwrap(tracks.heading_rad[ego, known])
        logged = np.column_stack(
            [np.interp(np.arange(scenario.steps), known, column) for column in columns]
        )
        points = _thinned(logged[:, :2])
        start = np.array([*logged[0], math.hypot(*tracks.velocity_mps[ego, 0])])
        route = np.column_stack([points, arc_lengths(points)])
        return cls(scenario, start, logged, route, *_others(scenario), RoadMap(scenario, points))

    def among(self, scenario: Scenario, script: Script, actor_path: FloatArray | None) -> "Course":
        """The same route and map with other traffic, which may end sooner."""
        traffic, present = _others(scenario)
        return replace(
            self,
            scenario=scenario,
            logged=self.logged[: scenario.steps],
            traffic=traffic,
            present=present,
            script=script,
            actor_path=actor_path,
        )

    def state_of(self, row: int, step: int) -> FloatArray:
        """X, y, heading and speed. What moves goes as its last two positions point, however its box is turned."""
        x, y, heading = self.traffic[step, row, :3]
        dx, dy = self.traffic[step, row, :2] - self.traffic[step - 1, row, :2]
        speed = math.hypot(dx, dy) / STEP_S
        return np.array([x, y, math.atan2(dy, dx) if speed > 1 else heading, speed])

    @property
    def steps(self) -> int:
        return len(self.logged)

    @property
    def logged_mps(self) -> FloatArray:
        """(T - 1,) the logged ego's speed from each step to the next."""
        return np.asarray(np.hypot(*np.diff(self.logged[:, :2], axis=0).T) / STEP_S)

    @property
    def route_m(self) -> float:
        return float(self.route[-1, 2])
