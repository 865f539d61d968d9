"""A shape with its name and place, and the boxes by which pieces are kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.poses import Pose
from scenegauge.procedural.rooms.parts import Shape


def moved_bounds(bounds: FloatArray, pose: Pose) -> FloatArray:
    """(2, 3) least and greatest coordinates of moved bounds."""
    centre = pose.rotation @ (bounds[0] + bounds[1]) / 2 + pose.translation
    reach = np.abs(pose.rotation) @ (bounds[1] - bounds[0]) / 2
    return np.array([centre - reach, centre + reach])


def overlaps(
    bounds: FloatArray, others: Sequence[FloatArray] | FloatArray, gap_m: float = 0.0
) -> bool:
    if not len(others):
        return False
    stacked = np.asarray(others)
    return bool(
        ((bounds[0] < stacked[:, 1] + gap_m - 1e-6) & (stacked[:, 0] < bounds[1] + gap_m - 1e-6))
        .all(axis=1)
        .any()
    )


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    category: str
    shape: Shape
    pose: Pose
    bounds: FloatArray  # (2, 3), in the frame that `pose` leads to
    # What it stands on, unless that is the floor; None too for what hangs.
    support: Shape | None = None

    def moved(self, pose: Pose) -> "Piece":
        return Piece(
            self.category,
            self.shape,
            pose @ self.pose,
            moved_bounds(self.bounds, pose),
            self.support,
        )


def size_of(shape: Shape) -> FloatArray:
    return np.asarray(shape.bounds[1] - shape.bounds[0])


def placed(category: str, shape: Shape, pose: Pose, support: Shape | None) -> Piece:
    return Piece(category, shape, pose, moved_bounds(shape.bounds, pose), support)
