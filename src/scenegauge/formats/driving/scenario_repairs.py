"""Faults of published scenario files. Each is detected from the data, repaired, counted and reported."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.core.notices import warn
from scenegauge.formats.driving.jumps import JUMPS, JUMPS_MESSAGE, jumped_steps
from scenegauge.scene.traffic import MapFeature, Scenario

MAX_STEPS = 100_000
MAX_TRACK_STEPS = 20_000_000
MAX_COORDINATE_M = 1e8
MAX_SIZE_M = 200.0
MAX_EXTRA_EGO_POSES = 10
EXTRA_EGO_POSES = "extra_ego_poses"
_IMPOSSIBLE_SPEED_MPS = 150.0
_MESSAGES = {
    "unusable_steps": "track steps with a missing or impossible position or size are treated as invalid",
    "unusable_map_features": "map features with a missing or impossible point are left out",
    "ego_size_swapped": "repaired: the ego's length and width were swapped",
    "lanes_moved_to_world": "repaired: lane centre lines were stored relative to the ego's start",
    "steps_at_origin": "repaired: track steps marked valid at (0, 0) are treated as invalid",
    JUMPS: JUMPS_MESSAGE,
}


def check_extent(tracks: int, steps: int, path: Path | str) -> None:
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(path, f"has {steps:,} steps; a scenario needs from 1 to {MAX_STEPS:,}")
    if tracks * steps > MAX_TRACK_STEPS:
        raise InputError(
            path,
            f"has {tracks:,} tracks of {steps:,} steps; the limit is {MAX_TRACK_STEPS:,} in all",
        )


def extra_ego_poses(poses: int, steps: int, path: Path | str) -> int:
    """How many poses to cut from the end of the ego's track. More than a few is no slip, and none is cut."""
    extra = poses - steps
    if not 0 < extra <= MAX_EXTRA_EGO_POSES:
        return 0
    warn(f"{path}: repaired: the ego has {poses} poses for {steps} steps, and is cut to fit")
    return extra


def _drop_unusable_steps(scenario: Scenario) -> int:
    tracks = scenario.tracks
    usable = (np.abs(tracks.xy_m) < MAX_COORDINATE_M).all(axis=2) & np.isfinite(tracks.heading_rad)
    usable &= ((tracks.size_m[..., :2] > 0) & (tracks.size_m[..., :2] < MAX_SIZE_M)).all(axis=2)
    count = int((tracks.valid & ~usable).sum())
    tracks.valid[~usable] = False
    for values in (tracks.velocity_mps, tracks.z_m, tracks.size_m):
        values[~np.isfinite(values)] = 0
    tracks.clear_invalid()
    return count


def _unswap_ego(scenario: Scenario) -> int:
    size = scenario.tracks.size_m[scenario.ego]
    valid = scenario.tracks.valid[scenario.ego]
    if not valid.any() or np.median(size[valid, 0]) >= np.median(size[valid, 1]):
        return 0
    size[:, :2] = size[:, [1, 0]]
    return 1


def _drop_origin_steps(scenario: Scenario) -> int:
    """A track may really be at the origin; it is a filler value only if no road user could get there."""
    tracks = scenario.tracks
    count = 0
    at_origin = tracks.valid & ~tracks.xy_m.any(axis=2)
    for row in np.flatnonzero(at_origin.any(axis=1)):
        real = np.flatnonzero(tracks.valid[row] & ~at_origin[row])
        suspect = np.flatnonzero(at_origin[row])
        if not len(real):
            continue
        xy = tracks.xy_m[row, real]
        times = scenario.times_s[real]
        after = np.searchsorted(real, suspect)
        beside = np.clip([after - 1, after], 0, len(real) - 1)
        speeds = np.hypot(*xy.T)[beside] / np.abs(times[beside] - scenario.times_s[suspect])
        if speeds.max() < _IMPOSSIBLE_SPEED_MPS:
            continue
        tracks.valid[row, suspect] = False
        count += len(suspect)
        near = np.unique(beside)
        if len(real) > 1:
            velocity = np.gradient(xy, times, axis=0)[near]
        else:
            velocity = np.zeros((1, 2))
        tracks.velocity_mps[row, real[near]] = velocity
    tracks.clear_invalid()
    return count


def _drop_jumps(scenario: Scenario) -> dict[str, dict[int, FloatArray]]:
    tracks = scenario.tracks
    dropped = {}
    for row, kind in enumerate(tracks.kinds):
        known = np.flatnonzero(tracks.valid[row])
        times_s = scenario.times_s[known]
        xy_m = tracks.xy_m[row, known]
        jumped = jumped_steps(times_s, xy_m, kind, row == scenario.ego)
        if not jumped.any():
            continue
        tracks.valid[row, known[jumped]] = False
        dropped[tracks.ids[row]] = dict(zip(known[jumped].tolist(), xy_m[jumped], strict=True))
        # A velocity that was taken from differences is wrong beside a jump.
        for run in np.split(np.arange(len(known)), np.flatnonzero(np.diff(jumped)) + 1):
            velocity = np.zeros((len(run), 2))
            if len(run) > 1:
                velocity = np.gradient(xy_m[run], times_s[run], axis=0)
            ends = [
                end for end, beyond in ((0, -1), (-1, 1)) if 0 <= run[end] + beyond < len(known)
            ]
            tracks.velocity_mps[row, known[run[ends]]] = velocity[ends]
    tracks.clear_invalid()
    return dropped


def _lane_shift(features: list[MapFeature], start_xy: FloatArray) -> bool:
    """Whether lane centre lines fit the rest of the map better once the ego's start is added."""
    lanes = [feature for feature in features if feature.is_lane]
    gaps = [
        lane.polygon.mean(axis=0) - lane.polyline.mean(axis=0)
        for lane in lanes
        if lane.polygon is not None and lane.polyline is not None
    ]
    if not gaps:
        return False
    gap = np.median(gaps, axis=0)
    return bool(np.hypot(*gap) > 10 and np.hypot(*(gap - start_xy)) < 0.25 * np.hypot(*gap))


def _is_usable(feature: MapFeature) -> bool:
    return all(
        part is None or np.abs(part).max() < MAX_COORDINATE_M
        for part in (feature.polyline, feature.polygon)
    )


def repaired(scenario: Scenario) -> Scenario:
    """The scenario with its faults mended. Its track arrays are changed in place."""
    found = Counter(unusable_steps=_drop_unusable_steps(scenario))
    found.update(
        ego_size_swapped=_unswap_ego(scenario), steps_at_origin=_drop_origin_steps(scenario)
    )
    jumped_xy_m = _drop_jumps(scenario)
    found[JUMPS] = sum(map(len, jumped_xy_m.values()))
    features = [feature for feature in scenario.features if _is_usable(feature)]
    found.update(unusable_map_features=len(scenario.features) - len(features))
    start_xy = scenario.tracks.xy_m[scenario.ego, scenario.tracks.valid[scenario.ego].argmax()]
    if _lane_shift(features, start_xy):
        found.update(lanes_moved_to_world=1)
        features = [
            replace(feature, polyline=feature.polyline + start_xy)
            if feature.polyline is not None and feature.type.startswith("LANE_")
            else feature
            for feature in features
        ]
    for name in +found:
        warn(_MESSAGES[name])
    lights = tuple(
        light for light in scenario.lights if np.abs(light.stop_xy_m).max() < MAX_COORDINATE_M
    )
    return replace(
        scenario,
        features=tuple(features),
        lights=lights,
        notes=dict(Counter(scenario.notes) + found),
        jumped_xy_m=jumped_xy_m,
    )
