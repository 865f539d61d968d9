"""A user's mesh in the place of a built-in shape."""

from pathlib import Path

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.formats.meshes.textured_mesh import TexturedMesh
from scenegauge.geometry.surfaces import surface_points
from scenegauge.procedural.rooms.own_assets import own_mesh
from scenegauge.procedural.rooms.parts import Finish, Patch, Shape, Span
from scenegauge.render.shading import vertex_normals

_MOST_FLAT_FACES = 2000  # a coarser mesh is lit face by face, and a finer one smoothly
_TOP_CELL_M = 0.03
_TOP_LEVEL_M = 0.02


def _stretched(path: Path, mesh: TexturedMesh, bounds: FloatArray) -> FloatArray:
    """Its vertices, turned from facing +x to facing +y, and filling the bounds."""
    x, y, z = mesh.vertices.T
    turned = np.column_stack([-y, x, z])
    used = turned[np.unique(mesh.faces)]
    size = np.ptp(used, axis=0)
    if size.min() <= 1e-6 * size.max():
        raise InputError(path, "is flat, so it cannot be stretched to a box")
    shares = (turned - used.min(axis=0)) / size
    return np.asarray(bounds[0] + shares * (bounds[1] - bounds[0]))


def _outward(vertices: FloatArray, faces: IntArray) -> IntArray:
    corners = (vertices - vertices[faces].mean(axis=(0, 1)))[faces]
    return faces if np.linalg.det(corners).sum() >= 0 else faces[:, ::-1]


def _top(vertices: FloatArray, faces: IntArray) -> tuple[Span, Span, float] | None:
    """A level rectangle with nothing above it, grown from the middle of the largest such surface."""
    points, _ = surface_points(vertices, faces, _TOP_CELL_M / 3)
    origin = points[:, :2].min(axis=0)
    cells = ((points[:, :2] - origin) / _TOP_CELL_M).astype(int)
    heights = np.zeros(cells.max(axis=0) + 1)
    np.maximum.at(heights, tuple(cells.T), points[:, 2])
    levels = np.round(heights / _TOP_LEVEL_M).astype(int)
    counts = np.bincount(levels.ravel(), minlength=2)
    level = np.abs(levels - (1 + counts[1:].argmax())) <= 1
    if not level.any():
        return None
    where = np.argwhere(level)
    low = where[np.square(where - where.mean(axis=0)).sum(axis=1).argmin()]
    spans = np.array([low, low + 1])
    steps = [np.outer(end, axis) for end in ((-1, 0), (0, 1)) for axis in np.eye(2, dtype=int)]
    while steps:
        step = steps.pop(0)
        (x0, y0), (x1, y1) = grown = spans + step
        if min(x0, y0) >= 0 and (grown[1] <= level.shape).all() and level[x0:x1, y0:y1].all():
            spans = grown
            steps.append(step)
    (x0, y0), (x1, y1) = spans
    height = float(np.median(heights[x0:x1, y0:y1]))
    # A cell at the edge may be only partly covered.
    left, back = origin + (spans[0] + 1) * _TOP_CELL_M
    right, front = origin + (spans[1] - 1) * _TOP_CELL_M
    if min(right - left, front - back) < 0.1:
        return None
    return (left, right), (back, front), height


def _patch(mesh: TexturedMesh, vertices: FloatArray, faces: IntArray, finish: Finish) -> Patch:
    if len(mesh.faces) <= _MOST_FLAT_FACES:
        used = faces.ravel()
        own_faces = np.arange(len(used)).reshape(-1, 3)
    else:
        used, inverse = np.unique(faces, return_inverse=True)
        own_faces = inverse.reshape(-1, 3)
    normals = vertex_normals(vertices[used], own_faces)
    uv = mesh.uv[used] * (1, -1) + (0, 1)
    return Patch(vertices[used], normals, uv, own_faces, finish, mesh.colors[used])


def own_shape(path: Path, built_in: Shape, paint: Finish) -> Shape:
    """It fills the built-in shape's box. `paint` colours a mesh that has no colours."""
    mesh = own_mesh(path)
    vertices = _stretched(path, mesh, built_in.bounds)
    faces = _outward(vertices, mesh.faces)
    is_bare = not mesh.textures and bool((mesh.colors == 1).all())
    shape = Shape()
    for number in np.unique(mesh.face_textures).tolist():
        finish = Finish(paint.color if is_bare else (1, 1, 1))
        if number >= 0:
            finish = Finish((1, 1, 1), f"{path}#{number}", image=mesh.textures[number])
        shape.patches.append(_patch(mesh, vertices, faces[mesh.face_textures == number], finish))
    if built_in.top:
        shape.top = _top(vertices, faces)
    return shape
