"""What the map forbids. Maps are imperfect and some breaches are legal, so whatever the logged ego did is allowed."""

import math

import numpy as np
import shapely

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.rectangles import seen_from
from scenegauge.render.street.signals import signals_of
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.road_map import HALF_LANE_M
from scenegauge.suites.driving.loop.stepping import SPEED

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
            (before[..., 0] < 0) & (after[..., 0] >= 0) & (np.abs(after[..., 1]) <= HALF_LANE_M)
        )
        crosses &= np.abs(after[..., 2]) < math.pi / 4
        return np.asarray((crosses & red[first_step : first_step + crosses.shape[-1]]).any(axis=-1))

    def run_by(self, poses: FloatArray, first_step: int = 0) -> BoolArray:
        """For paths (..., steps, 3): whether the centre crosses a stop line while every way on from it is red."""
        ran = np.zeros(poses.shape[:-2], bool)
        for line, red in self._lines:
            ran |= self._runs(line, red, poses, first_step)
        return ran


def runs_red_light(episode: Drive) -> bool:
    if episode.performance and episode.performance.is_red_light_run(episode.trace):
        return True
    return bool(RedLights(episode.course).run_by(episode.trace))


def leaves_road(course: Course, trace: FloatArray) -> bool | None:
    """Whether the ego's centre leaves the paved area; None without a map."""
    road = course.road_map.road
    if road is None:
        return None
    outside = trace[~shapely.contains_xy(road, trace[:, 0], trace[:, 1]), :2]
    route = shapely.LineString(course.route[:, :2])
    return bool((shapely.distance(shapely.points(outside), route) > _BESIDE_LOG_M).any())


def drives_wrong_way(course: Course, trace: FloatArray) -> bool | None:
    """Whether, for a whole second, the ego moves in an opposing lane and in no other; None without a map."""
    if not course.road_map.lanes:
        return None
    run = 0
    agreements = course.road_map.mapped_ways.agreements(trace, HALF_LANE_M)
    for speed_mps, agreement in zip(trace[:, SPEED].tolist(), agreements, strict=True):
        is_wrong = (
            speed_mps > _WRONG_WAY_MPS
            and agreement.size > 0
            and agreement.max() < 0.5
            and agreement.min() < -0.5
        )
        if is_wrong:
            run = run + 1
        else:
            run = 0
        if run >= _WRONG_WAY_STEPS:
            return True
    return False
