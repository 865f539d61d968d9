"""Zones: the parts of space that a relation allows, and how far a point lies outside one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.poses import Pose
from scenegauge.scene.graph import UprightBox

# The steps of a sequence that fills the unit cube evenly, however much of it is taken.
_EVEN_STEPS = 1 / 1.2207440846057596 ** np.arange(1, 4)


@cache
def even_points(count: int) -> FloatArray:
    """(count, 3) inside the unit cube, the same every time."""
    return np.asarray((0.5 + np.arange(1, count + 1)[:, None] * _EVEN_STEPS) % 1)


def world_from_box(heading: float) -> FloatArray:
    return Pose.from_yaw(heading).rotation


def bottom_m(box: UprightBox) -> float:
    return box.center[2] - box.size[2] / 2


def top_m(box: UprightBox) -> float:
    return box.center[2] + box.size[2] / 2


def slab(box: UprightBox, low_m: float, high_m: float, margin_m: float = 0.0) -> UprightBox:
    """The footprint of `box`, wider by a margin, between two heights."""
    x, y, _ = box.center
    size = (box.size[0] + 2 * margin_m, box.size[1] + 2 * margin_m, abs(high_m - low_m))
    return UprightBox(center=(x, y, (low_m + high_m) / 2), size=size, heading=box.heading)


def beyond_m(box: UprightBox, points: FloatArray) -> FloatArray:
    """(..., 3): how far each of (..., 3) points is past the box's faces, along its axes; negative inside."""
    local = (points - box.center) @ world_from_box(box.heading)
    return np.asarray(np.abs(local) - np.multiply(box.size, 0.5))


def gaps_m(box: UprightBox, points: FloatArray, is_flat: bool = False) -> FloatArray:
    """From (..., 3) points to the box; 0 inside it. A flat gap is seen from above."""
    beyond = np.maximum(beyond_m(box, points), 0)
    if is_flat:
        beyond = beyond[..., :2]
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", beyond, beyond)))


@dataclass(frozen=True, slots=True)
class Zone:
    """The points whose gap to a box is from `least_m` to `most_m`."""

    box: UprightBox
    least_m: float = 0.0
    most_m: float = 0.0
    # Gaps are then seen from above, and the box's heights say only where things are likely.
    is_flat: bool = False

    def miss_m(self, points: FloatArray) -> FloatArray:
        gap_m = gaps_m(self.box, points, self.is_flat)
        return np.asarray(np.maximum(np.maximum(self.least_m - gap_m, gap_m - self.most_m), 0))

    def points(self, count: int) -> FloatArray:
        """(count, 3), evenly through the box round the zone; in a flat one, more of them are low."""
        shares = even_points(count).copy()
        margin_m = np.full(3, 2 * self.most_m)
        if self.is_flat:
            shares[:, 2] **= 2
            margin_m[2] = 0
        local = (shares - 0.5) * (self.box.size + margin_m)
        return np.asarray(local @ world_from_box(self.box.heading).T + self.box.center)


def least_miss_m(zones: Sequence[Zone], points: FloatArray) -> FloatArray:
    return np.asarray(np.min([zone.miss_m(points) for zone in zones], axis=0))
