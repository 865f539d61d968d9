"""Three drivers that steer alike, and differ in what they know: the prompt, what is in view, or the script."""

import math

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.settings import Rules
from scenegauge.geometry.polylines import arc_lengths, poses_at
from scenegauge.geometry.rectangles import in_world, touching, with_size
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.observation import DriverCamera, Sighted
from scenegauge.suites.driving.loop.pacing import route_speeds
from scenegauge.suites.driving.loop.prompting import Bearings
from scenegauge.suites.driving.loop.road_map import HALF_LANE_M
from scenegauge.suites.driving.loop.steering import steer
from scenegauge.suites.driving.loop.stepping import ALONG, SPEED, project
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M, braking_distance_m

# None is the speed that a hazard's prompt names, or else the one at the start.
CRUISES_MPS = (None, 3.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 12.0, 15.0, 20.0)
_LEAST_PACE_MPS = 4.0
_NEW_POINT_M = 1.5
# Where a driver aims that is told only the destination's sector, in degrees to the left.
_SECTOR_AIMS = {"left-front": 12, "right-front": -12, "left-back": 45, "right-back": -45}
_AIM_M = 15.0
_SIDE_ROOM_M = 0.15
_KEPT_GAP_M = 1.5
_HALT_WITHIN_M = 2.5
_LOOK_AHEAD_S = 1.0


def _curve_to(state: FloatArray, ahead_m: float, left_m: float) -> FloatArray:
    """Rows of x, y and distance, from the ego along its heading to a point."""
    shares = np.linspace(0, 1, 6)
    points = in_world(state, max(ahead_m, 1.0) * shares, left_m * shares**2)
    return np.column_stack([points, arc_lengths(points)])


class BlindDriver:
    """It joins up the route points of its prompts, as they are rounded there, and holds one speed.

    Of the episode it uses only its own pose, which follows from its actions.
    """

    def __init__(
        self, course: Course, cruise_mps: float | None, frame: Rules = "corrected"
    ) -> None:
        own_mps = max(float(course.start[3]), _LEAST_PACE_MPS)
        if course.script:
            own_mps = course.script.pace_mps
        self._cruise_mps = cruise_mps or own_mps
        self._frame = frame
        self._line: FloatArray = np.zeros((0, 3))

    def _note_route(self, episode: Drive) -> float:
        """Add to the known route, and give the ego's distance along it."""
        now = episode.now
        bearings = Bearings.of(episode)
        if self._frame == "published":
            aim_rad = math.radians(_SECTOR_AIMS.get(bearings.sector(names_back=False), 0))
            self._line = _curve_to(now, _AIM_M * math.cos(aim_rad), _AIM_M * math.sin(aim_rad))
            return 0.0
        ahead_m, left_m = round(bearings.waypoint[0]), round(bearings.waypoint[1], 1)
        if not len(self._line):
            self._line = _curve_to(now, ahead_m, left_m)
        ((x, y),) = in_world(now, np.array([ahead_m]), np.array([left_m]))
        last = self._line[-1]
        if project(self._line, x, y)[0] > last[2] + _NEW_POINT_M:
            self._line = np.vstack([self._line, (x, y, last[2] + math.dist(last[:2], (x, y)))])
        return project(self._line, now[0], now[1])[0]

    def _stop_m(self, episode: Drive, along_m: float) -> float:
        return math.inf

    def choose(self, episode: Drive) -> int:
        along_m = self._note_route(episode)
        stop_m = self._stop_m(episode, along_m)
        speed_mps = self._cruise_mps if stop_m - along_m > _HALT_WITHIN_M else 0.0
        return steer(episode.now, along_m, self._line, np.full(len(self._line), speed_mps), stop_m)


class SeeingDriver(BlindDriver):
    """The same, but it keeps able to stop short of what is in view now. It is told no speed, past or future."""

    def __init__(
        self, course: Course, cruise_mps: float | None, frame: Rules, camera_view: DriverCamera
    ) -> None:
        super().__init__(course, cruise_mps, frame)
        self._camera_view = camera_view

    def _short_of_boxes_m(self, seen: Sighted, along_m: float, reach_m: float) -> float:
        # The route is taken to go straight on past its last known point.
        before, last = self._line[-2:]
        beyond = last + (last - before) * reach_m / (last[2] - before[2])
        line = np.vstack([self._line, beyond])[:, :2]
        places_m = along_m + np.arange(0.5, reach_m, 0.5)
        ego = with_size(poses_at(line, places_m), EGO_LENGTH_M, EGO_WIDTH_M + 2 * _SIDE_ROOM_M)
        blocked_m = places_m[touching(ego[:, None], seen.boxes).any(axis=1)]
        return float(blocked_m.min(initial=math.inf)) - _KEPT_GAP_M

    def _short_of_lights_m(self, seen: Sighted, state: FloatArray, earliest_m: float) -> float:
        stops_m = [math.inf]
        for x, y, heading in seen.stop_lines.tolist():
            line_m, offset_m = project(self._line, x, y)
            is_own = abs(offset_m) < HALF_LANE_M and math.cos(heading - state[2]) > 0.7
            if is_own and line_m > earliest_m:
                stops_m.append(line_m - EGO_LENGTH_M / 2)
        return min(stops_m)

    def _stop_m(self, episode: Drive, along_m: float) -> float:
        seen = self._camera_view.sighted(episode)
        speed_mps = episode.now[SPEED]
        braking_m = braking_distance_m(speed_mps)
        reach_m = braking_m + _LOOK_AHEAD_S * speed_mps + _KEPT_GAP_M + _HALT_WITHIN_M
        return min(
            self._short_of_boxes_m(seen, along_m, reach_m),
            self._short_of_lights_m(seen, episode.now, along_m + braking_m),
        )


class HazardExpert:
    """It knows the whole route, and brakes while the hazard is in its way.

    It is not told of a hazard before that shows, nor when it will clear, so every action that it takes
    can be learned from the picture.
    """

    def __init__(self, course: Course, pace_mps: float) -> None:
        self._route = course.route
        self._speeds_mps = route_speeds(course.route[:, :2], pace_mps)

    def choose(self, episode: Drive) -> int:
        now = episode.now
        stop_m = episode.must_stop_m
        speeds_mps = self._speeds_mps * (stop_m == math.inf)
        return steer(now, now[ALONG], self._route, speeds_mps, stop_m)
