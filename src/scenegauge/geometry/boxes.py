"""Oriented boxes."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.geometry.poses import Pose

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

# Corner i: bits 2, 1, 0 are axes 0, 1, 2.
CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)], np.int32
)
# Facing outward when the axes are right-handed.
BOX_TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)


@dataclass(frozen=True, slots=True, eq=False)
class OrientedBox:
    """Row i of `axes` is the world direction of the edge whose full length is `lengths[i]`; any row may be vertical."""

    centre: FloatArray  # (3,)
    lengths: FloatArray  # (3,)
    axes: FloatArray  # (3, 3)

    @staticmethod
    def upright(centre: ArrayLike, lengths: ArrayLike, yaw_rad: float = 0.0) -> "OrientedBox":
        axes = Pose.from_yaw(yaw_rad).rotation.T.copy()
        return OrientedBox(np.array(centre, np.float64), np.array(lengths, np.float64), axes)

    @property
    def corners(self) -> FloatArray:
        """(8, 3), in the order of `CORNER_SIGNS`."""
        corners: FloatArray = self.centre + (CORNER_SIGNS * self.lengths / 2) @ self.axes
        return corners

    @property
    def bounds(self) -> tuple[FloatArray, FloatArray]:
        """The least and greatest world coordinates."""
        reach = np.abs(self.axes.T) @ self.lengths / 2
        return self.centre - reach, self.centre + reach

    @property
    def footprint(self) -> "BaseGeometry":
        """The outline from above: a polygon, or a line or point for a flat box."""
        import shapely

        return shapely.LineString(self.corners[:, :2]).convex_hull

    def to_local(self, points_world: ArrayLike) -> FloatArray:
        local: FloatArray = (np.asarray(points_world) - self.centre) @ self.axes.T
        return local

    def contains(self, points_world: ArrayLike, margin_m: float = 0.0) -> BoolArray:
        return np.asarray(
            (np.abs(self.to_local(points_world)) <= self.lengths / 2 + margin_m).all(axis=-1)
        )

    def moved(self, target_from_world: Pose) -> "OrientedBox":
        return OrientedBox(
            target_from_world.apply(self.centre),
            self.lengths,
            self.axes @ target_from_world.rotation.T,
        )


def upright_box(points: FloatArray) -> OrientedBox:
    """The box of least footprint around (N, 3) points, N >= 1: long side, short side, height. It may be flat."""
    import shapely

    xyz = np.asarray(points, np.float64)
    origin = xyz[0]
    xy = xyz[:, :2] - origin[:2]
    hull = shapely.get_coordinates(
        shapely.convex_hull(shapely.linestrings(np.vstack([xy, xy[:1]])))
    )
    edges = np.diff(hull, axis=0)
    # The best rectangle has a side along an edge of the hull. The world's axes come first, to settle ties.
    angles = np.concatenate([[0.0], np.arctan2(edges[:, 1], edges[:, 0])])
    along = hull @ np.stack([np.cos(angles), np.sin(angles)])
    across = hull @ np.stack([-np.sin(angles), np.cos(angles)])
    areas = np.ptp(along, axis=0) * np.ptp(across, axis=0)
    best = int(np.argmax(areas <= areas.min() * (1 + 1e-4) + 1e-12))
    is_longer_across = np.ptp(across[:, best]) > np.ptp(along[:, best])
    yaw_rad = angles[best] + (np.pi / 2 if is_longer_across else 0.0)
    axes = Pose.from_yaw(float(yaw_rad % np.pi)).rotation.T.copy()
    local = (xyz - origin) @ axes.T
    low = local.min(axis=0)
    high = local.max(axis=0)
    return OrientedBox(origin + (low + high) / 2 @ axes, high - low, axes)
