"""A z-buffer rasteriser: which triangle each pixel shows, and how far away.

With camera-frame corners a, b, c and a pixel's ray d = (x, y, 1), the weights d.(b x c), d.(c x a) and d.(a x b) all
have the sign of det(a, b, c) inside the triangle, and their sum over that determinant is 1 / depth. They are linear in
the pixel, so each row is one span, and no triangle has to be cut at the camera's plane. Neighbours compute the same
numbers for a shared edge, which leaves no cracks.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.cameras import Camera
from scenegauge.geometry.poses import Pose

Index = int | np.uint32 | np.intp  # unsigned indices spare kernels the test for negative ones
Lens = tuple[float, float, float, float]
Vector = tuple[float, float, float]
Corners = tuple[Index, Index, Index]


@kernel
def edge_plane(points: FloatArray, first: Index, second: Index) -> Vector:
    """The cross product of two rows of `points`."""
    ax, ay, az = points[first, 0], points[first, 1], points[first, 2]
    bx, by, bz = points[second, 0], points[second, 1], points[second, 2]
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@kernel
def _project(
    vertices: FloatArray,
    matrix: FloatArray,
    lens: Lens,
    near_m: float,
    points: FloatArray,
    pixels: FloatArray,
) -> None:
    fx, fy, cx, cy = lens
    for n in range(len(vertices)):
        x, y, z = vertices[n, 0], vertices[n, 1], vertices[n, 2]
        for i in range(3):
            points[n, i] = matrix[i, 0] * x + matrix[i, 1] * y + matrix[i, 2] * z + matrix[i, 3]
        inverse = 1.0 / points[n, 2] if points[n, 2] >= near_m else np.nan
        pixels[n, 0], pixels[n, 1] = (
            fx * points[n, 0] * inverse + cx,
            fy * points[n, 1] * inverse + cy,
        )


@kernel
def _is_beyond_one_side(
    points: FloatArray, corners: Corners, lens: Lens, width: int, height: int
) -> bool:
    fx, fy, cx, cy = lens
    sides = 15  # a bit for each side of the view
    for corner in corners:
        z = points[corner, 2]
        u = fx * points[corner, 0] + cx * z
        v = fy * points[corner, 1] + cy * z
        sides &= (u < -z) + 2 * (u > width * z) + 4 * (v < -z) + 8 * (v > height * z)
    return sides != 0


@kernel
def _pixels_between(a: float, b: float, c: float, count: int) -> tuple[float, float]:
    """The first and last of `count` pixels along one axis that lie within three corners' extent."""
    first = max(0.0, np.ceil(min(min(a, b), c) - 1e-6))
    last = min(count - 1.0, np.floor(max(max(a, b), c) + 1e-6))
    return first, last


@kernel
def _fill_triangle(
    points: FloatArray,
    corners: Corners,
    number: int,
    window: tuple[float, float, float, float],
    lens: Lens,
    nearest: float,
    cull_back: bool,
    nearness: FloatArray,
    triangle: IntArray,
) -> None:
    fx, fy, cx, cy = lens
    a, b, c = corners
    left, right, top, bottom = window
    p, q, r = edge_plane(points, b, c), edge_plane(points, c, a), edge_plane(points, a, b)
    det = points[a, 0] * p[0] + points[a, 1] * p[1] + points[a, 2] * p[2]
    if not abs(det) > 1e-18 or (cull_back and det > 0):
        return
    sign = 1.0 if det > 0 else -1.0
    slope = (p[0] + q[0] + r[0]) / (det * fx)
    for row in range(int(top), int(bottom) + 1):
        y = (row - cy) / fy
        low, high, total = left, right, 0.0
        for plane in (p, q, r):
            rest = plane[1] * y + plane[2]
            total += rest
            if plane[0] * sign > 0:
                low = max(low, cx - fx * rest / plane[0] - 1e-9)
            elif plane[0] * sign < 0:
                high = min(high, cx - fx * rest / plane[0] + 1e-9)
            elif rest * sign < 0:
                high = -1.0
        if low > high:
            continue
        base = total / det - slope * cx
        for column in range(np.uint32(np.ceil(low)), np.uint32(high + 1)):
            inverse = base + slope * column
            if nearness[np.uint32(row), column] < inverse <= nearest:
                nearness[np.uint32(row), column] = inverse
                triangle[np.uint32(row), column] = number


@kernel
def _fill(
    points: FloatArray,
    pixels: FloatArray,
    faces: IntArray,
    lens: Lens,
    near_m: float,
    cull_back: bool,
    nearness: FloatArray,
    triangle: IntArray,
) -> None:
    height, width = triangle.shape
    nearest = 1.0 / near_m
    for n in range(len(faces)):
        a, b, c = np.uint32(faces[n, 0]), np.uint32(faces[n, 1]), np.uint32(faces[n, 2])
        ua, ub, uc = pixels[a, 0], pixels[b, 0], pixels[c, 0]
        if not np.isnan(ua + ub + uc):
            left, right = _pixels_between(ua, ub, uc, width)
            if left > right:
                continue
            top, bottom = _pixels_between(pixels[a, 1], pixels[b, 1], pixels[c, 1], height)
            if top > bottom:
                continue
        else:  # a corner is behind the near plane, so the corners do not bound it
            is_all_behind = np.isnan(ua) and np.isnan(ub) and np.isnan(uc)
            if is_all_behind or _is_beyond_one_side(points, (a, b, c), lens, width, height):
                continue
            left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
        window = (left, right, top, bottom)
        _fill_triangle(points, (a, b, c), n, window, lens, nearest, cull_back, nearness, triangle)


