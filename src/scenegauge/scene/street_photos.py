"""A recording of street photographs with annotated boxes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scenegauge.core.arrays import FloatArray
from scenegauge.scene.street_graph import View


@dataclass(frozen=True, slots=True)
class AnnotatedBox:
    id: str  # the same object has the same id in every key frame
    category: str
    world_from_box: FloatArray  # (4, 4); the origin is the centre and the length lies along x
    size_m: tuple[float, float, float]  # length, width, height
    visibility: int | None  # 1 to 4, from mostly hidden to in plain view
    lidar_points: int | None


@dataclass(frozen=True, slots=True)
class Photo:
    path: Path
    width: int
    height: int
    intrinsics: FloatArray  # (3, 3)
    world_from_ego: FloatArray  # (4, 4) when it was taken; the ego's origin is under its rear axle
    ego_from_camera: FloatArray  # (4, 4)


@dataclass(frozen=True, slots=True)
class KeyFrame:
    time_s: float  # since the first
    boxes: tuple[AnnotatedBox, ...]
    photos: Mapping[View, Photo]


@dataclass(frozen=True, slots=True)
class StreetRecording:
    name: str
    index: int  # among the scenes of its tables
    key_frames: tuple[KeyFrame, ...]
    notes: Mapping[str, int] = field(default_factory=dict)  # what the reader left out, counted
