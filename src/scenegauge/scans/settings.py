"""What can be chosen about reading scans, and the two named sets of choices."""

from typing import Annotated, Literal

import msgspec

from scenegauge.core.settings import Rules, Settings
from scenegauge.formats.rooms.quaternion_order import QuaternionOrder

Units = Literal["m", "dm", "cm", "mm", "in", "ft"]
UpAxis = Literal["z", "y", "x", "-z", "-y", "-x"]
PoseDirection = Literal["camera-to-world", "world-to-camera"]
CameraAxes = Literal["opencv", "opengl", "ros"]
Turn = Literal[0, 90, 180, 270]  # degrees
_Offset = Annotated[int, msgspec.Meta(ge=-100_000, le=100_000)]  # frames
DepthScale = Annotated[float, msgspec.Meta(ge=1, le=1_000_000)]  # stored values to a metre


class SceneSettings(Settings, frozen=True, kw_only=True):
    """What a user's own scene may also state in its `scene.json`. None leaves it to that file."""

    objects: bool | None = None  # false: labels are not read, and the scene has no objects
    class_field: str | None = None
    instance_field: str | None = None
    units: Units | None = None
    up: UpAxis | None = None
    fps: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None
    quaternions: QuaternionOrder | None = None
    poses: PoseDirection | None = None
    camera_axes: CameraAxes | None = None
    poses_units: Units | None = None
    poses_up: UpAxis | None = None
    poses_turn: Turn | None = None
    image_turn: Turn | None = None
    depth_turn: Turn | None = None
    frame_offset: _Offset | None = None
    depth_offset: _Offset | None = None
    depth_scale: DepthScale | None = None
    check_poses: bool | None = None


class ScanSettings(SceneSettings, frozen=True, kw_only=True):
    frames: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 32  # 0: scene metadata alone
    # Longest side; images are never enlarged.
    image_px: Annotated[int, msgspec.Meta(ge=32, le=8192)] = 640
    video: bool = True
    # When to draw frames from the geometry.
    render: Literal["missing", "always", "never"] = "missing"
    split_list_file: str | None = None
    split: str | None = None
    labels_file: str | None = None
    # Holds a folder of frames for each scene, or the one scene's frames.
    frames_folder: str | None = None
    classes: Literal["all", "published"] = "all"
    layout: Literal["flat", "published"] = "flat"
    scannet_fps: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 30.0
    # The first choice; the others stand in.
    scannetpp_camera: Literal["phone", "phone-colmap", "dslr"] = "phone"
    class_names_file: str | None = None

    @property
    def reads_labels(self) -> bool:
        return self.objects is not False


SCAN_SETTINGS: dict[Rules, ScanSettings] = {
    "corrected": ScanSettings(),
    "published": ScanSettings(
        classes="published", layout="published", scannet_fps=24.0, scannetpp_camera="dslr"
    ),
}


def scan_settings(rules: Rules) -> ScanSettings:
    return SCAN_SETTINGS[rules]
