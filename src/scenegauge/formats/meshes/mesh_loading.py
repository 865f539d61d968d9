"""The limits and errors of every mesh file that trimesh reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenegauge.core.errors import InputError, describe
from scenegauge.core.limits import MEGABYTE, spoken_size
from scenegauge.formats.meshes.gltf_extensions import check_gltf_extensions

MAX_MESH_BYTES = 256 * MEGABYTE


@contextmanager
def loading_mesh(path: Path) -> Iterator[None]:
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(path, f"is larger than {spoken_size(MAX_MESH_BYTES)}")
    check_gltf_extensions(path)
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # trimesh raises whatever its parser meets
        raise InputError(path, f"cannot be read as a mesh ({describe(error)})") from error


def check_face_count(path: Path, count: int, most: int) -> None:
    if not 0 < count <= most:
        raise InputError(path, f"has {count:,} triangles; from 1 to {most:,} are needed")
