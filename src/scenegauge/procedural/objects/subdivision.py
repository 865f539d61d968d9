"""Finer triangles for an object, everywhere or only where a warp needs them. Its shape and truth stay the same."""

from collections.abc import Callable

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.formats.meshes.textured_mesh import TexturedMesh

# Points 0 to 2 are a face's corners, and 3 to 5 the middles of the edges that start at them.
# The key has a bit for each edge that is cut.
_PIECES = {
    0b000: [[0, 1, 2]],
    0b001: [[0, 3, 2], [3, 1, 2]],
    0b010: [[1, 4, 0], [4, 2, 0]],
    0b100: [[2, 5, 1], [5, 0, 1]],
    0b011: [[3, 1, 4], [0, 3, 4], [0, 4, 2]],
    0b110: [[4, 2, 5], [1, 4, 5], [1, 5, 0]],
    0b101: [[5, 0, 3], [2, 5, 3], [2, 3, 1]],
    0b111: [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]],
}


def subdivided(
    mesh: TexturedMesh, corner_uv: FloatArray, is_cut: Callable[[IntArray], BoolArray] | None = None
) -> tuple[TexturedMesh, FloatArray]:
    """Halve the edges that `is_cut` picks from (E, 2) pairs of vertices, or all of them.

    A choice that depends only on where an edge lies is the same on both sides of a seam, and so opens no crack.
    """
    count = len(mesh.vertices)
    starts = mesh.faces.astype(np.int64)
    ends = np.roll(starts, -1, axis=1)
    keys = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    distinct, edge_of = np.unique(keys.ravel(), return_inverse=True)
    edge_of = edge_of.reshape(-1, 3)
    edges = np.column_stack(np.divmod(distinct, count))
    cut = np.ones(len(edges), bool)
    if is_cut is not None:
        cut = is_cut(edges)
    six_points = np.hstack([starts, (count + np.cumsum(cut) - 1)[edge_of]])
    six_uv = np.hstack([corner_uv, (corner_uv + np.roll(corner_uv, -1, axis=1)) / 2])
    patterns = cut[edge_of] @ [1, 2, 4]
    faces, truth, textures = [], [], []
    for pattern, pieces in _PIECES.items():
        chosen = patterns == pattern
        faces.append(six_points[chosen][:, pieces].reshape(-1, 3))
        truth.append(six_uv[chosen][:, pieces].reshape(-1, 3, 2))
        textures.append(np.repeat(mesh.face_textures[chosen], len(pieces)))
    vertices, uv, colors = (
        np.vstack([each, each[edges[cut]].mean(axis=1)])
        for each in (mesh.vertices, mesh.uv, mesh.colors)
    )
    finer = TexturedMesh(
        vertices, np.concatenate(faces), uv, colors, mesh.textures, np.concatenate(textures)
    )
    return finer, np.concatenate(truth)
