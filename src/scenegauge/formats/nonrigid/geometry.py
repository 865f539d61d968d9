"""What generated sets hold beyond the published layout: each sequence's meshes, and each view's camera."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError
from scenegauge.core.files import open_zip, read_member
from scenegauge.core.jsonio import read_typed, write_json
from scenegauge.core.limits import GIGABYTE, MEGABYTE
from scenegauge.formats.nonrigid.views import sibling
from scenegauge.formats.tables.npy import parse_numbers
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

GEOMETRY = "geometry.npz"
_Row = tuple[float, float, float, float]


class _CameraFile(msgspec.Struct, frozen=True):
    sequence: str
    level: int
    camera: Camera
    world_from_camera: tuple[_Row, _Row, _Row, _Row]


@dataclass(frozen=True, slots=True, eq=False)
class ViewGeometry:
    source: Path  # views with one source show the same meshes
    vertices: FloatArray  # (N, 3) world, at the view's level
    faces: IntArray
    camera: Camera
    world_from_camera: Pose


def camera_file(rgba: Path) -> Path:
    return sibling(rgba, "camera", ".json")


def write_camera(
    rgba: Path, sequence: str, level: int, camera: Camera, world_from_camera: Pose
) -> None:
    write_json(
        camera_file(rgba), _CameraFile(sequence, level, camera, world_from_camera.matrix.tolist())
    )


def write_geometry(
    sequence_folder: Path, vertices: FloatArray, faces: IntArray, instances: IntArray
) -> None:
    """`vertices` is (levels, N, 3) and `instances` has an id for each face. `numpy.savez` would record the time."""
    arrays = {
        "vertices": vertices.astype("<f4"),
        "faces": faces.astype("<i4"),
        "instances": instances.astype("<u2"),
    }
    with (
        atomic_path(sequence_folder / GEOMETRY) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as stream:
                np.save(stream, array)


def read_view_geometry(rgba: Path) -> ViewGeometry:
    stored = read_typed(camera_file(rgba), _CameraFile, MEGABYTE)
    if Path(stored.sequence).name != stored.sequence or not stored.camera.is_sound():
        raise InputError(camera_file(rgba), "does not describe a camera of a sequence in this set")
    path = rgba.absolute().parent.parent.parent / stored.sequence / GEOMETRY
    with open_zip(path) as archive:
        levels, faces = (
            parse_numbers(read_member(archive, f"{name}.npy", GIGABYTE), path)
            for name in ("vertices", "faces")
        )
    if (
        levels.shape[2:] != (3,)
        or faces.shape[1:] != (3,)
        or not ((faces >= 0) & (faces < levels.shape[1])).all()
    ):
        raise InputError(path, "is damaged: it holds no triangle mesh")
    if not 0 <= stored.level < len(levels):
        raise InputError(
            camera_file(rgba), f"names level {stored.level}, which {path} does not hold"
        )
    vertices = levels[stored.level].astype(np.float64)
    return ViewGeometry(
        path.resolve(), vertices, faces, stored.camera, Pose.from_matrix(stored.world_from_camera)
    )
