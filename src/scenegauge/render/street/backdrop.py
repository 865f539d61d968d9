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

_ZENITH = (104, 158, 226)
_HORIZON = (214, 228, 242)
_HAZE = (186, 198, 204)
_SKYLINE = (172, 186, 204)
_HAZE_FROM_M = 35.0
_HAZE_TO_M = 330.0


@dataclass(frozen=True, slots=True)
class _BackdropParts:
    image: Image
    ground_depth_m: FloatArray  # 0 in the sky
    hazy_rows: slice
    haze: FloatArray  # share, on those rows


@lru_cache(maxsize=4)
def _backdrop(
    camera: Camera, up: tuple[float, ...], height_m: float, ground: Rgb
) -> _BackdropParts:
    """`up` is the world's z axis in the camera's frame."""
    x = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    y = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)[:, None]
    rise = up[0] * x + up[1] * y + up[2]
    shades = np.linspace(_HORIZON, _ZENITH, 255).astype(np.uint8)
    levels = np.where(rise < 0, 255, np.sqrt(np.clip(rise / 0.45, 0, 1)) * 254).astype(np.uint8)
    depth_m = np.where(rise < 0, height_m / np.maximum(-rise, 1e-4), 0).astype(np.float32)
    haze = np.clip((depth_m - height_m - _HAZE_FROM_M) / _HAZE_TO_M, 0, 0.9)
    rows = np.flatnonzero(haze.max(axis=1) > 0.01)
    if len(rows):
        band = slice(rows[0], rows[-1] + 1)
    else:
        band = slice(0, 0)
    return _BackdropParts(
        np.vstack([shades, np.array([ground], np.uint8)])[levels], depth_m, band, haze[band]
    )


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


class Backdrop:
    """For one view. The costly part depends only on the camera's lens, tilt and height, and is shared between views."""

    def __init__(self, camera: Camera, world_from_camera: Pose, ground: Rgb) -> None:
        self._camera = camera
        self._rotation = world_from_camera.rotation
        up = tuple(round(float(part), 6) + 0.0 for part in world_from_camera.rotation[2])
        self._shared = _backdrop(
            camera, up, round(float(world_from_camera.translation[2]), 4), ground
        )
        self.ground_depth_m = self._shared.ground_depth_m

    def canvas(self) -> Image:
        image = self._shared.image.copy()
        _skyline().paint(
            image, self._camera, Pose(self._rotation, np.zeros(3)), _SKYLINE, np.inf, smooth=False
        )
        return image

    def add_haze(self, image: Image) -> None:
        band = image[self._shared.hazy_rows]
        haze = self._shared.haze
        if len(band):
            band[:] = cv2.blendLinear(band, np.full_like(band, _HAZE), 1 - haze, haze)
