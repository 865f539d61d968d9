"""The compiled loops of `shading`: the light on each pixel, and its colour."""

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, Image, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.render.raster import Index, Lens, Vector, edge_plane
from scenegauge.render.textures import LEVELS

_RUN_PX = 24  # a texture's level of detail is chosen this often
_WHITE = 255 * 4096 * (1 | 1 << 20 | 1 << 40)
# Typed, so that one compiled helper serves them all.
_RED, _GREEN, _BLUE, _U, _V = np.arange(5, dtype=np.uint32)


@kernel
def _sunlit(shadow: FloatArray, u: float, v: float, nearness: float) -> float:
    """The lit share at a position on the shadow map, blended over four texels."""
    if not (0 <= u < shadow.shape[1] - 1 and 0 <= v < shadow.shape[0] - 1):
        return 1.0
    column, row = int(u), int(v)
    s, t = u - column, v - row
    upper = (1 - s) * (shadow[row, column] <= nearness) + s * (shadow[row, column + 1] <= nearness)
    lower = (1 - s) * (shadow[row + 1, column] <= nearness)
    lower += s * (shadow[row + 1, column + 1] <= nearness)
    return (1 - t) * upper + t * lower  # type: ignore[no-any-return]


@kernel
def _mix(
    values: FloatArray, corners: tuple[Index, Index, Index], weights: Vector, column: Index
) -> float:
    a, b, c = corners
    first = weights[0] * values[a, column]
    second = weights[1] * values[b, column]
    third = weights[2] * values[c, column]
    return first + second + third  # type: ignore[no-any-return]


@kernel
def _line(
    values: FloatArray,
    corners: tuple[Index, Index, Index],
    weights: Vector,
    steps: Vector,
    column: Index,
) -> tuple[float, float]:
    """A weighted sum at the first pixel of a run, and its change to the next."""
    return _mix(values, corners, weights, column), _mix(values, corners, steps, column)


@kernel
def _sample(texels: IntArray, start: int, wide: int, high: int, u: float, v: float) -> int:
    """Four texels blended with weights in 64ths, all three channels at once: each comes out 4096 times its value."""
    x = (int(u * 65536) & 65535) * wide + 32768
    y = (int(v * 65536) & 65535) * high + 32768
    column, row = x >> 16, y >> 16
    s, t = x >> 10 & 63, y >> 10 & 63
    # The texture repeats, so the neighbour beyond an edge is at the other edge.
    left = column - 1 if column else wide - 1
    right = column if column < wide else 0
    above = start + (row - 1 if row else high - 1) * wide
    below = start + (row if row < high else 0) * wide
    upper = texels[np.uint64(above + left)] * (64 - s) + texels[np.uint64(above + right)] * s
    lower = texels[np.uint64(below + left)] * (64 - s) + texels[np.uint64(below + right)] * s
    return upper * (64 - t) + lower * t  # type: ignore[no-any-return]


@kernel
def paint(
    points: FloatArray,
    faces: IntArray,
    lens: Lens,
    triangle: IntArray,
    vertex_data: FloatArray,
    face_data: FloatArray,
    texels: IntArray,
    levels: IntArray,
    light: FloatArray,
    out: Image,
) -> None:
    """Surface colour times `light`, which is (H, W, 4) with the share of haze last, or empty for none."""
    fx, fy, cx, cy = lens
    for row in range(np.uint64(triangle.shape[0])):
        y, end, width = (row - cy) / fy, 0, triangle.shape[1]
        while end < width:  # a short run of one triangle, along which every weighted sum is linear
            first, face = end, triangle[row, end]
            while end < min(width, first + _RUN_PX) and triangle[row, np.uint64(end)] == face:
                end += 1
            if face < 0:
                continue
            n, x = np.uint32(face), (first - cx) / fx
            a, b, c = corners = (
                np.uint32(faces[n, 0]),
                np.uint32(faces[n, 1]),
                np.uint32(faces[n, 2]),
            )
            p, q, r = edge_plane(points, b, c), edge_plane(points, c, a), edge_plane(points, a, b)
            at = p[0] * x + p[1] * y + p[2], q[0] * x + q[1] * y + q[2], r[0] * x + r[1] * y + r[2]
            step = p[0] * (1 / fx), q[0] * (1 / fx), r[0] * (1 / fx)
            total, total_step = at[0] + at[1] + at[2], step[0] + step[1] + step[2]
            reds, greens = (
                _line(vertex_data, corners, at, step, _RED),
                _line(vertex_data, corners, at, step, _GREEN),
            )
            blues = _line(vertex_data, corners, at, step, _BLUE)
            us, vs = (
                _line(vertex_data, corners, at, step, _U),
                _line(vertex_data, corners, at, step, _V),
            )
            texture, level, start, wide, high = int(face_data[n, 3]), 0, 0, 1, 1
            if texture >= 0:
                det = points[a, 0] * p[0] + points[a, 1] * p[1] + points[a, 2] * p[2]
                texels_per_pixel = abs(
                    face_data[n, 4] * det * det / (fx * fy * total * total * total)
                )
                while texels_per_pixel > 1.5 and level < LEVELS - 1:
                    level, texels_per_pixel = level + 1, texels_per_pixel * 0.25
                start, wide, high = (
                    levels[texture, level, 0],
                    levels[texture, level, 1],
                    levels[texture, level, 2],
                )
            tint = face_data[n, 0], face_data[n, 1], face_data[n, 2]
            for k in range(end - first):
                column, scale = np.uint64(first + k), 1.0 / (total + k * total_step)
                texel = _WHITE
                if texture >= 0:
                    texel = _sample(
                        texels,
                        start,
                        wide,
                        high,
                        (us[0] + k * us[1]) * scale,
                        (vs[0] + k * vs[1]) * scale,
                    )
                scale *= 1 / 4096
                red = (reds[0] + k * reds[1]) * scale * tint[0] * (texel & 0xFFFFF)
                green = (greens[0] + k * greens[1]) * scale * tint[1] * (texel >> 20 & 0xFFFFF)
                blue = (blues[0] + k * blues[1]) * scale * tint[2] * (texel >> 40)
                if len(light):
                    haze = light[row, column, 3]
                    red = red * light[row, column, 0] * (1 - haze) + haze * out[row, column, 0]
                    green = green * light[row, column, 1] * (1 - haze) + haze * out[row, column, 1]
                    blue = blue * light[row, column, 2] * (1 - haze) + haze * out[row, column, 2]
                out[row, column, 0] = np.uint8(min(max(red + 0.5, 0.0), 255.0))
                out[row, column, 1] = np.uint8(min(max(green + 0.5, 0.0), 255.0))
                out[row, column, 2] = np.uint8(min(max(blue + 0.5, 0.0), 255.0))


