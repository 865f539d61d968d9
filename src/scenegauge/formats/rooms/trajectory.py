"""A recorded RGB-D trajectory with class labels, in the folder layout of the Hydra mapper's Python tools."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import scipy
import yaml
from numpy.typing import NDArray

from scenegauge.core.arrays import Image
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_text
from scenegauge.core.jsonio import convert
from scenegauge.core.limits import MAX_IMAGE_PIXELS
from scenegauge.core.notices import warn
from scenegauge.formats.media.images import encode_image, read_color, read_unchanged
from scenegauge.formats.tables.csv_table import TableRow, read_table, write_table
from scenegauge.formats.tables.measures import LENGTH, TIME
from scenegauge.formats.tables.yaml_text import parse_yaml
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

CLASSES = (
    *(
        "void",
        "wall",
        "floor",
        "chair",
        "door",
        "table",
        "picture",
        "cabinet",
        "cushion",
        "window",
        "sofa",
        "bed",
    ),
    *(
        "curtain",
        "chest_of_drawers",
        "plant",
        "sink",
        "stairs",
        "ceiling",
        "toilet",
        "stool",
        "towel",
        "mirror",
    ),
    *(
        "tv_monitor",
        "shower",
        "column",
        "bathtub",
        "counter",
        "fireplace",
        "lighting",
        "railing",
        "shelving",
    ),
    *("blinds", "seating", "board_panel", "furniture", "appliances", "clothes", "objects", "misc"),
)
PUBLISHED_TURN_DEG = 90.0
POSES = "poses.csv"
CAMERA = "camera_info.yaml"
_COLUMNS = ("timestamp_ns", "tx", "ty", "tz", "qw", "qx", "qy", "qz")
_FRAME_COLUMNS = ("frame", "frame_id", "frame_index", "frame_idx", "frame_number")
_TIME_COLUMNS = ("timestamp", "time")
_MEASURES = dict.fromkeys(_COLUMNS[1:4], LENGTH)
_FILES = {"color": "rgb_{:07d}.png", "depth": "depth_{:07d}.tiff", "labels": "labels_{:07d}.png"}
_UNIT_TOLERANCE = 5e-3
MILLIMETRES_FROM = 100.0  # no indoor frame has a median depth of this many metres
_MAX_CAMERA_BYTES = 1 << 16


@dataclass(frozen=True, slots=True, eq=False)
class TrajectoryFrame:
    """One frame to write."""

    time_s: float
    world_from_camera: Pose
    color: Image
    depth_m: NDArray[np.float32]  # along z; 0 for a hole
    labels: NDArray[np.uint8]  # indices into CLASSES


def typical_depth(depth: np.ndarray) -> float:
    """The median of some of an image's readings; 0 if they are all holes."""
    for some in (depth[::8, ::8], depth):
        readings = some[(some > 0) & (some < np.inf)]
        if len(readings):
            return float(np.median(readings))
    return 0.0


def _read_camera(path: Path) -> Camera:
    text = read_text(path, _MAX_CAMERA_BYTES).replace("\t", " ").replace("\xa0", " ")
    fields = parse_yaml(text, path)
    camera = convert(fields, Camera, path)
    if not (min(camera.size) > 0 and camera.width * camera.height <= MAX_IMAGE_PIXELS):
        raise InputError(path, f"the size {camera.width} x {camera.height} cannot be an image's")
    if not (
        1 <= camera.fx < 1e7
        and 1 <= camera.fy < 1e7
        and abs(camera.cx) < 1e7
        and abs(camera.cy) < 1e7
    ):
        raise InputError(path, "fx and fy must be focal lengths in pixels, and cx and cy finite")
    return camera


def _by_frame(rows: list[TableRow], column: str) -> list[TableRow]:
    numbered: dict[int, TableRow] = {}
    for row in rows:
        frame = row.whole(column)
        if frame in numbered:
            raise row.error(f"{column} {frame} is listed twice")
        if not 0 <= frame < len(rows):
            raise row.error(f"{column} is {frame}, but images count from 0 to {len(rows) - 1}")
        numbered[frame] = row
    return [numbered[frame] for frame in range(len(rows))]


def _by_time(rows: list[TableRow], column: str) -> list[TableRow]:
    try:
        times = [row.number(column) for row in rows]
    except InputError:
        # A time serves only to order the rows, so one that is no number leaves them as they are.
        return rows
    if times == sorted(times):
        return rows
    if len(set(times)) < len(times):
        cause = f"its rows are not in the order of {column}, and some share a time"
        raise InputError(rows[0].path, f"{cause}; add a `frame` column to pair them with images")
    warn(f"{rows[0].path}: its rows are out of order, and are paired with the images by {column}")
    return [rows[position] for position in np.argsort(times)]


def _in_order_of_images(rows: list[TableRow]) -> list[TableRow]:
    names = list(rows[0].cells)
    for name in _FRAME_COLUMNS:
        if name in names:
            return _by_frame(rows, name)
    for name in _TIME_COLUMNS:
        for position, _ in TIME.columns_for(name, names):
            return _by_time(rows, names[position])
    return rows


