"""One moment of a street: its scene graph in the published layout, and what each camera shows of it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

Domain = Literal["sim", "real"]
View = Literal["front", "leftf", "leftb", "back", "rightb", "rightf"]
VIEW_YAW_DEG: dict[View, float] = {
    "front": 0,
    "leftf": 55,
    "leftb": 110,
    "back": 180,
    "rightb": -110,
    "rightf": -55,
}


class Node(msgspec.Struct, frozen=True, kw_only=True):
    """A road user, in the world frame."""

    id: str
    type: str
    class_name: str = ""
    color: str | None = ""
    height: float = 0.0
    speed: float | None = None
    pos: tuple[float, float]
    heading: tuple[float, float]  # unit vector
    bbox: list[tuple[float, float]]  # four ground corners in ring order
    visible: bool = False
    observing_camera: list[str] = []
    collisions: list[tuple[str, str]] = []  # kind and id of what it touches

    def rectangle(self) -> FloatArray:
        """Its footprint as x, y, heading, length, width."""
        heading = math.atan2(self.heading[1], self.heading[0])
        cos = math.cos(heading)
        sin = math.sin(heading)
        along = [x * cos + y * sin for x, y in self.bbox]
        across = [y * cos - x * sin for x, y in self.bbox]
        return np.array([*self.pos, heading, max(along) - min(along), max(across) - min(across)])


class StreetGraph(msgspec.Struct, frozen=True, kw_only=True):
    ego: Node
    objects: list[Node]
    world: str = ""


@dataclass(frozen=True, slots=True)
class Rendering:
    """What is known of an image that was rendered here."""

    camera: Camera
    world_from_camera: Pose
    pixel_counts: IntArray  # of each of the graph's objects


@dataclass(frozen=True, slots=True)
class CameraImage:
    """What one camera shows. Images are made or read only when asked for."""

    color: Callable[[], Image]
    # (H, W) row in the graph's objects of each pixel's owner; -1 for none.
    owners: Callable[[], IntArray]
    # Photographs: row -> left, top, right, bottom.
    boxes: Mapping[int, FloatArray] = field(default_factory=dict)
    rendering: Rendering | None = None


@dataclass(frozen=True, slots=True)
class StreetFrame:
    number: int  # step of a scenario, or key frame of a recording
    domain: Domain
    graph: StreetGraph
    sights: Mapping[View, CameraImage]
    further_images: Callable[[], Mapping[str, Image]] = dict  # by the start of their file names
