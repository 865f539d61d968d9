"""Meshes with their colours and textures, turned so that z is up."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_bytes, read_text
from scenegauge.core.limits import MAX_IMAGE_PIXELS
from scenegauge.formats.folders import child
from scenegauge.formats.media.images import fit_within
from scenegauge.formats.meshes.mesh_loading import MAX_MESH_BYTES, check_face_count, loading_mesh

MESH_SUFFIXES = (".obj", ".glb", ".gltf")
MAX_MESH_FACES = 1_000_000
_TEXTURE_PX = 1024
_MAP_OPTIONS = re.compile(r"^(-[a-z]+( +(on|off|[-+.\d]+))+ +)+")


@dataclass(frozen=True, slots=True, eq=False)
class TexturedMesh:
    """A vertex on a seam of the texture is repeated for each side."""

    vertices: FloatArray  # (N, 3)
    faces: IntArray  # (M, 3)
    uv: FloatArray  # (N, 2); v = 0 is the bottom row of a texture. Zero where the file gives none
    colors: FloatArray  # (N, 3) from 0 to 1; they multiply the texture
    textures: tuple[Image, ...]
    face_textures: IntArray  # (M,), negative for none


def find_meshes(path: Path) -> list[Path]:
    """The mesh at `path`, or those below it."""
    if not path.exists():
        raise InputError(path, "no such file or folder")
    below = (each for each in path.rglob("*") if not each.name.startswith("."))
    found = [
        each
        for each in ([path] if path.is_file() else sorted(below))
        if each.suffix.lower() in MESH_SUFFIXES
    ]
    if not found:
        raise InputError(path, f"holds no mesh ({', '.join(MESH_SUFFIXES)})")
    return found


class _Assets:
    """The files that a mesh names, found in or below its folder however its exporter spelt them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, name: str) -> bytes:
        name = _MAP_OPTIONS.sub("", name.strip()).strip('"').replace("\\", "/")
        spellings = [
            each for spelt in (name, unquote(name)) for each in (spelt, spelt.rpartition("/")[2])
        ]
        inside = [
            each
            for each in spellings
            if each and not each.startswith("/") and ".." not in each.split("/")
        ]
        path = child(self._folder, *inside)
        if path is None:
            raise FileNotFoundError(name)
        is_material = path.suffix.lower() == ".mtl"
        if is_material:
            return read_text(path, MAX_MESH_BYTES).encode()
        return read_bytes(path, MAX_MESH_BYTES)

    __getitem__ = get


def _load_scene(path: Path) -> Any:
    import trimesh

    resolver = _Assets(path.parent)
    if path.suffix.lower() != ".obj":
        return trimesh.load_scene(str(path), resolver=resolver, process=False)
    text = re.sub(r"(?m)^ +", "", read_text(path, MAX_MESH_BYTES).replace("\t", " "))
    return trimesh.load_scene(io.StringIO(text), file_type="obj", resolver=resolver, process=False)


def _part(geometry: Any, transform: FloatArray) -> TexturedMesh:
    vertices = np.asarray(geometry.vertices, float) @ transform[:3, :3].T + transform[:3, 3]
    faces = np.asarray(geometry.faces, np.int64).reshape(-1, 3)
    visual = geometry.visual
    given = getattr(visual, "uv", None)
    material = getattr(visual, "material", None)
    has_uv = given is not None and len(given) == len(vertices)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    # trimesh stands a 2 x 2 image in for a texture that it cannot find.
    textured = has_uv and image is not None and max(image.size) > 2
    colors = np.ones((len(vertices), 3))
    textures = []
    if textured and image is not None:
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise ValueError(f"its texture has more than {MAX_IMAGE_PIXELS:,} pixels")
        textures.append(fit_within(np.array(image.convert("RGB")), _TEXTURE_PX))
    elif visual.kind in ("vertex", "face"):
        colors = np.asarray(visual.vertex_colors)[:, :3] / 255
    elif material is not None:
        colors *= np.asarray(material.main_color)[:3] / 255
    if has_uv:
        uv = np.asarray(given, float)[:, :2]
    else:
        uv = np.zeros((len(vertices), 2))
    return TexturedMesh(
        vertices, faces, uv, colors, tuple(textures), np.full(len(faces), 0 if textured else -1)
    )


def joined(parts: list[TexturedMesh]) -> TexturedMesh:
    first_vertex = np.cumsum([0, *(len(part.vertices) for part in parts)])
    # Copies share theirs.
    textures = {id(texture): texture for part in parts for texture in part.textures}
    numbers = {key: number for number, key in enumerate(textures)}
    return TexturedMesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate(
            [part.faces + start for part, start in zip(parts, first_vertex, strict=False)]
        ),
        np.concatenate([part.uv for part in parts]),
        np.concatenate([part.colors for part in parts]),
        tuple(textures.values()),
        np.concatenate(
            [
                np.array([*(numbers[id(each)] for each in part.textures), -1])[part.face_textures]
                for part in parts
            ]
        ),
    )


def read_textured_mesh(path: Path, most_faces: int = MAX_MESH_FACES) -> TexturedMesh:
    # GlTF has y up.
    upright = np.eye(4)
    if path.suffix.lower() in (".glb", ".gltf"):
        upright = upright[[2, 0, 1, 3]]
    with loading_mesh(path), warnings.catch_warnings(action="ignore"):
        scene = _load_scene(path)
        placed = [scene.graph[node] for node in sorted(scene.graph.nodes_geometry, key=str)]
        surfaces = [(scene.geometry[name], upright @ transform) for transform, name in placed]
        surfaces = [each for each in surfaces if len(getattr(each[0], "faces", ()))]
        check_face_count(path, sum(len(geometry.faces) for geometry, _ in surfaces), most_faces)
        parts = [_part(*each) for each in surfaces]
    for part in parts:
        if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
            raise InputError(path, "has a face whose vertex is missing")
        if not (np.abs(part.vertices).max() < 1e15 and np.abs(part.uv).max() < 1e4):
            raise InputError(
                path, "has a vertex or a texture coordinate that is not finite, or far out of range"
            )
    return joined(parts)
