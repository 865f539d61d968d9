"""A log made ready for hazards: a long route that is clear at any pace, with green lights along it."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.polylines import arc_lengths, poses_at, resampled
from scenegauge.geometry.rectangles import corners_of, seen_from
from scenegauge.render.street.signals import signals_of
from scenegauge.scene.traffic import LANE_STATES, STEP_S, MapFeature, Scenario, TrafficLight
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.futures import LaneGraph, along_line, steady_pace
from scenegauge.suites.driving.loop.hazards.acting import ACTOR_ID
from scenegauge.suites.driving.loop.hazards.onward import lane_ahead, prolonged
from scenegauge.suites.driving.loop.pacing import curvatures_per_m, route_speeds
from scenegauge.suites.driving.loop.road_map import HALF_LANE_M
from scenegauge.suites.driving.loop.stepping import project
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

LONGEST_STEPS = 500
_PACES_MPS = 7.0, 12.0
# The longer the route, the less likely that a stop at a fixed time meets the hazard by luck.
_ROUTE_S = 18.0
_LEAST_ROUTE_M = 60.0
_RUN_OUT_M = 30.0  # past the destination, for a vehicle that drives ahead
_JOINING_MPS = 4.0
_KINK_PER_M = 0.35  # as where the logged ego backed up
_CLEAR_HALF_WIDTH_M = EGO_WIDTH_M / 2 + 0.55
_ALWAYS_GREEN = (LANE_STATES["green"],) * (LONGEST_STEPS + 1)
_LIGHT_SPAN_M = 45.0, 20.0  # from the start and from the end
_BEFORE_CROSSING_M = 2.5
_BEFORE_JUNCTION_M = 8.0
_ABREAST_M = 8.0, 14.0  # lights this far along and across from the ego's are those of its road
_MOST_ALIKE = 0.75  # the cosine of the least angle at which a lane crosses the route
_ADDED_LANE = "hazard_light"


@dataclass(frozen=True, slots=True)
class StopLine:
    along_m: float
    lanes: list[str]  # whose lights show there


@dataclass(frozen=True, slots=True)
class LaneCrossing:
    along_m: float  # on the route
    line: FloatArray  # (K, 2) the other way
    at_m: float  # on that


@dataclass(frozen=True, slots=True)
class Groundwork:
    course: Course  # of LONGEST_STEPS; its logged ego drives the route at the pace
    line: FloatArray  # (K, 2) the route and the run-out beyond it
    pace_mps: float
    stop_lines: list[StopLine]
    crossings: list[LaneCrossing]


def tracks_touching(scenario: Scenario, area: BaseGeometry) -> BoolArray:
    """(N,) the others that are ever in an area."""
    tracks = scenario.tracks
    rectangles = tracks.rectangles()
    has_moved = np.diff(rectangles, axis=1, prepend=np.inf).any(axis=2)
    rows, steps = np.nonzero(tracks.valid & has_moved)
    found = rectangles[rows, steps]
    reach_m = np.hypot(found[:, 3], found[:, 4]).max(initial=0) / 2
    is_near = shapely.contains_xy(area.buffer(reach_m + 0.1), found[:, 0], found[:, 1])
    shapely.prepare(area)
    is_in = shapely.intersects(area, shapely.polygons(corners_of(found[is_near])))
    touching = np.zeros(len(tracks), bool)
    touching[rows[is_near][is_in]] = True
    touching[scenario.ego] = False
    return touching


def _line(course: Course, graph: LaneGraph, wanted_m: float) -> FloatArray:
    """The logged path, and on from its end along the lanes, as far as a car can follow it."""
    line = course.route[:, :2]
    lacking_m = wanted_m - course.route_m
    state = np.array([*course.logged[-1], _JOINING_MPS])
    lane = lane_ahead(graph, state, lacking_m) if lacking_m > 0 else None
    if lane is not None:
        steps = math.ceil(1.2 * lacking_m / _JOINING_MPS / STEP_S)
        (poses,) = along_line(lane, state, np.array([steady_pace(_JOINING_MPS)]), steps)
        line = np.vstack([line, poses[:, :2]])
    line = resampled(line, 1.0)
    is_past_a_kink = np.logical_or.accumulate(curvatures_per_m(line) > _KINK_PER_M)
    return line[(arc_lengths(line) <= wanted_m) & ~is_past_a_kink]


def _with_ego_at_pace(scenario: Scenario, route: FloatArray, pace_mps: float) -> Scenario:
    along_m = arc_lengths(route)
    speeds_mps = route_speeds(route, pace_mps)
    times_s = np.concatenate([[0], np.cumsum(np.diff(along_m) / speeds_mps[1:])])
    poses = poses_at(route, np.interp(scenario.times_s, times_s, along_m))
    scenario.tracks.move(scenario.ego, 0, poses)
    return scenario


def _cleared(scenario: Scenario, line: FloatArray) -> Scenario:
    """Logged traffic does not know where the ego is, so whatever comes onto its route is left out."""
    start = poses_at(line, np.zeros(1))[0]
    behind = start[:2] - EGO_LENGTH_M / 2 * np.array([math.cos(start[2]), math.sin(start[2])])
    corridor = shapely.LineString([behind, *line]).buffer(_CLEAR_HALF_WIDTH_M)
    is_left_out = tracks_touching(scenario, corridor)
    # A log that was exported from a hazard still has its actor.
    is_left_out |= np.array(scenario.tracks.ids) == ACTOR_ID
    return scenario.with_tracks(np.flatnonzero(~is_left_out).tolist())


def _crossings(course: Course, graph: LaneGraph) -> list[LaneCrossing]:
    route = shapely.LineString(course.route[:, :2])
    found = []
    for lane, through in graph.through_lines():
        for point in shapely.get_parts(route.intersection(shapely.LineString(lane))):
            if not isinstance(point, shapely.Point):
                continue
            line = resampled(through, 0.5)
            along_m = route.project(point)
            at_m = shapely.LineString(line).project(point)
            (own,) = poses_at(course.route[:, :2], np.array([along_m]))
            (other,) = poses_at(line, np.array([at_m]))
            if abs(math.cos(other[2] - own[2])) < _MOST_ALIKE:
                found.append(LaneCrossing(along_m, line, at_m))
    return sorted(found, key=lambda each: each.along_m)


def _stop_lines(course: Course) -> list[StopLine]:
    signals = signals_of(course.scenario)
    found = []
    for signal in signals:
        along_m, offset_m = project(course.route, signal.line[0], signal.line[1])
        (own,) = poses_at(course.route[:, :2], np.array([along_m]))
        is_met = 0 <= along_m <= course.route_m and abs(offset_m) <= 2 * HALF_LANE_M
        if is_met and math.cos(signal.line[2] - own[2]) > 0.7:
            lanes = [
                light.lane
                for other in signals
                if np.all(np.abs(seen_from(signal.line, other.line)) < (*_ABREAST_M, 0.6))
                for light in other.lights
            ]
            found.append(StopLine(along_m, lanes))
    return found


def _place_for_a_light(
    course: Course, crossings: list[LaneCrossing], rng: Generator
) -> float | None:
    """Before a crosswalk or a junction, and not within one."""
    route = shapely.LineString(course.route[:, :2])
    places_m = [each.along_m - _BEFORE_JUNCTION_M for each in crossings]
    for feature in course.road_map.features:
        if feature.type == "CROSSWALK" and feature.polygon is not None and len(feature.polygon) > 2:
            on_it = shapely.get_coordinates(route & shapely.Polygon(feature.polygon).buffer(0))
            if len(on_it):
                first_m = shapely.line_locate_point(route, shapely.points(on_it)).min()
                places_m.append(float(first_m) - _BEFORE_CROSSING_M)
    firsts_m = [
        place_m
        for place_m in sorted(places_m)
        if _LIGHT_SPAN_M[0] < place_m < course.route_m - _LIGHT_SPAN_M[1]
        and not any(0 < place_m - other_m < 25 for other_m in places_m)
    ]
    return firsts_m[rng.integers(len(firsts_m))] if firsts_m else None


def _with_a_light(course: Course, along_m: float) -> Scenario:
    scenario = course.scenario
    lane = poses_at(course.route[:, :2], along_m + np.arange(0.0, 15))[:, :2]
    light = TrafficLight(_ADDED_LANE, lane[0], _ALWAYS_GREEN)
    feature = MapFeature(_ADDED_LANE, "LANE_SURFACE_STREET", lane)
    return replace(
        scenario, features=(*scenario.features, feature), lights=(*scenario.lights, light)
    )


def lay_groundwork(logged: Course, rng: Generator) -> Groundwork | None:
    """None where the log and the lanes beyond it give too short a route."""
    pace_mps = float(np.clip(np.percentile(logged.logged_mps, 90), *_PACES_MPS).round())
    graph = LaneGraph(logged.road_map.joined_lanes, None)
    line = _line(logged, graph, pace_mps * _ROUTE_S + _RUN_OUT_M)
    along_m = arc_lengths(line)
    if along_m[-1] < _LEAST_ROUTE_M + _RUN_OUT_M:
        return None
    route = line[along_m <= along_m[-1] - _RUN_OUT_M]
    scenario = _with_ego_at_pace(prolonged(logged, graph, LONGEST_STEPS + 1), route, pace_mps)
    course = Course.of(replace(_cleared(scenario, line), adversary=None))
    crossings = _crossings(course, graph)
    if not course.scenario.lights:
        place_m = _place_for_a_light(course, crossings, rng)
        if place_m is not None:
            course = Course.of(_with_a_light(course, place_m))
    stop_lines = _stop_lines(course)
    lanes = {lane for each in stop_lines for lane in each.lanes}
    course = replace(course, scenario=course.scenario.with_lights(lanes, _ALWAYS_GREEN))
    return Groundwork(course, line, pace_mps, stop_lines, crossings)
