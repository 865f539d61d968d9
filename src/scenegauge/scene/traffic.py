"""A traffic scenario: tracks over time, a map and traffic lights, on the ground plane of a z-up world."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray

STEP_S = 0.1
TRACK_KINDS = ("VEHICLE", "PEDESTRIAN", "CYCLIST", "TRAFFIC_CONE", "TRAFFIC_BARRIER")


@dataclass(frozen=True, slots=True)
class Tracks:
    """N road users over T steps. Where `valid` is false, every other array holds zeros."""

    ids: tuple[str, ...]
    kinds: tuple[str, ...]  # of TRACK_KINDS
    # The source's finer class, such as "vehicle.bus.rigid"; else the kind.
    categories: tuple[str, ...]
    xy_m: FloatArray  # (N, T, 2) box centres
    z_m: FloatArray  # (N, T)
    heading_rad: FloatArray  # (N, T) counter-clockwise from +x, not wrapped
    velocity_mps: FloatArray  # (N, T, 2)
    size_m: FloatArray  # (N, T, 3) length, width, height
    valid: BoolArray  # (N, T)

    @classmethod
    def empty(cls, ids: list[str], kinds: list[str], categories: list[str], steps: int) -> "Tracks":
        """Tracks that are valid nowhere, for a reader to fill."""
        shape = len(ids), steps
        arrays = [np.zeros((*shape, *rest)) for rest in ((2,), (), (), (2,), (3,))]
        xy, z, heading, velocity, size = arrays
        return cls(
            tuple(ids),
            tuple(kinds),
            tuple(categories),
            xy,
            z,
            heading,
            velocity,
            size,
            np.zeros(shape, bool),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def rectangles(self, step: int | slice = slice(None)) -> FloatArray:
        """Footprints as x, y, heading, length, width: (N, 5) at one step, (N, T, 5) over several."""
        parts = (
            self.xy_m[:, step],
            self.heading_rad[:, step][..., None],
            self.size_m[:, step][..., :2],
        )
        return np.concatenate(parts, axis=-1)

    def clear_invalid(self) -> None:
        for values in (self.xy_m, self.z_m, self.heading_rad, self.velocity_mps, self.size_m):
            values[~self.valid] = 0


@dataclass(frozen=True, slots=True)
class MapFeature:
    """A lane, line, area or sign. `type` is ScenarioNet's name for it."""

    id: str
    type: str
    # (K, 2); a lane's centre line in driving order; a sign's one point.
    polyline: FloatArray | None = None
    polygon: FloatArray | None = None  # (K, 2)
    entries: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    speed_limit_mps: float | None = None

    @property
    def is_lane(self) -> bool:
        return (
            self.type.startswith("LANE_") and self.polyline is not None and len(self.polyline) > 1
        )


@dataclass(frozen=True, slots=True)
class TrafficLight:
    lane: str
    stop_xy_m: FloatArray  # (2,)
    states: tuple[str, ...]  # one LANE_STATE_ name to a step

    def color_at(self, step: int) -> str | None:
        """One of red, yellow and green; None when the state is unknown."""
        signal = self.states[step].rpartition("_")[2]
        return {"STOP": "red", "CAUTION": "yellow", "GO": "green"}.get(signal)


@dataclass(frozen=True, slots=True)
class Scenario:
    id: str
    dataset: str
    times_s: FloatArray  # (T,) from zero
    tracks: Tracks
    ego: int  # row in `tracks`
    features: tuple[MapFeature, ...] = ()
    lights: tuple[TrafficLight, ...] = ()
    adversary: str | None = None  # track id, in a safety-critical scenario
    # Plain values that are written back as they came.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # What the reader repaired or left out, counted.
    notes: Mapping[str, int] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return len(self.times_s)

    @property
    def lanes(self) -> list[MapFeature]:
        return [feature for feature in self.features if feature.is_lane]
