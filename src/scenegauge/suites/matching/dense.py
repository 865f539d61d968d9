"""Where every object pixel of one view lies in another."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.errors import InputError, unknown_name
from scenegauge.formats.nonrigid.geometry import ViewGeometry, camera_file, read_view_geometry
from scenegauge.formats.nonrigid.views import read_mask, sibling
from scenegauge.render.raster import Raster, rasterise
from scenegauge.suites.matching.truth import read_surfaces, true_positions

Source = Literal["auto", "mesh", "uv"]
_HIDDEN_BEYOND_PX = 2.0  # how far a point must lie behind a surface, in widths of a pixel there


@dataclass(frozen=True, slots=True, eq=False)
class Correspondence:
    """Images of the first view's size."""

    positions: NDArray[np.float32]  # (H, W, 2): x, y in view 2; NaN where unknown
    visible: BoolArray  # an object pixel that view 2 shows too
    occluded: BoolArray  # an object pixel that is hidden in view 2, or outside it


def _assembled(mask: BoolArray, positions: FloatArray, seen: BoolArray) -> Correspondence:
    image = np.full((*mask.shape, 2), np.nan, np.float32)
    visible = np.zeros_like(mask)
    image[mask] = positions
    visible[mask] = seen
    return Correspondence(image, visible, mask & ~visible)


def _raster(view: ViewGeometry) -> Raster:
    return rasterise(view.vertices, view.faces, view.camera, view.world_from_camera)


def _planes(raster: Raster, faces: IntArray) -> tuple[FloatArray, FloatArray]:
    """Normals n and offsets d of faces, with n.x = d in the camera's frame. The sign of d is the side that shows."""
    a, b, c = np.moveaxis(raster.points_camera[raster.faces], 1, 0)
    normals = np.cross(b - a, c - a)
    return normals[faces], (normals * a).sum(axis=1)[faces]


def _by_mesh(first: ViewGeometry, second: ViewGeometry) -> Correspondence:
    before = _raster(first)
    after = _raster(second)
    mask = before.hit
    camera = second.camera
    faces = before.triangle[mask]
    points = np.einsum(
        "pk,pkc->pc", before.barycentrics()[mask], after.points_camera[after.faces[faces]]
    )
    positions = camera.project(points)
    inside = camera.contains(positions)
    x, y = np.where(inside[:, None], np.floor(positions + 0.5), 0).astype(int).T
    shown = after.triangle[y, x]
    depth = points[:, 2]
    normals, offsets = _planes(after, shown)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The shown face's depth on the point's own ray: at the pixel's centre a steep face is much nearer or further.
        on_ray = offsets * depth / (normals * points).sum(axis=1)
    slack = _HIDDEN_BEYOND_PX * depth / camera.fx
    in_front = (
        (shown < 0) | (depth < after.depth_m[y, x] + slack) | (np.abs(depth - on_ray) < slack)
    )
    same_side = _planes(before, faces)[1] * _planes(after, faces)[1] > 0
    return _assembled(mask, positions, inside & in_front & same_side)


def _by_uv(path1: Path, path2: Path) -> Correspondence:
    mask = read_mask(sibling(path1, "bgmask"))
    (first, second) = read_surfaces([path1, path2])
    positions, found = true_positions(first, second, np.argwhere(mask)[:, ::-1].astype(np.float64))
    return _assembled(mask, np.where(found[:, None], positions, np.nan), found)


def dense_correspondence(
    rgb_path1: str | PathLike[str], rgb_path2: str | PathLike[str], source: Source = "auto"
) -> Correspondence:
    """From the first view to the second.

    "mesh" needs a generated set, is exact and also places hidden pixels. "uv" is the benchmark's truth: whole pixels,
    and a pixel without one counts as occluded. "auto" takes the mesh where there is one.
    """
    if source not in ("auto", "mesh", "uv"):
        raise unknown_name("source", source, ("auto", "mesh", "uv"))
    path1 = Path(rgb_path1)
    path2 = Path(rgb_path2)
    if source == "uv" or (source == "auto" and not camera_file(path1).is_file()):
        return _by_uv(path1, path2)
    first = read_view_geometry(path1)
    second = read_view_geometry(path2)
    if first.source != second.source:
        raise InputError(path2, f"is not a view of the same sequence as {path1}")
    return _by_mesh(first, second)
