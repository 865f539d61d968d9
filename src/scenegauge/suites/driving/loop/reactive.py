"""Traffic that brakes for the ego. A vehicle keeps to its logged path; the Intelligent Driver Model sets its pace."""

import math

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.rectangles import separation, wrapped
from scenegauge.scene.traffic import STEP_S
from scenegauge.suites.driving.loop.course import Course
from scenegauge.suites.driving.vehicle import EGO_LENGTH_M, EGO_WIDTH_M

_ACCELERATION_MPS2 = 2.0
_COMFORT_MPS2 = 3.0
_HARDEST_MPS2 = 8.0
_STANDING_GAP_M = 1.5
_HEADWAY_S = 1.0
_LOOK_AHEAD_M = 50.0


@kernel
def _leader(
    log: FloatArray, logged: BoolArray, track: int, start: int, now: FloatArray, minded: BoolArray
) -> tuple[float, int]:
    """The free distance along a track's logged path, and which of the `minded` footprints ends it (-1 for none)."""
    gap_m, tested_m = 0.0, -1.0
    for step in range(start + 1, len(log)):
        if not logged[step, track] or gap_m > _LOOK_AHEAD_M:
            break
        own = log[step, track]
        if gap_m - tested_m >= 0.25:
            tested_m = gap_m
            for other in range(len(now)):
                if (
                    minded[other]
                    and other != track
                    and abs(now[other, 0] - own[0]) + abs(now[other, 1] - own[1]) < 25
                ):
                    dx, dy = now[other, 0] - now[track, 0], now[other, 1] - now[track, 1]
                    if (
                        dx * math.cos(now[track, 2]) + dy * math.sin(now[track, 2]) > 0
                        and separation(own, now[other]) <= 0.1
                    ):
                        return gap_m, other
        gap_m += math.hypot(own[0] - log[step - 1, track, 0], own[1] - log[step - 1, track, 1])
    return math.inf, -1


@kernel
def _react(
    log: FloatArray,
    logged: BoolArray,
    reacts: BoolArray,
    now: FloatArray,
    shown: BoolArray,
    disturbed: BoolArray,
    speeds: FloatArray,
    clocks: FloatArray,
) -> None:
    """Move each track's clock, its place in its own log, on by at most one step."""
    earlier_speeds = speeds.copy()
    for n in range(len(clocks)):
        at = min(int(clocks[n]), len(log) - 2)
        if not (logged[at, n] and logged[at + 1, n]):
            clocks[n] += 1
            continue
        wanted = (
            math.hypot(log[at + 1, n, 0] - log[at, n, 0], log[at + 1, n, 1] - log[at, n, 1])
            / STEP_S
        )
        speed = earlier_speeds[n] if disturbed[n] else wanted
        if not reacts[n] or wanted < 0.2:
            clocks[n], speeds[n] = clocks[n] + 1, wanted
            continue
        # The log already keeps undisturbed vehicles apart.
        gap_m, leader = _leader(
            log, logged, n, at, now, shown if disturbed[n] else shown & disturbed
        )
        change = _ACCELERATION_MPS2 * (1 - min(speed / wanted, 1.0) ** 4)
        if leader >= 0:
            closing = speed - earlier_speeds[leader] * math.cos(now[leader, 2] - now[n, 2])
            braking_m = speed * closing / (2 * math.sqrt(_ACCELERATION_MPS2 * _COMFORT_MPS2))
            change -= (
                _ACCELERATION_MPS2
                * ((_STANDING_GAP_M + max(0.0, speed * _HEADWAY_S + braking_m)) / max(gap_m, 0.1))
                ** 2
            )
        speeds[n] = min(wanted, max(0.0, speed + max(change, -_HARDEST_MPS2) * STEP_S))
        clocks[n] += speeds[n] / wanted


class ReactiveTraffic:
    """Pedestrians and a scenario's adversary never react."""

    def __init__(self, course: Course) -> None:
        tracks = course.scenario.tracks
        self._course = course
        self._ego = course.scenario.ego
        self._reacts = np.isin(tracks.kinds, ("VEHICLE", "CYCLIST")) & (
            np.array(tracks.ids) != course.scenario.adversary
        )
        self._clocks = np.zeros(len(tracks))
        self._speeds = np.zeros(len(tracks))

    def placed(self, steps_ahead: int = 0) -> tuple[FloatArray, BoolArray]:
        """(N, 5) footprints and who is present, now or after driving on at the logged pace."""
        log = self._course.traffic
        logged = self._course.present
        rows = np.arange(len(self._clocks))
        clocks = np.minimum(self._clocks + steps_ahead, len(log) - 1)
        before = np.floor(clocks).astype(int)
        after = np.ceil(clocks).astype(int)
        change = (log[after, rows] - log[before, rows]) * logged[after, rows, None]
        change[:, 2] = wrapped(change[:, 2])
        return log[before, rows] + change * (clocks - before)[:, None], logged[before, rows]

    def advance(self, step: int, ego_state: FloatArray) -> None:
        """From `step` to the next."""
        now, shown = self.placed()
        disturbed = self._clocks < step - 1e-9
        now[self._ego] = *ego_state[:3], EGO_LENGTH_M, EGO_WIDTH_M
        shown[self._ego] = disturbed[self._ego] = True
        self._speeds[self._ego] = ego_state[3]
        _react(
            self._course.traffic,
            self._course.present,
            self._reacts,
            now,
            shown,
            disturbed,
            self._speeds,
            self._clocks,
        )
