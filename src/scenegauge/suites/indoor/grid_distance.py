"""The approximate distance behind the official answers. It serves only to explain them, never to make new ones."""

import numpy as np
import scipy

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.boxes import OrientedBox

_STEP_M = 0.05
_MOST_POINTS = 20_000_000


def grid_points(box: OrientedBox) -> FloatArray:
    half = box.lengths / 2
    step_m = _STEP_M
    for _ in range(6):
        counts = np.maximum(1, np.ceil(box.lengths / step_m)).astype(int)
        if counts.prod(dtype=float) > _MOST_POINTS:
            break
        edges = [
            np.linspace(-reach, reach, count) for reach, count in zip(half, counts, strict=True)
        ]
        local = np.stack(np.meshgrid(*edges), axis=-1).reshape(-1, 3)
        world = local[(np.abs(local) > box.lengths / 4).any(axis=1)] @ box.axes + box.centre
        # The crop has no tolerance, so rounding throws away points on the faces. The order of the sums decides which.
        x, y, z = (world - box.centre).T[..., None]
        in_box_frame = x * box.axes[:, 0] + y * box.axes[:, 1] + z * box.axes[:, 2]
        inside = (np.abs(in_box_frame) <= half).all(axis=1)
        if inside.any():
            return np.asarray(world[inside])
        step_m /= 2
    return box.corners


def grid_distance(first: OrientedBox, second: OrientedBox) -> float:
    """The least distance between 5 cm grids in the two boxes. It is never below the true distance."""
    small, large = sorted((grid_points(first), grid_points(second)), key=len)
    tree = scipy.spatial.KDTree(large, balanced_tree=False, compact_nodes=False)
    bound_m = np.min(tree.query(small[:: max(1, len(small) // 32)])[0])
    return float(np.min(tree.query(small, distance_upper_bound=bound_m + 1e-9)[0]))
