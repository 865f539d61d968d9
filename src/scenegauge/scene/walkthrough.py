"""A hand-held walk through a room that keeps clear of the furniture and looks at as many objects as it can."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import CORNER_SIGNS, OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.paths import PathPlanner
from scenegauge.geometry.polylines import arc_lengths, divided
from scenegauge.geometry.poses import Pose, camera_pose
from scenegauge.geometry.walkable import WalkableFloor

_BODY_RADIUS_M = 0.22
_SPEED_M_S = 0.45
_LEAST_KEY_GAP_S = 1.25
_YAWS = np.radians(np.arange(0, 360, 10))
_PITCHES = np.radians([-32.0, -20.0, -8.0])
_MAX_TURN_RAD = math.radians(51)  # between key views, so that neighbours overlap
_BIN_RAD = math.radians(5)
_BEAM = 32
_CLEAR_VIEW = 0.012  # share of the image at which an object is large enough


@dataclass(frozen=True, slots=True, eq=False)
class Walk:
    poses: tuple[Pose, ...]  # world_from_camera
    fps: float


def _tour(planner: PathPlanner, rng: np.random.Generator) -> FloatArray:
    """A path through open places, spread over all of the floor."""
    roomy = np.minimum(planner.clearance_m / min(0.55, float(planner.clearance_m.max())), 1.0) ** 3
    stops = [int(np.argmax(roomy * rng.random(len(roomy))))]
    while len(stops) < 14:
        remoteness = np.min([planner.costs_from(stop) for stop in stops], axis=0) * roomy
        if remoteness.max() < (1.8 if len(stops) > 2 else 0.3):
            break
        stops.append(int(remoteness.argmax()))
    costs = np.array([planner.costs_from(stop)[stops] for stop in stops])

    def nearest_first(start: int) -> list[int]:
        order = [start]
        while left := [stop for stop in range(len(stops)) if stop not in order]:
            order.append(min(left, key=lambda stop: costs[order[-1], stop]))
        return order

    order = min(
        map(nearest_first, range(len(stops))), key=lambda order: costs[order[:-1], order[1:]].sum()
    )
    if rng.random() < 0.5:
        order = order[::-1]
    legs = [planner.path(stops[a], stops[b]) for a, b in pairwise(order)]
    path = np.concatenate([planner.positions[[stops[order[0]]]], *legs])
    padded = np.pad(path, ((4, 4), (0, 0)), "edge")
    smooth = np.mean([padded[shift : shift + len(path)] for shift in range(9)], axis=0)
    return np.where(planner.floor.clearance_at(smooth)[:, None] >= planner.radius_m, smooth, path)


def _bearings(offsets: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Azimuth from 0 to 2 pi, elevation and range of (..., 3) offsets."""
    x, y, z = np.moveaxis(offsets, -1, 0)
    level = np.sqrt(x * x + y * y)
    return np.arctan2(-y, -x) + np.pi, np.arctan2(z, level), np.sqrt(level * level + z * z)


def _turn(angle_rad: FloatArray) -> FloatArray:
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def _rate_views(
    eye: FloatArray, surface: FloatArray, probes: FloatArray, sizes: FloatArray, camera: Camera
) -> tuple[FloatArray, FloatArray]:
    """For each heading and pitch: how well each object is shown (0 to 1), and how deep the view is (0 to 1)."""
    azimuth, elevation, range_m = _bearings(surface - eye.astype(np.float32))
    panorama = np.full((73, 37), np.inf, np.float32)
    np.minimum.at(
        panorama,
        ((azimuth / _BIN_RAD).astype(int), (elevation / _BIN_RAD + 18).astype(int)),
        range_m,
    )
    azimuth, elevation, range_m = _bearings(probes - eye)
    nearest_m = panorama[(azimuth / _BIN_RAD).astype(int), (elevation / _BIN_RAD + 18).astype(int)]
    unhidden = range_m <= nearest_m * 1.1 + 0.1 + np.sqrt(sizes)[:, None] / 2
    half_width = math.atan(camera.width / 2 / camera.fx)
    half_height = math.atan(camera.height / 2 / camera.fy)
    across = np.abs(_turn(azimuth - _YAWS[:, None, None])) < 0.9 * half_width
    upright = (np.abs(elevation - _PITCHES[:, None, None]) < 0.9 * half_height) & unhidden
    share = np.einsum("yok,pok->ypo", across.astype(float), upright.astype(float)) / probes.shape[1]
    image_share = sizes / range_m.mean(axis=1) ** 2 / (4 * half_width * half_height)
    quality = share**1.5 * np.minimum(image_share / _CLEAR_VIEW, 1.0)
    ahead = np.abs(_turn((np.arange(72) + 0.5) * _BIN_RAD - _YAWS[:, None])) < half_width
    depth = np.minimum(np.nan_to_num(panorama[:72, 14:19], posinf=1.0), 2.2).mean(axis=1) / 2.2
    return quality.reshape(len(_YAWS) * len(_PITCHES), -1), np.repeat(
        ahead @ depth / ahead.sum(axis=1), len(_PITCHES)
    )


