"""The user's own meshes, `FOLDER/<kind>/<any name>.glb`, and textures, `FOLDER/<surface>/<any name>.jpg`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from scenegauge.core.arrays import Image
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.formats.folders import IMAGE_SUFFIXES
from scenegauge.formats.media.images import fit_within, read_color
from scenegauge.formats.meshes.textured_mesh import TexturedMesh, read_textured_mesh
from scenegauge.procedural.rooms.kinds import KINDS

Surface = Literal["floor", "wall", "wood", "fabric", "worktop", "rug", "picture"]
MAX_FACES = 200_000  # a room may hold a dozen copies
_MESH_SUFFIXES = ".glb", ".gltf", ".obj", ".ply", ".stl"
_TEXTURE_PX = 512


@dataclass(frozen=True, slots=True)
class OwnAssets:
    """Files are read only when a room uses them."""

    meshes: Mapping[str, list[Path]] = field(default_factory=dict)  # by kind
    textures: Mapping[str, list[Path]] = field(default_factory=dict)  # by surface


def _name_among(folder_name: str, names: Collection[str]) -> str | None:
    """`Coffee_Tables` is `coffee table`."""
    words = " ".join(re.split(r"[\s_-]+", folder_name.strip().lower()))
    spellings = words, words.removesuffix("s"), words.removesuffix("es"), words.replace("ves", "f")
    return next((spelling for spelling in spellings if spelling in names), None)


def _filed(
    folder: Path, what: str, suffixes: Collection[str], names: Collection[str]
) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError(folder, "is not a folder")
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
        if is_hidden or path.suffix.lower() not in suffixes or not path.is_file():
            continue
        name = _name_among(parts[0], names)
        if name is None:
            raise InputError(path, f"must lie in a folder named for what it is: {', '.join(names)}")
        found.setdefault(name, []).append(path)
    if not found:
        raise InputError(folder, f"holds no {what} ({', '.join(suffixes)})")
    return found


def find_assets(meshes_folder: str | None, textures_folder: str | None) -> OwnAssets:
    meshes = {}
    textures = {}
    if meshes_folder:
        meshes = _filed(Path(meshes_folder), "mesh", _MESH_SUFFIXES, KINDS)
    if textures_folder:
        textures = _filed(Path(textures_folder), "image", IMAGE_SUFFIXES, get_args(Surface))
    return OwnAssets(meshes, textures)


@lru_cache(maxsize=32)
def _mesh(path: Path, _version: int) -> TexturedMesh:
    return read_textured_mesh(path, MAX_FACES)


@lru_cache(maxsize=32)
def _texture(path: Path, _version: int) -> Image:
    return fit_within(read_color(path), _TEXTURE_PX)


def own_mesh(path: Path) -> TexturedMesh:
    return _mesh(path, file_version(path))


def own_texture(path: Path) -> Image:
    return _texture(path, file_version(path))
