"""Smooth outlines at little cost: where two pixels show different triangles, blend them by where the edge passes."""

import numpy as np

from scenegauge.core.arrays import FloatArray, Image, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.render.raster import Index, Lens, Raster, edge_plane, lens_of

_LEAST_CONTRAST = 12  # summed over the channels; fainter edges show no steps


@kernel
def _reach(
    points: FloatArray, faces: IntArray, n: int, x: float, y: float, dx: float, dy: float
) -> float:
    """How many steps (dx, dy) triangle `n` goes on from the ray (x, y); negative if that edge runs along the step."""
    reach, steep = 2.0, True
    for corner in range(3):
        plane = edge_plane(
            points, np.uint32(faces[n, corner]), np.uint32(faces[n, (corner + 1) % 3])
        )
        steps = -(plane[0] * x + plane[1] * y + plane[2]) / (plane[0] * dx + plane[1] * dy)
        if 0 <= steps < reach:
            reach, steep = steps, (abs(plane[0]) >= abs(plane[1])) == (dy == 0)
    return reach if steep else -1.0


@kernel
def _contrast(image: Image, r0: Index, c0: Index, r1: Index, c1: Index) -> float:
    contrast = 0.0
    for i in range(3):
        contrast += abs(float(image[r0, c0, i]) - float(image[r1, c1, i]))
    return contrast


@kernel
def _blend(
    points: FloatArray,
    faces: IntArray,
    lens: Lens,
    triangle: IntArray,
    nearness: FloatArray,
    sharp: Image,
    out: Image,
) -> None:
    fx, fy, cx, cy = lens
    height, width = triangle.shape
    for down in range(2):
        for row in range(height - down):
            for column in range(width - 1 + down):
                r0, c0 = np.uint32(row), np.uint32(column)
                r1, c1 = np.uint32(row + down), np.uint32(column + 1 - down)
                if triangle[r0, c0] == triangle[r1, c1]:
                    continue
                if _contrast(sharp, r0, c0, r1, c1) < _LEAST_CONTRAST:
                    continue
                sign = 1.0
                if nearness[r1, c1] > nearness[r0, c0]:  # the nearer triangle owns the outline
                    r0, c0, r1, c1, sign = r1, c1, r0, c0, -1.0
                x, y = (c0 - cx) / fx, (r0 - cy) / fy
                reach = _reach(
                    points, faces, triangle[r0, c0], x, y, sign * (1 - down) / fx, sign * down / fy
                )
                if not 0 <= reach <= 1:
                    continue
                if reach > 0.5:
                    r0, c0, r1, c1 = r1, c1, r0, c0
                for i in range(3):
                    mixed = out[r0, c0, i] + abs(reach - 0.5) * (
                        float(sharp[r1, c1, i]) - float(out[r0, c0, i])
                    )
                    out[r0, c0, i] = np.uint8(mixed + 0.5)


def smooth_edges(image: Image, raster: Raster) -> Image:
    out = image.copy()
    _blend(
        raster.points_camera,
        raster.faces,
        lens_of(raster.camera),
        raster.triangle,
        raster.nearness,
        image,
        out,
    )
    return out
