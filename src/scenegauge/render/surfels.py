"""A point cloud as small discs that face along its surface, so that it can be drawn like a mesh."""

import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.surfaces import thin_out
from scenegauge.scene.mesh import LabelledMesh

MAX_SURFELS = 250_000
_NEIGHBOURS = 9
_MAX_REACH_M = 0.25


def _blended(colors: Image, offsets: FloatArray, spokes: FloatArray) -> Image:
    """A colour for each corner from the neighbours near it, so that patches run into each other."""
    corners = []
    for spoke in np.moveaxis(spokes.astype(np.float32), 1, 0):
        spoke_squared = np.square(spoke).sum(axis=1, keepdims=True)
        apart = np.square(offsets - 0.7 * spoke[:, None]).sum(axis=2) / spoke_squared
        weights = 1 / (apart + 0.1) ** 2
        corners.append(
            np.einsum("nk,nkc->nc", weights / weights.sum(axis=1, keepdims=True), colors)
        )
    return np.round(np.stack(corners, axis=1)).astype(np.uint8).reshape(-1, 3)


def drawable(mesh: LabelledMesh) -> LabelledMesh:
    """A mesh as it is; a cloud with a square patch for each point, wide enough to meet its neighbours."""
    import scipy

    if len(mesh.faces) or len(mesh.vertices) < _NEIGHBOURS:
        return mesh
    kept = thin_out(mesh.vertices, 0.004, MAX_SURFELS)
    points = mesh.vertices[kept]
    gaps_m, neighbours = map(
        np.asarray,
        scipy.spatial.cKDTree(points).query(
            points, np.arange(1, min(_NEIGHBOURS, len(points)) + 1)
        ),
    )
    offsets = (points[neighbours] - points[:, None]).astype(np.float32)
    around = offsets - offsets.mean(axis=1, keepdims=True)
    _, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    reach_m = np.minimum(
        gaps_m[:, min(5, gaps_m.shape[1] - 1)], min(_MAX_REACH_M, 4 * np.median(gaps_m[:, -1]))
    )
    spokes = (
        np.stack([axes[..., 1], axes[..., 2], -axes[..., 1], -axes[..., 2]], axis=1)
        * reach_m[:, None, None]
    )
    faces = (
        (4 * np.arange(len(points))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3).astype(np.int32)
    )
    source = np.repeat(kept, 4)
    colors = None
    if mesh.colors is not None:
        colors = _blended(mesh.colors[kept][neighbours], offsets, spokes)
    corners = (points[:, None] + spokes).reshape(-1, 3)
    return LabelledMesh(corners, faces, mesh.instance_ids[source], mesh.categories, colors)
