"""Points that stand for a surface, whether it is a fine scan, a coarse model or a bare cloud."""

import numpy as np

from scenegauge.core.arrays import FloatArray, IntArray

_CHUNK = 200_000
_GOLDEN_STEPS = 0.7548776662466927, 0.5698402909980532


def face_areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    areas = np.empty(len(faces))
    for start in range(0, len(faces), _CHUNK):
        a, b, c = (vertices.take(corner, 0) for corner in faces[start : start + _CHUNK].T)
        crossed = np.cross(b - a, c - a)
        areas[start : start + _CHUNK] = np.sqrt(np.einsum("ij,ij->i", crossed, crossed)) / 2
    return areas


def spread_on_faces(
    vertices: FloatArray, faces: IntArray, areas: FloatArray, count: int
) -> tuple[FloatArray, IntArray]:
    """`count` points spread evenly by area, with no randomness, and the nearest corner of each."""
    totals = np.cumsum(areas)
    steps = np.arange(count) + 0.5
    chosen = np.minimum(np.searchsorted(totals, steps * totals[-1] / count), len(faces) - 1)
    corners = faces.take(chosen, axis=0)
    # A sequence that fills a square evenly.
    s, t = (each - np.floor(each) for each in np.outer(_GOLDEN_STEPS, steps))
    is_beyond = s + t > 1
    s, t = np.where(is_beyond, 1 - s, s), np.where(is_beyond, 1 - t, t)
    weights = np.column_stack([1 - s - t, s, t])
    points = np.einsum("nk,nki->ni", weights, vertices.take(corners, axis=0))
    return points, corners.take(3 * np.arange(count) + weights.argmax(axis=1))


def surface_points(
    vertices: FloatArray, faces: IntArray, spacing_m: float, limit: int = 1_000_000
) -> tuple[FloatArray, IntArray]:
    """Points about `spacing_m` apart, and for each the index of a vertex near it, to look up its label."""
    areas = face_areas(vertices, faces)
    if not areas.sum() > 0:
        kept = thin_out(vertices, spacing_m, limit)
        return vertices[kept], kept
    return spread_on_faces(vertices, faces, areas, int(min(areas.sum() / spacing_m**2 + 1, limit)))


def thin_out(points: FloatArray, spacing_m: float, limit: int) -> IntArray:
    """Indices of one point in each cell of a grid, which grows until at most `limit` are left."""
    kept = np.arange(len(points))
    low = points.min(axis=0)
    spacing_m = max(spacing_m, float((points.max(axis=0) - low).max()) / (1 << 20))
    while True:
        keys = np.zeros(len(kept), np.int64)
        for axis in range(points.shape[1]):
            keys = keys << 21 | ((points[kept, axis] - low[axis]) / spacing_m).astype(np.int64)
        kept = kept[np.sort(np.unique(keys, return_index=True)[1])]
        if len(kept) <= limit:
            return kept
        spacing_m *= max(1.2, (len(kept) / limit) ** 0.5)


def points_on_long_edges(
    vertices: FloatArray, faces: IntArray, spacing_m: float, limit: int = 1_000_000
) -> FloatArray:
    """Points along every edge longer than `spacing_m`, so that the vertices of a coarse model leave no gaps."""
    starts = [vertices[:0]]
    steps = [vertices[:0]]
    for first in range(0, len(faces), _CHUNK):
        corners = [vertices[corner] for corner in faces[first : first + _CHUNK].T]
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            step = end - start
            long = np.einsum("ij,ij->i", step, step) > spacing_m**2
            starts.append(start[long])
            steps.append(step[long])
    start = np.concatenate(starts)
    step = np.concatenate(steps)
    lengths_m = np.linalg.norm(step, axis=1)
    counts = (lengths_m / max(spacing_m, lengths_m.sum() / limit)).astype(int)
    edge = np.repeat(np.arange(len(counts)), counts)
    along = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + 1) / (counts[edge] + 1)
    points: FloatArray = start[edge] + along[:, None] * step[edge]
    return points
