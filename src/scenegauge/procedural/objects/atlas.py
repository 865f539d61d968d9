"""Texture coordinates that can serve as truth: no two points of a surface share them, and their density is even."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose
from scenegauge.render.raster import rasterise

GUTTER = 0.006  # between charts: more than the 300 units within which the truth is sought
_GRID = 1024
_LEAST_COVER = 0.15  # of the unit square
_LEAST_DENSITY = 0.08  # a thin object of radius 1 has little surface, and needs less
_MOST_SPOILT = 0.02  # share of the surface
_PLANE_AXES = np.array([[1, 2], [2, 0], [0, 1]])


def face_normals(corners: FloatArray) -> FloatArray:
    """From (M, 3, 3) corners; each is as long as twice its face's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _areas(corners: FloatArray) -> FloatArray:
    padded = np.pad(corners, ((0, 0), (0, 0), (0, 3 - corners.shape[2])))
    return np.asarray(np.linalg.norm(face_normals(padded), axis=1) / 2)


def _shared_share(uv: FloatArray) -> float:
    """The share of the covered texels that two faces claim: those whose owner depends on the order of drawing."""
    points = np.column_stack([uv.reshape(-1, 2), np.ones(3 * len(uv))])
    faces = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
    owners = []
    # Off the round numbers that edges run along.
    camera = Camera(_GRID, _GRID, _GRID, _GRID, -0.4837, -0.5219)
    for order in (1, -1):
        points[:, :] /= points[:, 2:]
        points *= np.repeat(np.linspace(1, 2, len(uv))[::order], 3)[:, None]
        owners.append(rasterise(points, faces, camera, Pose.identity()).triangle)
    return float((owners[0] != owners[1]).sum() / max((owners[0] >= 0).sum(), 1))


def fault_of(corners: FloatArray, uv: FloatArray) -> str | None:
    """Why (M, 3, 2) coordinates of (M, 3, 3) corners cannot be truth; None if they can."""
    area = _areas(corners)
    uv_area = _areas(uv)
    if not uv_area.any():
        return "are missing"
    if uv.min() < -1e-4 or uv.max() > 1 + 1e-4:
        return "leave the range from 0 to 1"
    if _shared_share(uv) > _MOST_SPOILT / 4:
        return "overlap"
    if uv_area.sum() < min(_LEAST_COVER, _LEAST_DENSITY * area.sum()):
        return "cover too little of the texture"
    if area[uv_area * area.sum() < 0.1 * area * uv_area.sum()].sum() > _MOST_SPOILT * area.sum():
        return "are too uneven"
    return None


def _shelves(sizes: FloatArray) -> FloatArray | None:
    corners = np.zeros_like(sizes)
    x = GUTTER
    y = GUTTER
    height = 0.0
    for number in np.argsort(-sizes[:, 1], kind="stable").tolist():
        wide, high = sizes[number].tolist()
        if x + wide + GUTTER > 1:
            x = GUTTER
            y = y + height + GUTTER
            height = 0.0
        if x + wide + GUTTER > 1 or y + high + GUTTER > 1:
            return None
        corners[number] = (x, y)
        x = x + wide + GUTTER
        height = max(height, high)
    return corners


def packed(sizes: FloatArray) -> tuple[float, FloatArray] | None:
    """The scale at which (C, 2) rectangles fit the unit square, and their lower corners there."""
    scale = float(min(1 / sizes.max(), 1 / np.sqrt(sizes.prod(axis=1).sum())))
    for _ in range(50):
        corners = _shelves(sizes * scale)
        if corners is not None:
            return scale, corners
        scale *= 0.97
    return None


def _neighbouring_faces(corners: FloatArray) -> tuple[IntArray, IntArray]:
    _, welded = np.unique(corners.reshape(-1, 3).round(6), axis=0, return_inverse=True)
    ends = welded.reshape(-1, 3)
    following = np.roll(ends, 1, axis=1)
    keys = (np.minimum(ends, following) * len(welded) + np.maximum(ends, following)).ravel()
    order = np.argsort(keys, kind="stable")
    same = keys[order][1:] == keys[order][:-1]
    return order[1:][same] // 3, order[:-1][same] // 3


def unwrapped(corners: FloatArray) -> FloatArray | None:
    """(M, 3, 2) new coordinates: each connected patch that faces one way is projected along that axis."""
    count = len(corners)
    (first, second) = _neighbouring_faces(corners)
    normals = face_normals(corners)
    ways = np.vstack([np.eye(3), -np.eye(3)])
    facing = normals @ ways.T / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    adjacency = coo_array(
        (np.ones(2 * len(first)), (np.r_[first, second], np.r_[second, first])), (count, count)
    )
    smooth = facing
    for _ in range(6):  # a rough scan would otherwise fall into thousands of charts
        smooth = (smooth + adjacency @ smooth) / 4
    is_allowed = (facing > 0.3) | ~facing.any(axis=1, keepdims=True)
    way = np.where(is_allowed, smooth, -np.inf).argmax(axis=1)
    alike = way[first] == way[second]
    links = coo_array((np.ones(alike.sum()), (first[alike], second[alike])), (count, count))
    charts, chart = connected_components(links, directed=False)
    flat = np.take_along_axis(corners, _PLANE_AXES[way % 3][:, None, :], axis=2)
    low = np.full((charts, 2), np.inf)
    high = np.full((charts, 2), -np.inf)
    np.minimum.at(low, chart, flat.min(axis=1))
    np.maximum.at(high, chart, flat.max(axis=1))
    layout = packed(high - low)
    if layout is None:
        return None
    scale, places = layout
    return np.asarray((flat - low[chart, None]) * scale + places[chart, None])
