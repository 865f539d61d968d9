"""Road users on a generated street. Each is planned in turn, and dropped if it would touch an earlier one."""

import math
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.polylines import arc_lengths, offset_left, poses_at
from scenegauge.geometry.rectangles import separations, with_size
from scenegauge.procedural.streets.layout import ARM_M, LANE_M, PARKING_M, StreetLayout, Way
from scenegauge.scene.traffic import STEP_S, Tracks, TrafficLight

_GREEN_S = 9.0
_YELLOW_S = 2.5
_CLEAR_S = 1.5
_CLEARANCE_M = 0.3
# Category -> kind, typical length, width and height, and share of the vehicles.
_USERS = {
    "vehicle.car": ("VEHICLE", (4.55, 1.88, 1.62), 0.72),
    "vehicle.van": ("VEHICLE", (5.4, 2.05, 2.2), 0.1),
    "vehicle.truck": ("VEHICLE", (7.8, 2.45, 3.2), 0.07),
    "vehicle.bus.rigid": ("VEHICLE", (11.0, 2.5, 3.2), 0.05),
    "vehicle.motorcycle": ("CYCLIST", (2.1, 0.8, 1.6), 0.06),
    "vehicle.bicycle": ("CYCLIST", (1.8, 0.65, 1.72), 0.0),
    "human.pedestrian.adult": ("PEDESTRIAN", (0.72, 0.68, 1.72), 0.0),
    "movable_object.trafficcone": ("TRAFFIC_CONE", (0.42, 0.42, 0.8), 0.0),
    "movable_object.barrier": ("TRAFFIC_BARRIER", (2.0, 0.55, 1.0), 0.0),
}


@dataclass(frozen=True, slots=True)
class _RoadUser:
    category: str
    size_m: FloatArray
    rectangles: FloatArray  # (T, 5)
    valid: BoolArray


