"""How files state lengths, axes, poses and pictures, and the way from them to ours."""

import math
from dataclasses import dataclass, field, fields, replace

import numpy as np

from scenegauge.formats.rooms.quaternion_order import QuaternionOrder
from scenegauge.formats.tables.column_units import METRES_PER_UNIT
from scenegauge.geometry.poses import Pose, quaternion_of, rotation_of
from scenegauge.scans.settings import CameraAxes, PoseDirection, Turn, Units, UpAxis

MILLIMETRES = 1000.0
WHERE_TO_SET = "with --set (to build, as scan.NAME) or in scene.json"
_Axes = tuple[tuple[int, int, int], ...]
Z_UP: dict[UpAxis, _Axes] = {  # rotations, so nothing is mirrored
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-x": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
}
# Columns: right, down and forward, in the camera's own axes.
_CAMERA_AXES: dict[CameraAxes, _Axes] = {
    "opencv": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "opengl": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "ros": ((0, 0, 1), (-1, 0, 0), (0, -1, 0)),
}


def _turning(axes: _Axes) -> Pose:
    return Pose(np.array(axes, np.float64), np.zeros(3))


@dataclass(frozen=True, slots=True, eq=False)
class PoseOrigin:
    """How a reader came by its poses, so that they can be read in another way."""

    direction: PoseDirection = "camera-to-world"
    quaternions: QuaternionOrder | None = None  # None where the file has none
    units: Units | None = None  # where the file states its own
    world_from_file: Pose = field(default_factory=Pose.identity)  # such as ScanNet's alignment

    def stated(self, world_from_camera: Pose) -> Pose:
        """The pose as its file has it."""
        pose = self.world_from_file.inverse() @ world_from_camera
        if self.direction == "world-to-camera":
            return pose.inverse()
        return pose


@dataclass(frozen=True, slots=True)
class Conventions:
    """Each field is the setting of its name. None is what nobody stated, and is as the files have it."""

    quaternions: QuaternionOrder | None = None
    poses: PoseDirection | None = None
    units: Units = "m"
    up: UpAxis | None = None  # read as z
    camera_axes: CameraAxes = "opencv"
    # The next three are for poses that are not in the geometry's own frame.
    poses_units: Units | None = None
    poses_up: UpAxis | None = None
    poses_turn: Turn = 0
    image_turn: Turn | None = None
    depth_turn: Turn | None = None  # read as `image_turn`
    frame_offset: int = 0
    depth_offset: int = 0
    depth_scale: float = MILLIMETRES
    fps: float | None = None
    check_poses: bool = True

    def as_stated_in(self, source: object) -> "Conventions":
        """With each value that these settings, or this `scene.json`, state."""
        stated = {name: getattr(source, name) for name in CONVENTION_SETTINGS}
        return replace(self, **{name: value for name, value in stated.items() if value is not None})

    @property
    def unit_m(self) -> float:
        return METRES_PER_UNIT[self.units]

    @property
    def upright_from_file(self) -> Pose:
        return _turning(Z_UP[self.up or "z"])

    @property
    def image_quarters(self) -> int:
        return (self.image_turn or 0) // 90

    @property
    def depth_quarters(self) -> int:
        if self.depth_turn is None:
            return self.image_quarters
        return self.depth_turn // 90

    def world_from_camera(self, stated: Pose, origin: PoseOrigin) -> Pose:
        pose = stated
        if self.quaternions not in (None, origin.quaternions):
            pose = self._reordered(pose)
        if (self.poses or origin.direction) == "world-to-camera":
            pose = pose.inverse()
        unit_m = METRES_PER_UNIT[self.poses_units or origin.units or self.units]
        pose = Pose(pose.rotation @ _CAMERA_AXES[self.camera_axes], pose.translation * unit_m)
        pose = _turning(Z_UP[self.poses_up or self.up or "z"]) @ pose
        if self.poses_turn:
            pose = Pose.from_yaw(math.radians(self.poses_turn)) @ pose
        return origin.world_from_file @ pose

    def _reordered(self, pose: Pose) -> Pose:
        """From a quaternion that was taken to be in the other order."""
        shift = 1 if self.quaternions == "wxyz" else -1
        wxyz = np.roll(quaternion_of(pose.rotation), -shift)
        return Pose(rotation_of(wxyz), pose.translation)


CONVENTION_SETTINGS = tuple(each.name for each in fields(Conventions))
# Those that can mend a dataset's recording too.
POSE_SETTINGS = tuple(
    name for name in CONVENTION_SETTINGS if name not in ("units", "up", "fps", "check_poses")
)