def _read_poses(path: Path) -> list[Pose]:
    rows = list(read_table(path, _COLUMNS[1:], measures=_MEASURES))
    if not rows:
        raise InputError(path, "has no poses")
    poses = []
    for row in _in_order_of_images(rows):
        quaternion = [row.number(name) for name in _COLUMNS[4:]]
        if abs(math.hypot(*quaternion) - 1) > _UNIT_TOLERANCE:
            raise row.error(
                f"the quaternion has length {math.hypot(*quaternion):.4g}; a rotation needs unit length"
            )
        rotation = scipy.spatial.transform.Rotation.from_quat(
            quaternion, scalar_first=True
        ).as_matrix()
        poses.append(Pose(rotation, np.array([row.measured(name) for name in _MEASURES])))
    return poses


def _check_count(folder: Path, kind: str, poses: int) -> None:
    pattern = re.escape(_FILES[kind]).replace(re.escape("{:07d}"), r"\d+")
    names = set(os.listdir(folder / kind)) if (folder / kind).is_dir() else set()  # noqa: PTH208 (names alone)
    found = sum(bool(re.fullmatch(pattern, name)) for name in names)
    absent = next(
        (name for frame in range(poses) if (name := _FILES[kind].format(frame)) not in names), None
    )
    if absent or found != poses:
        first = ""
        if absent:
            first = f"; the first that is missing is {absent}"
        raise InputError(
            folder / kind, f"has {found:,} images, but {POSES} has {poses:,} poses{first}"
        )


class Trajectory:
    """Poses are read at once, images when asked for. Each pose is turned by `turn_deg` about the world's z."""

    def __init__(self, folder: Path, turn_deg: float = PUBLISHED_TURN_DEG) -> None:
        self.folder = folder
        self.camera = _read_camera(folder / CAMERA)
        turn = Pose.from_yaw(math.radians(turn_deg))
        self.world_from_camera = [turn @ pose for pose in _read_poses(folder / POSES)]
        self.has_color = (folder / "color").is_dir()  # only videos need it
        for kind in ("depth", "labels", *["color"] * self.has_color):
            _check_count(folder, kind, len(self))

    def __len__(self) -> int:
        return len(self.world_from_camera)

    def _path(self, kind: str, frame: int) -> Path:
        return self.folder / kind / _FILES[kind].format(frame)

    def _one_channel(self, path: Path) -> np.ndarray:
        pixels = read_unchanged(path)
        (width, height) = self.camera.size
        if pixels.ndim != 2:
            raise InputError(
                path, f"has {pixels.shape[2]} channels, but one number to a pixel is needed"
            )
        if pixels.shape != (height, width):
            raise InputError(
                path, f"is {pixels.shape[1]} x {len(pixels)}, but {CAMERA} says {width} x {height}"
            )
        return pixels

    def depth_m(self, frame: int) -> NDArray[np.float32]:
        """(H, W); NaN, infinite and negative readings come back as 0, a hole."""
        path = self._path("depth", frame)
        stored = self._one_channel(path)
        depth = stored.astype(np.float32, copy=False)
        depth[~((depth > 0) & (depth < np.inf))] = 0
        typical = typical_depth(depth)
        if typical >= MILLIMETRES_FROM or stored.dtype.kind != "f":
            raise InputError(
                path, f"holds {stored.dtype} with a median of {typical:g}, which looks like millimetres; "
                "depth must be float32 metres"
            )  # fmt: skip
        return depth

    def labels(self, frame: int) -> NDArray[np.uint8]:
        path = self._path("labels", frame)
        labels = self._one_channel(path)
        if labels.max() >= len(CLASSES) or labels.min() < 0:
            unknown = np.setdiff1d(labels, range(len(CLASSES)))[:5].tolist()
            raise InputError(
                path,
                f"has the unknown class ids {unknown}; they must run from 0 to {len(CLASSES) - 1}",
            )
        return labels.astype(np.uint8, copy=False)

    def color(self, frame: int) -> Image:
        if not self.has_color:
            return np.repeat(
                np.clip(self.depth_m(frame) * 40, 0, 255).astype(np.uint8)[..., None], 3, axis=2
            )
        return read_color(self._path("color", frame))


def _tiff(depth_m: NDArray[np.float32]) -> bytes:
    deflate = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_ADOBE_DEFLATE]
    return cv2.imencode(".tiff", depth_m, [*deflate, cv2.IMWRITE_TIFF_PREDICTOR, 1])[1].tobytes()


def write_trajectory(folder: Path, camera: Camera, shots: Iterable[TrajectoryFrame]) -> None:
    """Poses are stored a quarter turn back, so that every reader of the published layout puts them right."""
    back = Pose.from_yaw(-math.radians(PUBLISHED_TURN_DEG))
    rows = []
    with atomic_path(folder) as scratch:
        for kind in _FILES:
            (scratch / kind).mkdir(parents=True)
        for frame, shot in enumerate(shots):
            files = (
                encode_image(shot.color, ".png"),
                _tiff(shot.depth_m),
                encode_image(shot.labels, ".png"),
            )
            for (kind, name), data in zip(_FILES.items(), files, strict=True):
                (scratch / kind / name.format(frame)).write_bytes(data)
            pose = back @ shot.world_from_camera
            rotation = scipy.spatial.transform.Rotation.from_matrix(pose.rotation)
            quaternion = rotation.as_quat(canonical=True, scalar_first=True)
            rows.append(
                [round(shot.time_s * 1e9), *np.round([*pose.translation, *quaternion], 9).tolist()]
            )
        write_table(scratch / POSES, _COLUMNS, rows)
        lens = {name: float(getattr(camera, name)) for name in ("fx", "fy", "cx", "cy")}
        (scratch / CAMERA).write_text(
            yaml.safe_dump(lens | {"width": camera.width, "height": camera.height})
        )