class Traffic:
    def __init__(self, layout: StreetLayout, steps: int, rng: np.random.Generator) -> None:
        self._layout = layout
        self._rng = rng
        self._times_s = np.arange(steps) * STEP_S
        self._phase_s = rng.uniform(0, 2 * (_GREEN_S + _YELLOW_S + _CLEAR_S))
        self._users: list[_RoadUser] = []
        # Per inbound lane: each vehicle's rear, over time.
        self._tails: dict[tuple[int, int], list[FloatArray]] = {}

    def _states(self, arm: int) -> list[str]:
        half_s = _GREEN_S + _YELLOW_S + _CLEAR_S
        clock_s = (self._times_s + self._phase_s + arm % 2 * half_s) % (2 * half_s)
        return [
            ("GO", "CAUTION", "STOP")[n]
            for n in np.searchsorted([_GREEN_S, _GREEN_S + _YELLOW_S], clock_s)
        ]

    def lights(self) -> tuple[TrafficLight, ...]:
        return tuple(
            TrafficLight(
                way.connector.id,
                way.connector.polyline[0],
                tuple(f"LANE_STATE_{s}" for s in self._states(way.arm)),
            )
            for way in self._layout.ways
            if self._layout.junction and way.connector.polyline is not None
        )

    def _size(self, category: str) -> FloatArray:
        return np.asarray(
            np.array(_USERS[category][1]) * (1 + self._rng.uniform(-1, 1, 3) * [0.1, 0.04, 0.1])
        )

    def _add(
        self, category: str, size_m: FloatArray, line: FloatArray, along_m: FloatArray
    ) -> bool:
        rectangles = with_size(poses_at(line, along_m), *size_m[:2])
        valid = (along_m >= 0) & (along_m <= arc_lengths(line)[-1])
        for other in self._users:
            near = (
                valid
                & other.valid
                & (np.abs(other.rectangles[:, :2] - rectangles[:, :2]).max(axis=1) < 14)
            )
            if (
                near.any()
                and separations(rectangles[near], other.rectangles[near]).min() < _CLEARANCE_M
            ):
                return False
        if valid.any():
            self._users.append(_RoadUser(category, size_m, rectangles, valid))
        return True

    def _drive(self, way: Way, start_m: float, length_m: float) -> FloatArray:
        """Distance along a way over time: as fast as is wanted, and as lets it stop for what is ahead."""
        wanted = self._rng.uniform(7, 12)
        states = self._states(way.arm)
        tails = [tail for tail in self._tails.get((way.arm, way.lane), []) if tail[0] > start_m]
        if tails:
            ahead_m = np.min(tails, axis=0)
        else:
            ahead_m = np.full(len(states), np.inf)
        along_m = start_m
        speed = wanted
        path = []
        for step, state in enumerate(states):
            path.append(along_m)
            to_line_m = ARM_M - along_m - length_m / 2
            room_m = ahead_m[step] - along_m - length_m / 2 - 2.5
            if (
                self._layout.junction
                and state != "GO"
                and to_line_m > (speed**2 / 9 if step else 0)
            ):
                room_m = min(room_m, to_line_m - 1)
            limit = min(wanted, math.sqrt(5 * max(room_m, 0)))
            if way.turn and along_m < ARM_M + 20:
                limit = min(limit, math.sqrt(5**2 + 3 * max(to_line_m, 0)))
            if step:
                speed = min(max(limit, speed - 6 * STEP_S), speed + 2 * STEP_S)
            else:
                speed = limit
            along_m += speed * STEP_S
        return np.array(path)

    def add_vehicle(self, start_m: float, ego: bool = False) -> None:
        way = self._layout.ways[self._rng.integers(len(self._layout.ways))]
        category = "vehicle.car"
        if not ego:
            category = str(self._rng.choice(list(_USERS), p=[user[2] for user in _USERS.values()]))
        if ego:
            size_m = np.array([4.515, 1.852, 1.5])
        else:
            size_m = self._size(category)
        along_m = self._drive(way, start_m, size_m[0])
        if self._add(category, size_m, way.points, along_m):
            self._tails.setdefault((way.arm, way.lane), []).append(along_m - size_m[0] / 2)

    def _kerb(self, left_m: float) -> FloatArray:
        lines = self._layout.kerb_lines()
        return offset_left(lines[self._rng.integers(len(lines))], left_m)

    def _beside_an_arm(self) -> tuple[FloatArray, float]:
        """A parking strip, and a place on it clear of the centre."""
        line = self._kerb(PARKING_M / 2)
        from_end_m = self._rng.uniform(40, ARM_M - 14)
        return line, from_end_m if self._rng.random() < 0.5 else arc_lengths(line)[-1] - from_end_m

    def add_parked(self) -> None:
        line, at_m = self._beside_an_arm()
        category = "vehicle.van"
        if self._rng.random() < 0.85:
            category = "vehicle.car"
        self._add(category, self._size(category), line, np.full(len(self._times_s), at_m))

    def add_road_works(self) -> None:
        line, at_m = self._beside_an_arm()
        for number in range(int(self._rng.integers(3, 7))):
            category = "movable_object.trafficcone"
            if number in (2, 3):
                category = "movable_object.barrier"
            self._add(
                category,
                self._size(category),
                line,
                np.full(len(self._times_s), at_m + 2.6 * number - 6),
            )

    def add_cyclist(self) -> None:
        line = self._kerb(PARKING_M + 0.15 * LANE_M)
        along_m = self._rng.uniform(40, 170) + self._rng.uniform(3, 6) * self._times_s
        self._add("vehicle.bicycle", self._size("vehicle.bicycle"), line, along_m)

    def add_pedestrian(self) -> None:
        layout = self._layout
        rng = self._rng
        if rng.random() < 0.35:
            out_m = (layout.mouth_m - 3.2 if layout.junction else 0) + rng.uniform(-1.2, 1.2)
            line = layout.place(
                int(rng.choice(layout.arms)), out_m, np.linspace(-1, 1, 9) * (layout.kerb_m + 25)
            )
            start_m = rng.uniform(12, 25 + layout.kerb_m)
        else:
            line = self._kerb(-rng.uniform(0.8, 2.9))
            start_m = rng.uniform(50, 200)
        along_m = start_m + rng.uniform(0.9, 1.7) * self._times_s
        self._add(
            "human.pedestrian.adult",
            self._size("human.pedestrian.adult"),
            line[:: rng.choice([1, -1])],
            along_m,
        )

    def tracks(self) -> Tracks:
        """The first road user that was added is the ego."""
        categories = [user.category for user in self._users]
        ids = ["ego", *map(str, range(1, len(categories)))]
        tracks = Tracks.empty(
            ids, [_USERS[name][0] for name in categories], categories, len(self._times_s)
        )
        for row, user in enumerate(self._users):
            tracks.xy_m[row] = user.rectangles[:, :2]
            tracks.heading_rad[row] = user.rectangles[:, 2]
            tracks.size_m[row] = user.size_m
            tracks.z_m[row] = user.size_m[2] / 2
            tracks.valid[row] = user.valid
            tracks.velocity_mps[row] = np.gradient(user.rectangles[:, :2], STEP_S, axis=0)
        tracks.clear_invalid()
        return tracks
