"""A sky with a glow and clouds. It is fixed to the world, so it turns with the camera and never drifts."""

import math
from functools import cache

import cv2
import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.seeding import rng_for
from scenegauge.geometry.cameras import Camera
from scenegauge.render.street.painter import Rgb
from scenegauge.render.street.scenery import Weather

_COLUMNS = 240  # a sky is soft, so it is worked out this wide and enlarged
_LAYER_PX = 512
_CLOUD_SCALE_PX = 70.0  # of the layer, from overhead to about 45 degrees up


@cache
def _cloud_layer() -> FloatArray:
    """Cloud thickness, spread evenly from 0 to 1, in a square that repeats without a seam."""
    waves = np.hypot(np.fft.fftfreq(_LAYER_PX)[:, None], np.fft.rfftfreq(_LAYER_PX)) * _LAYER_PX
    noise = rng_for(0, "clouds").standard_normal((_LAYER_PX, _LAYER_PX))
    field = np.fft.irfft2(np.fft.rfft2(noise) / (waves**2 + 7**2) ** 0.95)
    return np.asarray(0.5 + 0.5 * np.tanh(0.85 * (field - field.mean()) / field.std()), np.float32)


def _mixed(first: FloatArray | Rgb, second: FloatArray | Rgb, share: FloatArray) -> FloatArray:
    """(3, H, W) from two colours or two such images, and the (H, W) share of the second."""
    one, other = (np.asarray(each, np.float32) for each in (first, second))
    one, other = (each.reshape(3, 1, 1) if each.ndim == 1 else each for each in (one, other))
    return np.asarray(one + (other - one) * np.clip(share, 0, 1))


def _with_clouds(sky: FloatArray, rays: FloatArray, weather: Weather) -> FloatArray:
    rise = np.maximum(rays[2], 0)
    # The layer curves down, so that it does not shrink to noise at the horizon.
    x, y = (
        rays[axis] * _CLOUD_SCALE_PX / (rise + 0.16) + _LAYER_PX * weather.cloud_offset[axis]
        for axis in range(2)
    )
    thickness = cv2.remap(_cloud_layer(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    excess = thickness - (1 - weather.cloud_cover)
    clouds = _mixed(weather.cloud_rim, weather.cloud_core, excess * 1.8 - 0.15)
    return _mixed(sky, clouds, np.clip(excess * 5, 0, 1) * np.minimum(rise * 9, 1))


def sky_image(camera: Camera, rotation: FloatArray, rows: int, weather: Weather) -> Image:
    """The top `rows` of the view of a camera whose `world_from_camera` has this rotation."""
    wide = min(_COLUMNS, camera.width)
    high = math.ceil(rows * wide / camera.width)
    x = ((np.arange(wide) + 0.5) * camera.width / wide - 0.5 - camera.cx) / camera.fx
    y = ((np.arange(high)[:, None] + 0.5) * rows / high - 0.5 - camera.cy) / camera.fy
    rays = np.array([row[0] * x + row[1] * y + row[2] for row in rotation], np.float32)
    rays /= np.linalg.norm(rays, axis=0)
    rise = np.maximum(rays[2], 0)
    sky = _mixed(weather.horizon, weather.zenith, np.sqrt(rise / 0.45))
    if weather.glow is not None:
        bearing = math.atan2(weather.sun[1], weather.sun[0])
        sunward = (1 + rays[0] * math.cos(bearing) + rays[1] * math.sin(bearing)) / 2
        sky = _mixed(sky, weather.glow, (0.25 + 0.85 * sunward**2) * np.exp(-6 * rise))
    if weather.cloud_cover:
        sky = _with_clouds(sky, rays, weather)
    small = cv2.merge(list((sky + 0.5).astype(np.uint8)))
    return np.asarray(cv2.resize(small, (camera.width, rows)), np.uint8)
