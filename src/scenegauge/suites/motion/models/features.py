"""A window as the person sees it: x ahead and y to the left, from the last observed position."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.floor_map import FloorMap

_RAYS = np.exp(1j * np.radians([0, 15, -15, 35, -35, 60, -60, 90, -90, 135, -135, 180]))
_RAY_STEPS_M = np.arange(1, 25) * 0.25
_FAR_M = 12.0
FEATURE_LIMIT = 8.0  # standard deviations; a glitch in a track must not throw the path far off

Points = NDArray[np.complexfloating[Any, Any]]  # x + iy, so that turning is multiplying


def as_points(xy: FloatArray) -> Points:
    return np.asarray(xy[..., 0] + 1j * xy[..., 1])


def as_xy(points: Points) -> FloatArray:
    return np.stack([points.real, points.imag], axis=-1)


@dataclass(frozen=True, slots=True)
class HeadingFrames:
    """One frame for each of N windows. A mirrored frame has y to the right."""

    origin: Points  # (N, 1)
    ahead: Points  # (N, 1) of length one
    mirrored: NDArray[np.bool_]  # (N, 1)

    @classmethod
    def of(cls, past: Points, mirrored: NDArray[np.bool_]) -> "HeadingFrames":
        # The longer baseline settles the heading of someone who has just stopped.
        motion = past[:, -1:] - past[:, -2:-1] + 0.02 * (past[:, -1:] - past[:, :1])
        return cls(past[:, -1:], np.exp(1j * np.angle(motion)), mirrored[:, None])

    def take(self, rows: Any) -> "HeadingFrames":
        return HeadingFrames(self.origin[rows], self.ahead[rows], self.mirrored[rows])

    def local(self, world: Points) -> Points:
        turned = (world - self.origin) * self.ahead.conj()
        return np.where(self.mirrored, turned.conj(), turned)

    def world(self, local: Points) -> Points:
        return self.origin + self.ahead * np.where(self.mirrored, local.conj(), local)


def _flat(points: Points) -> FloatArray:
    return np.concatenate([points.real, points.imag], axis=1)


def usual_stops(paths: Points, most: int = 8) -> Points:
    """The places where (N, T) paths most often slow down, which stand in for goals that are not given."""
    paces = np.abs(np.diff(paths, axis=1))
    slow = paths[:, 1:][paces <= np.quantile(paces, 0.2)]
    slow = slow[:: 1 + len(slow) // 1500]
    distances_m = np.abs(slow[:, None] - slow)
    near = distances_m < 0.6
    left = np.ones(len(slow), bool)
    stops = list[complex]()
    while left.any() and len(stops) < most:
        densest = (near[:, left].sum(axis=1) * left).argmax()
        stops.append(slow[near[densest] & left].mean())
        left &= distances_m[densest] > 1.5
    return np.array(stops)


def _goal_features(frames: HeadingFrames, goals: Points) -> FloatArray:
    """The nearest goal, the two that lie most nearly ahead, and the middle of them all."""
    local = frames.local(goals[None])
    nearest = np.abs(local).argmin(axis=1)[:, None]
    order = np.argsort(np.abs(np.angle(local)), axis=1, kind="stable")
    by_bearing = order[:, [0, min(1, len(goals) - 1)]]
    chosen = np.take_along_axis(local, np.hstack([nearest, by_bearing]), axis=1)
    chosen = np.hstack([chosen, local.mean(axis=1, keepdims=True)])
    distance_m = np.abs(chosen) + 1e-6
    bearing = chosen / distance_m
    return np.hstack(
        [_flat(bearing * np.minimum(distance_m, _FAR_M)), _flat(bearing), np.exp(-distance_m)]
    )


def _free_distances(frames: HeadingFrames, floor: FloorMap) -> FloatArray:
    """How far along each ray the map keeps the shade that it has under the person, whatever its colours mean."""
    own = floor.shades(as_xy(frames.origin))
    rays = (as_xy(frames.world(ray * _RAY_STEPS_M[None])) for ray in _RAYS)
    same = (~floor.differs(ray, own) for ray in rays)
    return np.column_stack([np.cumprod(each, axis=1).mean(axis=1) for each in same])


def features(
    past: Points,
    heights: FloatArray,
    sites: NDArray[Any],
    frames: HeadingFrames,
    inputs: Collection[str],
    stops: Points,
) -> FloatArray:
    """(N, F). `stops` are those of `usual_stops`, and are used with position."""
    local = frames.local(past)
    steps = np.diff(local, axis=1)
    turns = np.diff(steps, axis=1)
    parts = [_flat(local[:, :-1]), _flat(steps), np.abs(steps), _flat(turns)]
    parts.append(np.sqrt(np.abs(turns).sum(axis=1, keepdims=True)))
    return np.hstack([*parts, *site_features(heights, sites, frames, inputs, stops)])


def site_features(
    heights: FloatArray,
    sites: NDArray[Any],
    frames: HeadingFrames,
    inputs: Collection[str],
    stops: Points,
) -> list[FloatArray]:
    """(N, F) blocks for those of height, position, goals and map that are among `inputs`."""
    parts = []
    if "height" in inputs:
        parts.append(np.tanh(10 * (heights[:, :-1] - heights[:, -1:])))
    if "position" in inputs:
        # With these, any fixed point of the site is a linear function away from the person's frame.
        away = frames.origin - stops.mean()
        place = np.hstack([_flat(away), _flat(frames.ahead), _flat(away * frames.ahead.conj())])
        parts += [place * ~frames.mirrored, frames.mirrored.astype(float)]
        if "goals" not in inputs:
            parts.append(_goal_features(frames, stops))
    if "goals" in inputs or "map" in inputs:
        rows_of: dict[Any, list[int]] = {}
        for row, site in enumerate(sites):
            rows_of.setdefault(site, []).append(row)
        blocks = []
        for site, rows in rows_of.items():
            here = frames.take(rows)
            block = []
            if "goals" in inputs:
                block = [_goal_features(here, as_points(np.array(site.goals)))]
            blocks.append(
                np.hstack(
                    [
                        *block,
                        *([_free_distances(here, site.floor_map())] if "map" in inputs else []),
                    ]
                )
            )
        parts.append(np.vstack(blocks)[np.argsort(np.concatenate(list(rows_of.values())))])
    return parts
