"""A traffic scenario: tracks over time, a map and traffic lights, on the ground plane of a z-up world."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray

STEP_S = 0.1
TRACK_KINDS = ("VEHICLE", "PEDESTRIAN", "CYCLIST", "TRAFFIC_CONE", "TRAFFIC_BARRIER")
LANE_STATES = {"red": "LANE_STATE_STOP", "yellow": "LANE_STATE_CAUTION", "green": "LANE_STATE_GO"}
_TRACK_ARRAYS = ("xy_m", "z_m", "heading_rad", "velocity_mps", "size_m", "valid")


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

    def _remade(self, change: Callable[[Any], Any]) -> "Tracks":
        return replace(self, **{name: change(getattr(self, name)) for name in _TRACK_ARRAYS})

    def at_steps(self, steps: Sequence[int]) -> "Tracks":
        """A copy with those steps, which may repeat."""
        return self._remade(lambda values: np.take(values, steps, axis=1))

    def of_rows(self, rows: Sequence[int]) -> "Tracks":
        """A copy with those tracks, which may repeat."""
        return replace(
            self._remade(lambda values: np.take(values, rows, axis=0)),
            ids=tuple(self.ids[row] for row in rows),
            kinds=tuple(self.kinds[row] for row in rows),
            categories=tuple(self.categories[row] for row in rows),
        )

    def with_standing(
        self, name: str, kind: str, category: str, pose: FloatArray, size_m: Sequence[float]
    ) -> "Tracks":
        """A copy with one more track, the last, which stands at x, y and heading throughout."""
        grown = self._remade(lambda values: np.concatenate([values, np.zeros_like(values[:1])]))
        grown.size_m[-1] = size_m
        grown.z_m[-1] = size_m[2] / 2
        grown.valid[-1] = True
        grown.xy_m[-1] = pose[:2]
        grown.heading_rad[-1] = pose[2]
        return replace(
            grown,
            ids=(*self.ids, name),
            kinds=(*self.kinds, kind),
            categories=(*self.categories, category),
        )

    def move(self, row: int, first_step: int, poses: FloatArray) -> None:
        """Put a track at (steps, 3) x, y and heading from `first_step` on, with the size that it had before."""
        before = max(first_step - 1, 0)
        span = slice(first_step, first_step + len(poses))
        self.xy_m[row, span] = poses[:, :2]
        self.heading_rad[row, span] = poses[:, 2]
        travel_m = np.diff(poses[:, :2], axis=0, prepend=self.xy_m[row, before][None])
        self.velocity_mps[row, span] = travel_m / STEP_S
        if first_step == 0 and len(poses) > 1:
            self.velocity_mps[row, 0] = self.velocity_mps[row, 1]
        self.size_m[row, span] = self.size_m[row, before]
        self.z_m[row, span] = self.z_m[row, before]
        self.valid[row, span] = True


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

    @property
    def centre_line(self) -> FloatArray:
        """Of a lane."""
        assert self.polyline is not None
        return self.polyline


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
    # By track id and step, the positions that were given up as jumps. Later steps have a say in which those are.
    jumped_xy_m: Mapping[str, Mapping[int, FloatArray]] = field(default_factory=dict)
    # Where the reader interpolated: the steps that were recorded.
    key_steps: tuple[int, ...] | None = None

    @property
    def steps(self) -> int:
        return len(self.times_s)

    @property
    def lanes(self) -> list[MapFeature]:
        return [feature for feature in self.features if feature.is_lane]

    def with_tracks(self, rows: Sequence[int]) -> "Scenario":
        """A copy with only those tracks, which must include the ego."""
        return replace(self, tracks=self.tracks.of_rows(rows), ego=rows.index(self.ego))

    def with_lights(self, lanes: Collection[str], states: tuple[str, ...]) -> "Scenario":
        """A copy in which the lights of those lanes have other states."""
        lights = [
            replace(light, states=states) if light.lane in lanes else light for light in self.lights
        ]
        return replace(self, lights=tuple(lights))

    def during(self, span: slice) -> "Scenario":
        """A copy of a stretch of steps, with its clock started anew."""
        times_s = self.times_s[span]
        return replace(
            self,
            times_s=times_s - times_s[0],
            tracks=self.tracks.at_steps(range(self.steps)[span]),
            lights=tuple(replace(light, states=light.states[span]) for light in self.lights),
        )