@kernel
def _weights(
    points: FloatArray, faces: IntArray, lens: Lens, triangle: IntArray, out: FloatArray
) -> None:
    fx, fy, cx, cy = lens
    last = -1
    p = q = r = (0.0, 0.0, 0.0)
    for row in range(triangle.shape[0]):
        y = (row - cy) / fy
        for column in range(triangle.shape[1]):
            n = triangle[row, column]
            if n < 0:
                continue
            if n != last:
                a, b, c, last = (
                    np.uint32(faces[n, 0]),
                    np.uint32(faces[n, 1]),
                    np.uint32(faces[n, 2]),
                    n,
                )
                p, q, r = (
                    edge_plane(points, b, c),
                    edge_plane(points, c, a),
                    edge_plane(points, a, b),
                )
            x = (column - cx) / fx
            wa, wb, wc = (
                p[0] * x + p[1] * y + p[2],
                q[0] * x + q[1] * y + q[2],
                r[0] * x + r[1] * y + r[2],
            )
            scale = 1.0 / (wa + wb + wc)
            out[row, column, 0], out[row, column, 1], out[row, column, 2] = (
                wa * scale,
                wb * scale,
                wc * scale,
            )


@kernel
def _nearest_labels(
    points: FloatArray,
    faces: IntArray,
    labels: IntArray,
    lens: Lens,
    triangle: IntArray,
    out: IntArray,
) -> None:
    fx, fy, cx, cy = lens
    for row in range(triangle.shape[0]):
        y = (row - cy) / fy
        for column in range(triangle.shape[1]):
            n = triangle[row, column]
            if n < 0:
                continue
            a, b, c = np.uint32(faces[n, 0]), np.uint32(faces[n, 1]), np.uint32(faces[n, 2])
            label = labels[a]
            if label != labels[b] or label != labels[c]:
                x = (column - cx) / fx
                p, q, r = (
                    edge_plane(points, b, c),
                    edge_plane(points, c, a),
                    edge_plane(points, a, b),
                )
                wa, wb = abs(p[0] * x + p[1] * y + p[2]), abs(q[0] * x + q[1] * y + q[2])
                wc = abs(r[0] * x + r[1] * y + r[2])
                if wb > wa or wc > wa:
                    label = labels[b] if wb >= wc else labels[c]
            out[row, column] = label


def lens_of(camera: Camera) -> Lens:
    return float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)


@dataclass(frozen=True, slots=True, eq=False)
class Raster:
    """One view of a mesh. Images are (H, W)."""

    camera: Camera
    triangle: NDArray[np.int32]  # row of `faces`; negative where nothing is hit
    nearness: NDArray[np.float32]  # 1 / depth; 0 where nothing is hit
    points_camera: FloatArray  # (N, 3), the mesh's vertices
    faces: NDArray[np.int32]

    @property
    def hit(self) -> BoolArray:
        return self.triangle >= 0

    @property
    def depth_m(self) -> NDArray[np.float32]:
        """z along the camera's axis; 0 where nothing is hit."""
        return np.divide(
            1, self.nearness, out=np.zeros_like(self.nearness), where=self.nearness > 0
        )

    def barycentrics(self) -> FloatArray:
        """(H, W, 3) perspective-correct weights of the corners of each pixel's triangle; 0 where nothing is hit."""
        out = np.zeros((*self.triangle.shape, 3))
        _weights(self.points_camera, self.faces, lens_of(self.camera), self.triangle, out)
        return out

    def vertex_labels(self, labels: IntArray, empty: int = -1) -> NDArray[np.int32]:
        """An instance mask from (N,) labels: each pixel takes the label of its triangle's nearest corner."""
        if len(labels) != len(self.points_camera):
            raise ValueError(f"{len(labels)} labels for {len(self.points_camera)} vertices")
        out = np.full(self.triangle.shape, empty, np.int32)
        labels = np.require(labels, np.int32, ("C", "W"))
        _nearest_labels(
            self.points_camera, self.faces, labels, lens_of(self.camera), self.triangle, out
        )
        return out

    def face_labels(self, labels: IntArray, empty: int = -1) -> NDArray[np.int32]:
        """An instance mask from (M,) labels, one for each triangle."""
        return np.append(labels, empty).astype(np.int32)[self.triangle]


def project_points(
    vertices_world: FloatArray, camera: Camera, world_from_camera: Pose, near_m: float
) -> tuple[FloatArray, FloatArray]:
    """(N, 3) camera-frame points and their (N, 2) pixel positions, which are NaN nearer than `near_m`."""
    vertices = np.require(vertices_world, np.float64, ("C", "W"))
    points = np.empty((len(vertices), 3))
    pixels = np.empty((len(vertices), 2))
    _project(
        vertices, world_from_camera.inverse().matrix, lens_of(camera), float(near_m), points, pixels
    )
    return points, pixels


def rasterise(
    vertices_world: FloatArray,
    faces: IntArray,
    camera: Camera,
    world_from_camera: Pose,
    near_m: float = 0.02,
    cull_back: bool = False,
) -> Raster:
    """Draw (M, 3) triangles. With `cull_back`, only those whose corners run anticlockwise as the camera sees them.

    Pass float64 vertices and int32 faces to save a copy for each view.
    """
    corners = np.require(faces, np.int32, ("C", "W")).reshape(-1, 3)
    if len(corners) and corners.view(np.uint32).max() >= len(vertices_world):
        raise ValueError("a face names a vertex that does not exist")
    points, pixels = project_points(vertices_world, camera, world_from_camera, near_m)
    nearness = np.zeros((camera.height, camera.width), np.float32)
    triangle = np.full((camera.height, camera.width), -1, np.int32)
    _fill(points, pixels, corners, lens_of(camera), float(near_m), cull_back, nearness, triangle)
    return Raster(camera, triangle, nearness, points, corners)
