"""A street map of two to four arms round a centre. Traffic keeps right."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import joining_curve, offset_left
from scenegauge.scene.traffic import MapFeature

LANE_M = 3.6
PARKING_M = 2.5
ARM_M = 130.0
_SPEED_LIMIT_MPS = 13.9


@dataclass(frozen=True, slots=True)
class Way:
    """A lane in, through the centre, and out."""

    arm: int
    lane: int
    turn: int  # quarter turns to the left
    points: FloatArray
    connector: MapFeature


class StreetLayout:
    def __init__(self, rng: np.random.Generator, junction: bool) -> None:
        self.junction = junction
        if not junction:
            self.arms = [0, 2]
        elif rng.random() < 0.7:
            self.arms = [0, 1, 2, 3]
        else:
            self.arms = [0, 1, 2]
        self.lanes = int(rng.integers(1, 3))
        self.kerb_m = self.lanes * LANE_M + PARKING_M
        # From the centre to where the arms begin.
        self.mouth_m = 8.0
        if junction:
            self.mouth_m = self.kerb_m + 8
        self._bends = rng.uniform(-1, 1, 4) * (0.003 if junction else 0.009)
        self._turn = rng.uniform(0, math.tau)
        self._origin = rng.uniform(-300, 300, 2)
        self._ids = map(str, count(1000))
        self.features: list[MapFeature] = []
        self.ways: list[Way] = []
        self._add_lanes()
        for arm in self.arms:
            self.features += self._markings(arm)
        self.features += self._kerbs()

    def place(self, arm: int, out_m: FloatArray | float, left_m: FloatArray | float) -> FloatArray:
        """World points by distance out along an arm and to the left of its middle, which is the inbound side."""
        out, left = np.broadcast_arrays(np.asarray(out_m, float), np.asarray(left_m, float))
        beyond = np.maximum(out - self.mouth_m, 0)
        bend = self._bends[arm]
        angle = bend * beyond
        x = np.minimum(out, self.mouth_m) + beyond * np.sinc(angle / math.pi) - left * np.sin(angle)
        y = beyond * np.sin(angle / 2) * np.sinc(angle / math.tau) + left * np.cos(angle)
        world = (x + 1j * y) * np.exp(1j * (self._turn + arm * math.pi / 2))
        return np.asarray(np.stack([world.real, world.imag], axis=-1) + self._origin)

    def along(self, arm: int, left_m: float) -> FloatArray:
        """A line out along an arm."""
        return self.place(arm, np.arange(self.mouth_m, self.mouth_m + ARM_M + 0.1, 1.0), left_m)

    def _allowed(self, lane: int, turn: int) -> bool:
        return turn == 0 or lane == (0 if turn == 1 else self.lanes - 1)

    def _add_lanes(self) -> None:
        ends = {
            (arm, lane, side): next(self._ids)
            for arm in self.arms
            for lane in range(self.lanes)
            for side in (1, -1)
        }
        lines = {
            (arm, lane, side): self.along(arm, side * (lane + 0.5) * LANE_M)[::-side]
            for arm, lane, side in ends
        }
        for arm, lane, side in ends:
            for turn in (0, 1, -1) if side == 1 else ():
                start = (arm, lane, 1)
                end = ((arm + 2 + turn) % 4, lane, -1)
                if end in ends and self._allowed(lane, turn):
                    line = joining_curve(lines[start], lines[end])
                    links = (ends[start],), (ends[end],)
                    connector = MapFeature(
                        next(self._ids), "LANE_SURFACE_STREET", line, None, *links, _SPEED_LIMIT_MPS
                    )
                    self.ways.append(
                        Way(
                            arm,
                            lane,
                            turn,
                            np.vstack([lines[start], line[1:-1], lines[end]]),
                            connector,
                        )
                    )
        connectors = [way.connector for way in self.ways]
        for key, name in ends.items():
            entries = tuple(c.id for c in connectors if name in c.exits)
            exits = tuple(c.id for c in connectors if name in c.entries)
            self.features.append(
                MapFeature(
                    name, "LANE_SURFACE_STREET", lines[key], None, entries, exits, _SPEED_LIMIT_MPS
                )
            )
        self.features += connectors

    def _markings(self, arm: int) -> Iterator[MapFeature]:
        lines = {0.0: "SOLID_DOUBLE_YELLOW"}
        for lane in range(1, self.lanes + 1):
            kind = "BROKEN_SINGLE_WHITE"
            if lane == self.lanes:
                kind = "SOLID_SINGLE_WHITE"
            lines |= {lane * LANE_M: kind, -lane * LANE_M: kind}
        for left_m, kind in lines.items():
            line = self.along(arm, left_m)
            if not self.junction:
                line = np.vstack([self.place(arm, 2.5, left_m), line])
            yield MapFeature(next(self._ids), f"ROAD_LINE_{kind}", line)
        if self.junction:
            near = self.mouth_m - 5
            far = self.mouth_m - 1.5
        else:
            near, far = (-1.75, 1.75)
        if self.junction or arm == 0:
            corners = self.place(
                arm, np.array([near, far, far, near]), self.kerb_m * np.array([-1, -1, 1, 1])
            )
            yield MapFeature(next(self._ids), "CROSSWALK", polygon=corners)

    def kerb_lines(self) -> list[FloatArray]:
        """In along one arm and out along the next, with the road on the left."""
        pairs = zip(self.arms, np.roll(self.arms, -1), strict=True)
        sides = [
            (self.along(arm, self.kerb_m)[::-1], self.along(after, -self.kerb_m))
            for arm, after in pairs
        ]
        return [
            np.vstack([inward, joining_curve(inward, outward)[1:-1], outward])
            for inward, outward in sides
        ]

    def _kerbs(self) -> Iterator[MapFeature]:
        for line in self.kerb_lines():
            yield MapFeature(next(self._ids), "ROAD_EDGE_BOUNDARY", line)
            yield MapFeature(
                next(self._ids),
                "ROAD_EDGE_SIDEWALK",
                polygon=np.vstack([line, offset_left(line, -3.5)[::-1]]),
            )
