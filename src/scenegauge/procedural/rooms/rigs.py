"""The `camera` presets: a lens, which way up it is held, a gait and a sensor.

`scannet` and `arkitscenes` are centred on the poses and intrinsics of those datasets' scans.
"""

import math
from dataclasses import dataclass
from typing import Literal

from numpy.random import Generator

from scenegauge.geometry.cameras import Camera
from scenegauge.render.sensor import CameraSensor
from scenegauge.scene.gait import Gait

CameraName = Literal["mixed", "scannet", "arkitscenes", "phone", "clean"]
Range = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Rig:
    """One camera, and the way that it is carried."""

    camera: Camera
    gait: Gait
    sensor: CameraSensor | None  # None for a perfect picture


@dataclass(frozen=True, slots=True, kw_only=True)
class _Preset:
    """Each room draws its own value from a range."""

    fov_deg: Range  # along the longer side
    aspect: float  # the shorter side over the longer
    portrait_share: float
    height_m: Range
    pitch_deg: Range
    turn_deg: Range
    stride_m: Range
    closeness: Range
    height_spread_m: float = 0.08
    pitch_spread_deg: float = 9.0
    roll_spread_deg: float = 2.0
    standoff_m: float = 1.0
    roughness: float  # of the sensor


_PRESETS = {
    "scannet": _Preset(
        fov_deg=(57, 59),
        aspect=3 / 4,
        portrait_share=0,
        height_m=(1.28, 1.5),
        pitch_deg=(-30, -18),
        turn_deg=(36, 54),
        stride_m=(0.25, 0.9),
        closeness=(0.2, 1.4),
        roughness=1,
    ),
    "arkitscenes": _Preset(
        fov_deg=(61, 63.5),
        aspect=3 / 4,
        portrait_share=1,
        height_m=(1.4, 1.7),
        pitch_deg=(-17, -6),
        turn_deg=(28, 42),
        stride_m=(0.2, 0.5),
        closeness=(1.7, 2.5),
        roughness=0.7,
    ),
    "phone": _Preset(
        fov_deg=(64, 74),
        aspect=9 / 16,
        portrait_share=0.5,
        height_m=(1.3, 1.6),
        pitch_deg=(-22, -8),
        turn_deg=(26, 40),
        stride_m=(0.2, 0.6),
        closeness=(0.2, 1.4),
        roughness=0.5,
    ),
    "clean": _Preset(
        fov_deg=(68, 78),
        aspect=3 / 4,
        portrait_share=0,
        height_m=(1.35, 1.5),
        pitch_deg=(-12, -12),
        turn_deg=(22, 22),
        stride_m=(0, 0),
        height_spread_m=0.02,
        pitch_spread_deg=8,
        roll_spread_deg=0.6,
        standoff_m=2.2,
        closeness=(0, 0),
        roughness=0,
    ),
}
_MIXED = "scannet", "scannet", "arkitscenes", "phone"


def _camera(preset: _Preset, longer_px: int, rng: Generator) -> Camera:
    # Video needs even sides.
    shorter_px = 2 * round(longer_px * preset.aspect / 2)
    camera = Camera.from_fov(longer_px, shorter_px, math.radians(rng.uniform(*preset.fov_deg)))
    if rng.random() < preset.portrait_share:
        return camera.turned_clockwise()
    return camera


def rig_of(name: CameraName, longer_px: int, rng: Generator) -> Rig:
    preset = _PRESETS[str(rng.choice(_MIXED)) if name == "mixed" else name]
    camera = _camera(preset, longer_px, rng)
    gait = Gait(
        height_m=rng.uniform(*preset.height_m),
        height_spread_m=preset.height_spread_m,
        pitch_deg=rng.uniform(*preset.pitch_deg),
        pitch_spread_deg=preset.pitch_spread_deg,
        roll_spread_deg=preset.roll_spread_deg,
        standoff_m=preset.standoff_m,
        closeness=rng.uniform(*preset.closeness),
        turn_deg=rng.uniform(*preset.turn_deg),
        stride_m=rng.uniform(*preset.stride_m),
    )
    sensor = CameraSensor.drawn(rng, preset.roughness) if preset.roughness else None
    return Rig(camera, gait, sensor)