@kernel
def illuminate(
    points: FloatArray,
    faces: IntArray,
    lens: Lens,
    triangle: IntArray,
    normals: FloatArray,
    unlit: BoolArray,
    sources: FloatArray,
    haze_m: float,
    shadow: FloatArray,
    to_shadow: FloatArray,
    out: FloatArray,
) -> None:
    """All in the camera's frame. Rows of `sources`: up and sky; ground; the sun; then lamps, with their reach last."""
    fx, fy, cx, cy = lens
    last, det = -1, 0.0
    p = q = r = flat = (0.0, 0.0, 0.0)
    corners = (np.uint32(0), np.uint32(0), np.uint32(0))
    for row in range(triangle.shape[0]):
        y = (row - cy) / fy
        for column in range(triangle.shape[1]):
            n, x = triangle[row, column], (column - cx) * (1 / fx)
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
                corners, det = (
                    (a, b, c),
                    points[a, 0] * p[0] + points[a, 1] * p[1] + points[a, 2] * p[2],
                )
                nx, ny, nz = p[0] + q[0] + r[0], p[1] + q[1] + r[1], p[2] + q[2] + r[2]
                scale = (-1.0 if det > 0 else 1.0) / np.sqrt(nx * nx + ny * ny + nz * nz)
                flat = nx * scale, ny * scale, nz * scale
            wa, wb, wc = (
                p[0] * x + p[1] * y + p[2],
                q[0] * x + q[1] * y + q[2],
                r[0] * x + r[1] * y + r[2],
            )
            z = det / (wa + wb + wc)
            out[row, column, 3] = z * z / (z * z + haze_m * haze_m)
            red = green = blue = 1.0
            if not unlit[n]:
                nx, ny, nz = flat
                if len(normals):
                    sx = _mix(normals, corners, (wa, wb, wc), np.uint32(0))
                    sy = _mix(normals, corners, (wa, wb, wc), np.uint32(1))
                    sz = _mix(normals, corners, (wa, wb, wc), np.uint32(2))
                    if sx * sx + sy * sy + sz * sz > 0:
                        side = 1.0 if sx * nx + sy * ny + sz * nz > 0 else -1.0
                        scale = side / np.sqrt(sx**2 + sy**2 + sz**2)
                        nx, ny, nz = sx * scale, sy * scale, sz * scale
                up = 0.5 + 0.5 * (nx * sources[0, 0] + ny * sources[0, 1] + nz * sources[0, 2])
                sun = max(nx * sources[2, 0] + ny * sources[2, 1] + nz * sources[2, 2], 0.0)
                if sun > 0 and len(shadow):
                    lift = to_shadow[3, 0]  # off the surface, so that it does not shadow itself
                    px, py, pz = x * z + flat[0] * lift, y * z + flat[1] * lift, z + flat[2] * lift
                    w = 1 / (
                        to_shadow[2, 0] * px
                        + to_shadow[2, 1] * py
                        + to_shadow[2, 2] * pz
                        + to_shadow[2, 3]
                    )
                    u = (
                        to_shadow[0, 0] * px
                        + to_shadow[0, 1] * py
                        + to_shadow[0, 2] * pz
                        + to_shadow[0, 3]
                    ) * w
                    v = (
                        to_shadow[1, 0] * px
                        + to_shadow[1, 1] * py
                        + to_shadow[1, 2] * pz
                        + to_shadow[1, 3]
                    ) * w
                    sun *= _sunlit(shadow, u, v, w * (1 + 0.5 * lift * w))
                red = up * sources[0, 3] + (1 - up) * sources[1, 3] + sun * sources[2, 3]
                green = up * sources[0, 4] + (1 - up) * sources[1, 4] + sun * sources[2, 4]
                blue = up * sources[0, 5] + (1 - up) * sources[1, 5] + sun * sources[2, 5]
                for lamp in range(3, len(sources)):
                    lx, ly, lz = (
                        sources[lamp, 0] - x * z,
                        sources[lamp, 1] - y * z,
                        sources[lamp, 2] - z,
                    )
                    squared = lx * lx + ly * ly + lz * lz + 1e-12
                    share = max(nx * lx + ny * ly + nz * lz, 0.0) / np.sqrt(squared)
                    share /= 1 + squared / sources[lamp, 6] ** 2
                    red, green = red + share * sources[lamp, 3], green + share * sources[lamp, 4]
                    blue += share * sources[lamp, 5]
            out[row, column, 0], out[row, column, 1], out[row, column, 2] = red, green, blue
