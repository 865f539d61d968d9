"""What a real camera does to a perfect picture: blur, exposure, white balance and noise.

    sensor = CameraSensor.drawn(rng)                 # once for a recording
    frame = sensor.develop(view.color, rng, smear_between(camera, before, after, share))

Only colours change. Every blur is centred, so a point stays where depth, masks and poses have it.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.core.seeding import rng_for
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

# Sizes in pixels are those of an image whose longer side is this, and scale with it.
_USUAL_SIDE_PX = 640
_LONGEST_SMEAR_PX = 15.0
_MID_GREY = 118.0
_GRAIN_MARGIN_PX = 64
_SUBJECT_M = 2.5  # the depth at which the camera's own travel is turned into blur


@dataclass(frozen=True, slots=True)
class CameraSensor:
    shutter_s: float = 0.0
    softness_px: float = 0.0  # the lens's own blur, as a standard deviation
    noise: float = 0.0  # a standard deviation, in levels of 255
    exposure: float = 1.0
    # From 0 to 1: how far each frame is brought towards mid grey.
    adaptation: float = 0.0
    flicker: float = 0.0  # how much the exposure varies between frames
    contrast: float = 1.0
    white: tuple[float, float, float] = (1.0, 1.0, 1.0)  # gains of red, green and blue

    @staticmethod
    def drawn(rng: Generator, roughness: float = 1.0) -> "CameraSensor":
        """One camera. A `roughness` of 1 is a tablet indoors, and 0.5 a recent phone."""
        warmth = rng.normal(0.01, 0.025)
        return CameraSensor(
            shutter_s=roughness * rng.uniform(1 / 120, 1 / 35),
            softness_px=roughness * rng.uniform(0.4, 0.9),
            noise=roughness * rng.uniform(1.0, 3.5),
            exposure=rng.uniform(0.85, 1.12),
            adaptation=rng.uniform(0.3, 0.7),
            flicker=0.03,
            contrast=rng.uniform(0.95, 1.15),
            white=(1 + warmth, 1 + rng.normal(0, 0.007), 1 - warmth),
        )

    def develop(
        self, image: Image, rng: Generator, smear_px: tuple[float, float] = (0.0, 0.0)
    ) -> Image:
        """An RGB image as this camera records it, while the picture slides by `smear_px`."""
        height, width = image.shape[:2]
        scale = max(width, height) / _USUAL_SIDE_PX
        blurred = _blurred(image, self.softness_px * scale, smear_px, _LONGEST_SMEAR_PX * scale)
        toned = cv2.LUT(blurred, self._tones(float(image[::8, ::8].mean()), rng))
        top, left = rng.integers(0, _GRAIN_MARGIN_PX, 2)
        grain = _grain(width, height)[top : top + height, left : left + width]
        strength = self.noise / 32
        return np.asarray(cv2.addWeighted(toned, 1, grain, strength, -128 * strength), np.uint8)

    def _tones(self, mean_level: float, rng: Generator) -> Image:
        """What each level of each channel becomes."""
        adapted = (_MID_GREY / max(mean_level, 20.0)) ** self.adaptation
        gain = self.exposure * adapted * math.exp(rng.normal(0, self.flicker))
        perfect = np.arange(256)[:, None]
        levels = _MID_GREY * (perfect * gain * self.white / _MID_GREY) ** self.contrast
        # What was too bright to store, such as a window, stays white under a lower gain.
        levels += np.maximum(255 - levels[-1], 0) * (perfect / 255) ** 10
        return np.asarray(np.clip(levels.round(), 0, 255), np.uint8)[None]


def smear_between(camera: Camera, first: Pose, second: Pose, share: float) -> tuple[float, float]:
    """How far the middle of the picture slides in `share` of the way between two `world_from_camera`."""
    x, y, z = (second.inverse() @ first).apply((0, 0, _SUBJECT_M))
    return share * camera.fx * math.atan2(x, z), share * camera.fy * math.atan2(y, math.hypot(x, z))


def _blurred(
    image: Image, softness_px: float, smear_px: tuple[float, float], longest_px: float
) -> Image:
    length_px = math.hypot(*smear_px)
    smear = np.array(smear_px) * min(1.0, longest_px / max(length_px, 1e-9))
    if softness_px > 0.3:
        side = 2 * math.ceil(2 * softness_px) + 1
        image = np.asarray(cv2.GaussianBlur(image, (side, side), softness_px), np.uint8)
    if length_px < 1.5:
        return image
    return np.asarray(cv2.filter2D(image, -1, _streak(smear)), np.uint8)


def _streak(smear_px: FloatArray) -> FloatArray:
    """A kernel that averages along a line through its centre."""
    reach = math.ceil(float(np.abs(smear_px).max()) / 2)
    offsets = np.round(np.outer(np.linspace(-0.5, 0.5, 2 * reach + 1), smear_px)).astype(int)
    middle = np.abs(offsets).max(axis=0)
    kernel = np.zeros(2 * middle[::-1] + 1, np.float32)
    np.add.at(kernel, tuple((offsets + middle).T[::-1]), 1)
    return np.asarray((kernel + kernel[::-1, ::-1]) / (2 * len(offsets)))


@cache
def _grain(width: int, height: int) -> Image:
    """Noise of spread 32 about 128. Frames take windows of it, since drawing it costs more than rendering."""
    size = height + _GRAIN_MARGIN_PX, width + _GRAIN_MARGIN_PX
    rng = rng_for(0, "grain")
    brightness = 0.9 * rng.standard_normal((*size, 1), np.float32)
    colour = 0.44 * rng.standard_normal((*size, 3), np.float32)
    return np.asarray(np.clip(128.5 + 32 * (brightness + colour), 0, 255), np.uint8)