def _choose_gazes(
    eyes: FloatArray,
    surface: FloatArray,
    targets: Sequence[OrientedBox],
    camera: Camera,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Heading and pitch at each eye position, by a beam search that rewards showing what has not been shown."""
    probes = np.array(
        [box.centre + (CORNER_SIGNS * box.lengths * 0.35) @ box.axes for box in targets]
    ).reshape(-1, 8, 3)
    sizes = np.array([np.prod(np.sort(box.lengths)[1:]) * 0.5 for box in targets])
    yaws = np.repeat(_YAWS, len(_PITCHES))
    pitches = np.tile(_PITCHES, len(_YAWS))
    turn = np.abs(_turn(yaws - yaws[:, None]))
    nod = np.abs(pitches - pitches[:, None])
    effort = np.where((turn > _MAX_TURN_RAD) | (nod > 0.3), 1e6, 0.1 * turn + 0.2 * nod)
    history = np.zeros((1, 0), int)
    unseen = np.ones((1, len(targets)))
    scores = np.zeros(1)
    for eye in eyes:
        quality, depth = _rate_views(eye, surface, probes, sizes, camera)
        gain = (
            unseen @ quality.T
            + 0.03 * quality.sum(axis=1)
            + 1.5 * depth
            + 0.05 * rng.random(len(yaws))
        )
        total = scores[:, None] + gain
        if history.shape[1]:
            total = total - effort[history[:, -1]]
        views = np.argsort(-total.max(axis=0), kind="stable")[:_BEAM]
        parents = total.argmax(axis=0)[views]
        history = np.column_stack([history[parents], views])
        scores = total[parents, views]
        unseen = unseen[parents] * (1 - 0.75 * quality[views])
    return np.unwrap(yaws[history[0]]), pitches[history[0]]


def plan_walk(
    floor: WalkableFloor,
    surface: FloatArray,
    targets: Sequence[OrientedBox],
    camera: Camera,
    rng: np.random.Generator,
    key_views: int = 32,
    steps: int = 4,
) -> Walk | None:
    """A walk of `(key_views - 1) * steps + 1` frames; None if there is no floor to stand on.

    Every `steps`-th frame is aimed at the `targets`, so an even sample of `key_views` frames shows them. `surface` is
    (N, 3) points spread over everything that can hide an object.
    """
    planner = PathPlanner(floor, _BODY_RADIUS_M, comfort_m=0.8)
    if len(planner.positions) < 8:
        return None
    path = _tour(planner, rng)
    count = (key_views - 1) * steps + 1
    at = np.arange(count) / steps

    def sway(size: float, period: float) -> FloatArray:
        phases = rng.uniform(0, 2 * np.pi, 2)
        return np.asarray(size * np.sin(np.outer(at / period, (6.3, 16.3)) + phases) @ (0.6, 0.4))

    eyes = np.column_stack(
        [divided(path, count), floor.height_m + rng.uniform(1.35, 1.5) + sway(0.04, 3.7)]
    )
    sparse = surface[:: max(1, len(surface) // 30_000)].astype(np.float32)
    key_yaws, key_pitches = _choose_gazes(eyes[::steps], sparse, targets, camera, rng)
    yaws = np.interp(at, at[::steps], key_yaws) + sway(0.03, 2.3)
    pitches = np.interp(at, at[::steps], key_pitches) + sway(0.025, 2.9)
    poses = tuple(map(camera_pose, eyes, yaws, pitches, sway(0.02, 4.3)))
    key_gap_s = max(
        _LEAST_KEY_GAP_S, float(arc_lengths(path)[-1]) / max(key_views - 1, 1) / _SPEED_M_S
    )
    return Walk(poses, max(round(steps / key_gap_s, 1), 0.1))
