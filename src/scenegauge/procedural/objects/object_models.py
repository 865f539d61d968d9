"""The objects that are shown: generated packages, or the user's meshes made ready."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.files import file_version
from scenegauge.core.notices import warn
from scenegauge.core.seeding import rng_for
from scenegauge.formats.meshes.textured_mesh import TexturedMesh, read_textured_mesh
from scenegauge.procedural.objects.artwork import label
from scenegauge.procedural.objects.atlas import face_normals, fault_of, packed, unwrapped
from scenegauge.procedural.objects.subdivision import subdivided

_LONGEST_EDGE = 0.12  # in radii; longer edges would show a bend as facets
MOST_SUBDIVIDED_FACES = 120_000
_CELLS = 26  # along each side of a generated package


@dataclass(frozen=True, slots=True, eq=False)
class ObjectModel:
    """Centred on the origin, with a radius of 1."""

    name: str
    mesh: TexturedMesh
    # (M, 3, 2) for the corners of each face; the texture's own where those are usable.
    truth_uv: FloatArray


def _centred(vertices: FloatArray) -> FloatArray:
    moved = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    return np.asarray(moved / np.linalg.norm(moved, axis=1).max())


def grid_faces(rows: int, columns: int) -> IntArray:
    """The triangles of a grid of vertices that are numbered row by row."""
    index = np.arange(rows * columns).reshape(rows, columns)
    quads = np.stack(
        [index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1
    ).reshape(-1, 4)
    return np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])


def _shaped(cube: FloatArray, kind: str, rng: Generator) -> FloatArray:
    """Points on the cube from -1 to 1, moved onto a package."""
    roundness = {
        "box": 14.0,
        "can": 2.0,
        "bottle": rng.uniform(2, 3.5),
        "pouch": 2.6,
        "tub": rng.uniform(2, 5),
    }[kind]
    points = cube / np.linalg.norm(cube, 5 if kind == "pouch" else 24, axis=1, keepdims=True)
    across = points[:, :2]
    z = points[:, 2:]
    across *= np.abs(across).max(axis=1, keepdims=True) / np.linalg.norm(
        across + 1e-12, roundness, 1, keepdims=True
    )
    if kind == "bottle":
        across *= 1 - rng.uniform(0.4, 0.6) / (1 + np.exp(-9 * (z - rng.uniform(0.4, 0.6))))
    elif kind == "tub":
        across *= 1 + rng.uniform(0.08, 0.2) * z
    elif kind == "pouch":
        across[:, 1:] *= 1 - 0.75 * np.abs(z) ** 2.5
    if kind == "tub":
        width = rng.uniform(0.8, 1.1)
    else:
        width = rng.uniform(0.48, 0.8)
    depth = width * (rng.uniform(0.4, 0.75) if kind in ("box", "pouch") else 1)
    return np.asarray(points * (width, depth, 1))


def package(name: str, rng: Generator) -> ObjectModel:
    """A box, can, bottle, pouch or tub with a label of its own."""
    steps = np.linspace(0, 1, _CELLS + 1)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    x, y, z = np.eye(3)
    # Right and up, as seen from outside.
    sides = [(x, z), (-x, z), (y, z), (-y, z), (x, y), (x, -y)]
    cube = np.concatenate([(2 * grid - 1) @ np.array(side) + np.cross(*side) for side in sides])
    vertices = _centred(
        _shaped(cube, str(rng.choice(["box", "can", "bottle", "pouch", "tub"])), rng)
    )
    sheets = vertices.reshape(6, _CELLS + 1, _CELLS + 1, 3)
    sizes = np.column_stack(
        [
            np.linalg.norm(np.diff(sheets, axis=axis), axis=3).mean(axis=(1, 2)) * _CELLS
            for axis in (2, 1)
        ]
    )
    layout = packed(sizes)
    assert layout is not None  # six rectangles always fit
    uv = (grid * sizes[:, None] * layout[0] + layout[1][:, None]).reshape(-1, 2)
    faces = np.concatenate(
        [grid_faces(_CELLS + 1, _CELLS + 1) + side * len(grid) for side in range(6)]
    )
    mesh = TexturedMesh(
        vertices, faces, uv, np.ones_like(vertices), (label(rng),), np.zeros(len(faces), int)
    )
    return ObjectModel(name, mesh, uv[faces])


def _is_coarse(mesh: TexturedMesh) -> bool:
    corners = mesh.vertices[mesh.faces]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    areas = np.linalg.norm(face_normals(corners), axis=1)
    return bool(areas[longest > _LONGEST_EDGE].sum() > 0.2 * areas.sum())


def _labelled(mesh: TexturedMesh, truth_uv: FloatArray, name: str) -> TexturedMesh:
    corners = np.column_stack([mesh.faces.ravel(), truth_uv.reshape(-1, 2)])
    distinct, faces = np.unique(corners, axis=0, return_inverse=True)
    vertices = mesh.vertices[distinct[:, 0].astype(int)]
    texture = label(rng_for(0, "label", name))
    white = np.ones_like(vertices)
    first = np.zeros(len(truth_uv), int)
    return TexturedMesh(vertices, faces.reshape(-1, 3), distinct[:, 1:], white, (texture,), first)


@lru_cache(maxsize=12)
def _prepared(path: Path, name: str, modified_ns: int) -> tuple[ObjectModel, list[str]]:
    mesh = read_textured_mesh(path)
    remarks = []
    used, faces = np.unique(mesh.faces, return_inverse=True)
    if not face_normals(mesh.vertices[mesh.faces]).any():
        raise InputError(path, "has no face with an area")
    vertices = _centred(mesh.vertices[used])
    mesh = replace(
        mesh,
        vertices=vertices,
        faces=faces.reshape(-1, 3),
        uv=mesh.uv[used],
        colors=mesh.colors[used],
    )
    corners = mesh.vertices[mesh.faces]
    truth_uv = mesh.uv[mesh.faces]
    fault = fault_of(corners, truth_uv)
    if fault:
        made = unwrapped(corners)
        if made is None or fault_of(corners, made):
            raise InputError(
                path, f"its texture coordinates {fault}, and no usable set could be made; unwrap it"
            )
        truth_uv = made
        remarks.append(f"{path}: its texture coordinates {fault}, so the uv images use a new set")
    if not mesh.textures and not np.ptp(mesh.colors, axis=0).any():
        mesh = _labelled(mesh, truth_uv, name)
        remarks.append(f"{path}: no texture was found for it, so it is given a generated label")
    thing = ObjectModel(name, mesh, truth_uv)
    while 4 * len(thing.mesh.faces) <= MOST_SUBDIVIDED_FACES and _is_coarse(thing.mesh):
        thing = ObjectModel(name, *subdivided(thing.mesh, thing.truth_uv))
    return thing, remarks


def load_thing(path: Path, name: str) -> ObjectModel:
    thing, remarks = _prepared(path, name, file_version(path))
    for remark in remarks:
        warn(remark)
    return thing
