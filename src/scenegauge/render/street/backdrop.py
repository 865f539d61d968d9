"""What lies behind everything: sky, bare ground and a far skyline that shows which way the camera is turned."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.street.painter import Rgb, Rings
from scenegauge.render.street.scenery import Weather
from scenegauge.render.street.sky import sky_image

_HAZE_FROM_M = 35.0
_HAZE_TO_M = 330.0
_GROUND = 255  # among the levels of the sky


@dataclass(frozen=True, slots=True, eq=False)
class _BackdropParts:
    levels: Image  # (H, W) from 0 at the horizon to 254 high in the sky, or `_GROUND`
    ground_depth_m: FloatArray  # 0 in the sky
    sky: Image  # 1 in the sky, on the rows down to its last
    hazy_rows: slice
    haze: FloatArray  # share, on those rows


@lru_cache(maxsize=4)
def _backdrop(camera: Camera, up: tuple[float, ...], height_m: float) -> _BackdropParts:
    """`up` is the world's z axis in the camera's frame."""
    x = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    y = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)[:, None]
    rise = up[0] * x + up[1] * y + up[2]
    levels = np.where(rise < 0, _GROUND, np.sqrt(np.clip(rise / 0.45, 0, 1)) * 254).astype(np.uint8)
    depth_m = np.where(rise < 0, height_m / np.maximum(-rise, 1e-4), 0).astype(np.float32)
    sky = (levels != _GROUND).astype(np.uint8)
    sky_rows = len(np.trim_zeros(sky.max(axis=1), "b"))
    haze = np.clip((depth_m - height_m - _HAZE_FROM_M) / _HAZE_TO_M, 0, 0.9)
    rows = np.flatnonzero(haze.max(axis=1) > 0.01)
    if len(rows):
        band = slice(rows[0], rows[-1] + 1)
    else:
        band = slice(0, 0)
    return _BackdropParts(levels, depth_m, sky[:sky_rows], band, haze[band])


@lru_cache(maxsize=4)
def _plain_canvas(parts: _BackdropParts, horizon: Rgb, zenith: Rgb, ground: Rgb) -> Image:
    shades = np.linspace(horizon, zenith, _GROUND).astype(np.uint8)
    palette = np.vstack([shades, np.array([ground], np.uint8)])
    return np.asarray(cv2.LUT(cv2.merge([parts.levels] * 3), palette[None]), np.uint8)


def _filled(height: int, width: int, color: Rgb) -> Image:
    return np.tile(np.tile(np.array(color, np.uint8), (width, 1)), (height, 1, 1))


@cache
def _skyline() -> Rings:
    rng = np.random.default_rng(0)
    turns = np.linspace(0, math.tau, 181)
    feet = 1000 * np.column_stack([np.cos(turns), np.sin(turns)])
    heights = 4 + 42 * rng.random(180) ** 3
    return Rings(
        [
            np.array([[*a, 0], [*b, 0], [*b, h], [*a, h]])
            for a, b, h in zip(feet, feet[1:], heights, strict=False)
        ]
    )


class StreetBackdrop:
    """For one view. The costly part depends only on the camera's lens, tilt and height, and is shared between views."""

    def __init__(self, camera: Camera, world_from_camera: Pose) -> None:
        self._camera = camera
        self._rotation = world_from_camera.rotation
        up = tuple(round(float(part), 6) + 0.0 for part in world_from_camera.rotation[2])
        self._shared = _backdrop(camera, up, round(float(world_from_camera.translation[2]), 4))
        self.ground_depth_m = self._shared.ground_depth_m

    def canvas(self, weather: Weather, ground: Rgb) -> Image:
        camera = self._camera
        sky = self._shared.sky
        if len(sky) and (weather.glow or weather.cloud_cover):
            image = _filled(camera.height, camera.width, ground)
            cv2.copyTo(sky_image(camera, self._rotation, len(sky), weather), sky, image[: len(sky)])
        else:
            image = _plain_canvas(self._shared, weather.horizon, weather.zenith, ground).copy()
        at_origin = Pose(self._rotation, np.zeros(3))
        _skyline().paint(image, camera, at_origin, weather.skyline, np.inf, smooth=False)
        return image

    def add_haze(self, image: Image, weather: Weather) -> None:
        band = image[self._shared.hazy_rows]
        haze = self._shared.haze
        if len(band):
            band[:] = cv2.blendLinear(
                band, _filled(len(band), self._camera.width, weather.haze), 1 - haze, haze
            )
