"""Traffic lights: a head on a mast beyond the stop line, and a bar of the same colour on the line itself."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import directions
from scenegauge.render.street.parts import Body, Parts, circle
from scenegauge.scene.traffic import Scenario, TrafficLight

LAMPS = {"red": (1.0, 0.1, 0.08), "yellow": (1.0, 0.8, 0.05), "green": (0.1, 1.0, 0.35)}
_BEYOND_LINE_M = 12.0, 32.0  # the head hangs where the lane ends, within these bounds
_SAME_LINE_M = 1.0


@dataclass(frozen=True, slots=True)
class Signal:
    """The lights of all lanes that begin at one stop line."""

    lights: tuple[TrafficLight, ...]
    line: FloatArray  # x, y and the heading of the traffic that it holds
    beyond_m: float

    def color_at(self, step: int) -> str | None:
        """Red only if no way on is open."""
        shown = {light.color_at(step) for light in self.lights}
        return next((color for color in ("green", "yellow", "red") if color in shown), None)

    @property
    def head(self) -> FloatArray:
        return np.asarray(
            self.line
            + self.beyond_m * np.array([math.cos(self.line[2]), math.sin(self.line[2]), 0])
        )


def signals_of(scenario: Scenario) -> list[Signal]:
    """A light whose lane the map lacks has no direction, and is left out."""
    lanes = {lane.id: lane.polyline for lane in scenario.lanes}
    signals: list[Signal] = []
    for light in scenario.lights:
        lane = lanes.get(light.lane)
        if lane is None:
            continue
        dx, dy = directions(lane)[np.hypot(*(lane - light.stop_xy_m).T).argmin()]
        shared = next(
            (
                n
                for n, s in enumerate(signals)
                if math.dist(s.line[:2], light.stop_xy_m) < _SAME_LINE_M
            ),
            None,
        )
        beyond_m = float(np.clip((lane[-1] - light.stop_xy_m) @ (dx, dy), *_BEYOND_LINE_M))
        if shared is None:
            signals.append(
                Signal((light,), np.array([*light.stop_xy_m, math.atan2(dy, dx)]), beyond_m)
            )
        else:
            first = signals[shared]
            signals[shared] = Signal(
                (*first.lights, light), first.line, max(first.beyond_m, beyond_m)
            )
    return signals


def mast_reach_m(signal: Signal, road: shapely.Geometry | None) -> int:
    """How far to the right the road ends, where the pole can stand; 0 if it is too far, and the head hangs free."""
    x, y, heading = signal.head
    reaches = np.arange(2, 14)
    if road is None:
        return 0
    on_road = shapely.contains_xy(
        road, x + reaches * math.sin(heading), y - reaches * math.cos(heading)
    )
    if on_road.all():
        return 0
    return int(reaches[on_road.argmin()]) + 1


@cache
def head_body(color: str | None) -> Body:
    parts = Parts()
    parts.box((0, 0.3), (-0.27, 0.27), (4.3, 5.7), (0.1, 0.1, 0.11))
    for name, z in zip(LAMPS, (5.45, 5.0, 4.55), strict=True):
        lens = [(-0.02, y, height) for y, height in circle((0, z), 0.19, 10)]
        parts.sheet(lens, LAMPS[name] if name == color else (0.2, 0.2, 0.2), glowing=True)
    return parts.body()


@cache
def mast_body(reach_m: int) -> Body:
    parts = Parts()
    steel = (0.4, 0.42, 0.44)
    parts.box((0.1, 0.2), (-max(reach_m, 1.9), 0 if reach_m else 1.9), (5.7, 5.8), steel)
    if reach_m:
        parts.box((0.07, 0.23), (-reach_m - 0.16, -reach_m), (0, 5.8), steel)
    return parts.body()
