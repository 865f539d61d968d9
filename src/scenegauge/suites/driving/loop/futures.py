"""Plausible futures of a vehicle: routes through the lane graph, driven at many paces within physical limits."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.polylines import arc_lengths, directions, offset_left, points_at, resampled
from scenegauge.scene.traffic import STEP_S, MapFeature
from scenegauge.suites.driving.loop.pacing import bend_speeds

MAX_ACCELERATION_MPS2 = 3.0
MAX_BRAKING_MPS2 = 6.0
MAX_CURVATURE_PER_M = 0.2
MAX_LATERAL_MPS2 = 5.0
_ROUTE_M = 160.0
_MAX_ROUTES = 24
_MAX_ROUTES_PER_LANE = 8
_JOIN_M = 8.0  # a vehicle may make for any lane this near that runs its way
_PULL_OUT_M = 14.0  # one that stands may also turn into a lane that runs across it
# Out of its lane, as when overtaking or distracted.
_DRIFT_M = 2.4
_DRIFT_COST_M = 7.0
_DRIFTING_ROUTES = 3
_TARGET_SPEEDS_MPS = (0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 15.0, 18.0)
_DELAYS_S = (0.0, 1.0, 2.0, 3.5, 5.0, 7.0, 9.0, 12.0)
_VIGOURS = (0.45, 0.98)  # shares of the limits of acceleration and braking


@dataclass(frozen=True, slots=True)
class TrackFutures:
    poses: FloatArray  # (F, steps, 3) x, y and heading at the steps after the start
    log_scores: FloatArray  # (F,) higher is likelier


class LaneGraph:
    def __init__(self, lanes: list[MapFeature], road: BaseGeometry | None) -> None:
        self._road = road
        lanes = [lane for lane in lanes if lane.type != "LANE_BIKE_LANE"]
        self._exits = {lane.id: lane.exits for lane in lanes}
        self._lines = {
            lane.id: resampled(lane.polyline, max(1.0, arc_lengths(lane.polyline)[-1] / 5000))
            for lane in lanes
            if lane.polyline is not None
        }
        self._places = [(name, n) for name, line in self._lines.items() for n in range(len(line))]
        self._ways = np.concatenate([np.zeros((0, 2)), *map(directions, self._lines.values())])
        self._tree = KDTree(np.concatenate([np.zeros((0, 2)), *self._lines.values()]))

    def _onward(self, names: tuple[str, ...], line: FloatArray) -> Iterator[FloatArray]:
        exits = [
            name for name in self._exits[names[-1]] if name in self._lines and name not in names
        ]
        if not exits or len(names) > 30 or arc_lengths(line)[-1] > _ROUTE_M:
            yield line
            return
        # Taking one from each branch in turn gives every turning at the first junction a route.
        branches = [
            self._onward((*names, name), np.vstack([line, self._lines[name]])) for name in exits
        ]
        yield from (
            route
            for group in itertools.zip_longest(*branches)
            for route in group
            if route is not None
        )

    def through_lines(self) -> Iterator[tuple[FloatArray, FloatArray]]:
        """Each lane, and the same with a lane that leads into it and a way on from it."""
        before = {name: entry for entry, exits in self._exits.items() for name in exits}
        for name, line in self._lines.items():
            lead_in = self._lines.get(before.get(name, ""), line[:0])
            yield line, next(self._onward((name,), np.vstack([lead_in, line])))

    def keeps_to_road(self, poses: FloatArray) -> BoolArray:
        """Whether each of (F, steps, 3) paths stays on the road once it has reached it."""
        if self._road is None:
            return np.ones(len(poses), bool)
        on_road = shapely.contains_xy(self._road, poses[..., 0], poses[..., 1])
        return np.asarray((on_road == np.logical_or.accumulate(on_road, axis=1)).all(axis=1))

    def routes(self, pose: FloatArray) -> list[tuple[FloatArray, float]]:
        """Lines to follow from a state, each with the distance to its lane."""
        if pose[3] < 1:
            reach_m = _PULL_OUT_M
            agreement = -0.2
        else:
            reach_m = _JOIN_M
            agreement = 0.3
        near = np.array(self._tree.query_ball_point(pose[:2], reach_m, return_sorted=True), int)
        near = near[self._ways[near] @ (math.cos(pose[2]), math.sin(pose[2])) > agreement]
        distances = np.hypot(*(self._tree.data[near] - pose[:2]).T)
        starts: dict[str, tuple[int, float]] = {}
        for index in np.argsort(distances, kind="stable"):
            name, point = self._places[near[index]]
            if point < len(self._lines[name]) - 1 and not any(
                name in self._exits[other] for other in starts
            ):
                starts.setdefault(name, (point, float(distances[index])))
        return [
            (line, distance_m)
            for name, (point, distance_m) in starts.items()
            for line in itertools.islice(
                self._onward((name,), self._lines[name][point:]), _MAX_ROUTES_PER_LANE
            )
        ][:_MAX_ROUTES]


@kernel
def _follow(
    line: FloatArray, limits: FloatArray, start: FloatArray, paces: FloatArray, poses: FloatArray
) -> None:
    """Pure pursuit of a line of points a metre apart. A pace is a delay, a target speed and a vigour."""
    for future in range(len(paces)):
        x, y, heading, speed, at = start[0], start[1], start[2], start[3], 0
        for step in range(poses.shape[1]):
            while at + 1 < len(line) and math.hypot(
                line[at + 1, 0] - x, line[at + 1, 1] - y
            ) <= math.hypot(line[at, 0] - x, line[at, 1] - y):
                at += 1
            wanted = min(
                paces[future, 1] if step * STEP_S >= paces[future, 0] else start[3], limits[at]
            )
            vigour = paces[future, 2] if speed <= limits[at] else 0.98
            change = min(
                max(wanted - speed, -vigour * MAX_BRAKING_MPS2 * STEP_S),
                vigour * MAX_ACCELERATION_MPS2 * STEP_S,
            )
            aim = min(at + int(4 + 0.7 * speed), len(line) - 1)
            dx, dy = line[aim, 0] - x, line[aim, 1] - y
            curvature = (
                2 * (dy * math.cos(heading) - dx * math.sin(heading)) / max(dx * dx + dy * dy, 4.0)
            )
            most = 0.98 * min(
                MAX_CURVATURE_PER_M, MAX_LATERAL_MPS2 / max(speed + abs(change), 0.1) ** 2
            )
            speed += change
            turn = min(max(curvature, -most), most) * speed * STEP_S
            x += speed * STEP_S * math.cos(heading + turn / 2)
            y += speed * STEP_S * math.sin(heading + turn / 2)
            heading += turn
            poses[future, step, 0], poses[future, step, 1], poses[future, step, 2] = x, y, heading


def along_line(line: FloatArray, start: FloatArray, paces: FloatArray, steps: int) -> FloatArray:
    """(paces, steps, 3) poses of a vehicle that follows a line from a state, and stops before its end."""
    line = points_at(line, np.arange(0, min(max(arc_lengths(line)[-1], 2), 2000), 1.0))
    poses = np.empty((len(paces), steps, 3))
    _follow(line, bend_speeds(line, 0.8 * MAX_LATERAL_MPS2, stops=True), start, paces, poses)
    return poses


def steady_pace(speed_mps: float) -> tuple[float, float, float]:
    return 0.0, speed_mps, _VIGOURS[0]


def propose(
    graph: LaneGraph, start: FloatArray, logged_path: FloatArray, steps: int
) -> TrackFutures:
    """Futures from a state (x, y, heading, speed). The path that the vehicle really took is one of the routes."""
    routes = graph.routes(start)
    if len(logged_path) > 1 and math.dist(logged_path[0], logged_path[-1]) > 5:
        routes.append((logged_path, 0.0))
    if not routes:
        return TrackFutures(np.zeros((0, steps, 3)), np.zeros(0))
    for line, distance_m in routes[:_DRIFTING_ROUTES]:
        routes += [
            (offset_left(resampled(line, 2.0), side * _DRIFT_M), distance_m + _DRIFT_COST_M)
            for side in (1, -1)
        ]
    delays = [delay for delay in _DELAYS_S if delay < steps * STEP_S]
    paces = np.array(
        [steady_pace(start[3]), *itertools.product(delays, _TARGET_SPEEDS_MPS, _VIGOURS)]
    )
    poses = np.array([along_line(route, start, paces, steps) for route, _ in routes])
    # Staying in lane at a steady speed is likeliest.
    pace_costs = np.abs(paces[:, 1] - start[3]) / 4 * (0.5 + paces[:, 2])
    costs = np.array([distance_m / 2.5 for _, distance_m in routes])[:, None] + pace_costs
    return TrackFutures(poses.reshape(-1, steps, 3), -costs.ravel())
