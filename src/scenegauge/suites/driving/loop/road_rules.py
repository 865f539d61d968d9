"""What the map forbids. Maps are imperfect and some breaches are legal, so whatever the logged ego did is allowed."""

import math

import numpy as np
import shapely
from scipy.spatial import KDTree

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.polylines import arc_lengths, directions, resampled
from scenegauge.geometry.rectangles import seen_from
from scenegauge.render.street.signals import signals_of
from scenegauge.scene.road_area import features_near_ego, road_area
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.stepping import HEADING, SPEED

_HALF_LANE_M = 1.8
_BESIDE_LOG_M = 1.5
_WRONG_WAY_STEPS = 10
_WRONG_WAY_MPS = 1.0
_RED = ("LANE_STATE_STOP", "LANE_STATE_ARROW_STOP")


class RedLights:
    def __init__(self, course: Course) -> None:
        self._lines = [
            (
                signal.line,
                np.asarray(np.isin([light.states for light in signal.lights], _RED).all(axis=0)),
            )
            for signal in signals_of(course.scenario)
        ]
        self._lines = [
            (line, red)
            for line, red in self._lines
            if red.any() and not self._runs(line, red, course.logged, 0)
        ]

    @staticmethod
    def _runs(line: FloatArray, red: BoolArray, poses: FloatArray, first_step: int) -> BoolArray:
        local = seen_from(line, poses[..., :3])
        before = local[..., :-1, :]
        after = local[..., 1:, :]
        crosses = (
            (before[..., 0] < 0) & (after[..., 0] >= 0) & (np.abs(after[..., 1]) <= _HALF_LANE_M)
        )
        crosses &= np.abs(after[..., 2]) < math.pi / 4
        return np.asarray((crosses & red[first_step : first_step + crosses.shape[-1]]).any(axis=-1))

    def run_by(self, poses: FloatArray, first_step: int = 0) -> BoolArray:
        """For paths (..., steps, 3): whether the centre crosses a stop line while every way on from it is red."""
        ran = np.zeros(poses.shape[:-2], bool)
        for line, red in self._lines:
            ran |= self._runs(line, red, poses, first_step)
        return ran


def leaves_road(course: Course, trace: FloatArray) -> bool | None:
    """Whether the ego's centre leaves the paved area; None without a map."""
    road = road_area(features_near_ego(course.scenario))
    if road is None:
        return None
    outside = trace[~shapely.contains_xy(road, trace[:, 0], trace[:, 1]), :2]
    return bool(
        (
            shapely.distance(shapely.points(outside), shapely.LineString(course.route[:, :2]))
            > _BESIDE_LOG_M
        ).any()
    )


def drives_wrong_way(course: Course, trace: FloatArray) -> bool | None:
    """Whether, for a whole second, the ego moves in an opposing lane and in no other; None without a map."""
    lanes = [
        lane.polyline
        for lane in features_near_ego(course.scenario)
        if lane.is_lane and lane.polyline is not None
    ]
    if not lanes:
        return None
    lines = [
        resampled(line, max(0.5, arc_lengths(line)[-1] / 5000))
        for line in (*lanes, course.route[:, :2])
    ]
    ways = np.concatenate([directions(line) for line in lines])
    run = 0
    for row, near in zip(
        trace,
        KDTree(np.concatenate(lines)).query_ball_point(trace[:, :2], _HALF_LANE_M),
        strict=True,
    ):
        agreement = ways[near] @ (math.cos(row[HEADING]), math.sin(row[HEADING]))
        is_wrong = (
            row[SPEED] > _WRONG_WAY_MPS
            and agreement.size > 0
            and agreement.min() < -0.5
            and agreement.max() < 0.5
        )
        if is_wrong:
            run = run + 1
        else:
            run = 0
        if run >= _WRONG_WAY_STEPS:
            return True
    return False
