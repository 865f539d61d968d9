"""`scene.json`, in which a user's own folder describes itself."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from scenegauge.core.jsonio import read_typed
from scenegauge.core.limits import MAX_SETTINGS_BYTES
from scenegauge.formats.folders import child
from scenegauge.formats.rooms.room_metadata import RegionRecord
from scenegauge.scans.conventions import MILLIMETRES, Conventions
from scenegauge.scans.settings import (
    CameraAxes,
    DepthScale,
    PoseDirection,
    ScanSettings,
    Units,
    UpAxis,
)
from scenegauge.scene.room import RoomRegion

CONVENTION_SETTINGS = "units", "up", "poses", "camera_axes", "depth_scale", "fps"


class SceneFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Settings of the same name override it."""

    cloud: str | None = None
    dataset: str = "custom"
    place: str | None = None
    variant: bool = False  # other scenes of its place differ from it on purpose
    objects: bool = True
    units: Units = "m"
    up: UpAxis | None = None
    class_field: str | None = None
    instance_field: str | None = None
    poses: PoseDirection = "camera-to-world"
    camera_axes: CameraAxes = "opencv"
    depth_scale: DepthScale = MILLIMETRES
    fps: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None
    regions: list[RegionRecord] = []  # in metres, after the scene is turned upright

    def __post_init__(self) -> None:
        if self.variant and not self.place:
            raise ValueError("a variant needs the `place` that it shares with the others")

    def reads_labels(self, settings: ScanSettings) -> bool:
        if settings.objects is None:
            return self.objects
        return settings.objects

    def conventions(self, settings: ScanSettings) -> Conventions:
        return Conventions(
            settings.units or self.units,
            settings.up or self.up,
            settings.poses or self.poses,
            settings.camera_axes or self.camera_axes,
            settings.depth_scale or self.depth_scale,
            settings.fps or self.fps,
        )

    def room_regions(self) -> tuple[RoomRegion, ...]:
        return tuple(
            RoomRegion(region.name, np.array(region.outline).reshape(-1, 2))
            for region in self.regions
        )


def read_scene_file(folder: Path) -> SceneFile:
    path = child(folder, "scene.json")
    if path:
        return read_typed(path, SceneFile, MAX_SETTINGS_BYTES)
    return SceneFile()
