"""Where a walk looks: at what it has not yet shown, turning and nodding as its gait does."""

import math
from collections.abc import Sequence

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import CORNER_SIGNS, OrientedBox
from scenegauge.geometry.cameras import Camera
from scenegauge.scene.gait import Gait

_YAWS = np.radians(np.arange(0, 360, 10))
_NODS = np.array([-1.0, 0.0, 1.0])  # about the pitch that the gait wants, in its spreads
_TURN_SPREAD = 0.4  # of the logarithm
_MOST_TURNS = 2.3  # times the usual one
_BIN_RAD = math.radians(5)
_BEAM = 32
_CLEAR_VIEW = 0.012  # share of the image at which an object is large enough
_NEARBY_M = 2.0
_MEMORY = 0.88  # how much of the boredom with a heading is left after one more view


def _bearings(offsets: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Azimuth from 0 to 2 pi, elevation and range of (3, ...) offsets."""
    x, y, z = offsets
    level = np.sqrt(x * x + y * y)
    return np.arctan2(-y, -x) + np.pi, np.arctan2(z, level), np.sqrt(level * level + z * z)


def _turn(angle_rad: FloatArray) -> FloatArray:
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def _rate_views(
    eye: FloatArray,
    pitches: FloatArray,
    surface: FloatArray,
    probes: FloatArray,
    sizes: FloatArray,
    camera: Camera,
    gait: Gait,
) -> tuple[FloatArray, FloatArray]:
    """For each heading and pitch: how well each object is shown (0 to 1), and how good the view is in itself.

    `surface` is (3, N).
    """
    azimuth, elevation, range_m = _bearings(surface - eye.astype(np.float32)[:, None])
    panorama = np.full((73, 37), np.inf, np.float32)
    bins = (azimuth / _BIN_RAD).astype(int) * 37 + (elevation / _BIN_RAD + 18).astype(int)
    # One index and one type take NumPy's fast path.
    np.minimum.at(panorama.reshape(-1), bins, range_m.astype(np.float32, copy=False))
    azimuth, elevation, range_m = _bearings(np.moveaxis(probes - eye, -1, 0))
    nearest_m = panorama[(azimuth / _BIN_RAD).astype(int), (elevation / _BIN_RAD + 18).astype(int)]
    unhidden = range_m <= nearest_m * 1.1 + 0.1 + np.sqrt(sizes)[:, None] / 2
    half_width = math.atan(camera.width / 2 / camera.fx)
    half_height = math.atan(camera.height / 2 / camera.fy)
    across = np.abs(_turn(azimuth - _YAWS[:, None, None])) < 0.9 * half_width
    upright = (np.abs(elevation - pitches[:, None, None]) < 0.9 * half_height) & unhidden
    share = np.einsum("yok,pok->ypo", across.astype(float), upright.astype(float)) / probes.shape[1]
    image_share = sizes / range_m.mean(axis=1) ** 2 / (4 * half_width * half_height)
    quality = share**1.5 * np.minimum(image_share / _CLEAR_VIEW, 1.0)
    ahead = np.abs(_turn((np.arange(72) + 0.5) * _BIN_RAD - _YAWS[:, None])) < half_width
    ranges_m = np.nan_to_num(panorama[:72, 14:19], posinf=1.0)
    depth = np.minimum(ranges_m / gait.standoff_m, 1).mean(axis=1)
    depth -= 0.4 * gait.closeness * np.clip(ranges_m - _NEARBY_M, 0, _NEARBY_M).mean(axis=1)
    openness = 1.5 * ahead @ depth / ahead.sum(axis=1)
    filled = np.minimum(share @ np.minimum(image_share, 0.5), 1.0)
    appeal = openness[:, None] + gait.closeness * filled + 0.03 * quality.sum(axis=2)
    return quality.reshape(appeal.size, -1), appeal.ravel()


def _wanted_pitches(gait: Gait, count: int, rng: np.random.Generator) -> FloatArray:
    """They drift, so that the walk looks down for a while and then up."""
    drift = np.convolve(rng.standard_normal(count + 2), (0.5, 0.7, 0.5), "valid")
    drift = np.clip(drift - np.median(drift), -2.5, 2.5)
    return np.asarray(np.radians(gait.pitch_deg + 0.8 * gait.pitch_spread_deg * drift))


def choose_gazes(
    eyes: FloatArray,
    surface: FloatArray,
    targets: Sequence[OrientedBox],
    camera: Camera,
    gait: Gait,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Heading and pitch at each eye position, by a beam search.

    It tires of a heading that it has lately held, so it goes on looking around once all is shown.
    """
    probes = np.array(
        [box.centre + (CORNER_SIGNS * box.lengths * 0.35) @ box.axes for box in targets]
    ).reshape(-1, 8, 3)
    sizes = np.array([np.prod(np.sort(box.lengths)[1:]) * 0.5 for box in targets])
    coordinates = np.ascontiguousarray(surface.T)
    yaws = np.repeat(_YAWS, len(_NODS))
    nods = np.tile(_NODS, len(_YAWS))
    turn = np.abs(_turn(yaws - yaws[:, None]))
    overlap = np.maximum(1 - turn / math.radians(50), 0)
    usual_rad = math.radians(gait.turn_deg)
    too_far = np.where(turn > _MOST_TURNS * usual_rad, 1e6, 0)
    wanted_turns = usual_rad * rng.lognormal(0, _TURN_SPREAD, len(eyes))
    nods_rad = math.radians(gait.pitch_spread_deg) * _NODS
    pitches = _wanted_pitches(gait, len(eyes), rng)[:, None] + nods_rad
    history = np.zeros((1, 0), int)
    unseen = np.ones((1, len(targets)))
    boredom = np.zeros((1, len(yaws)))
    scores = np.zeros(1)
    for eye, choices, wanted_turn in zip(eyes, pitches, wanted_turns, strict=True):
        quality, appeal = _rate_views(eye, choices, coordinates, probes, sizes, camera, gait)
        appeal = appeal - 0.25 * np.abs(nods) + 0.05 * rng.random(len(yaws))
        gain = unseen @ quality.T + appeal - 0.3 * boredom
        total = scores[:, None] + gain
        if history.shape[1]:
            effort = too_far + 0.7 * np.abs(turn - wanted_turn) / usual_rad
            total = total - effort[history[:, -1]]
        views = np.argsort(-total.max(axis=0), kind="stable")[:_BEAM]
        parents = total.argmax(axis=0)[views]
        history = np.column_stack([history[parents], views])
        scores = total[parents, views]
        unseen = unseen[parents] * (1 - 0.75 * quality[views])
        boredom = _MEMORY * boredom[parents] + overlap[views]
    best = history[0]
    return np.unwrap(yaws[best]), pitches[np.arange(len(eyes)), best % len(_NODS)]
