"""Which direction questions to ask about three objects, so that asking one says nothing of another's answer.

A wide corner, from which the third object is behind, is rare. Balancing alone would keep every question from such a
corner and few from the others, and a triangle that is asked about often would give itself away. So each triangle gets
one pattern of questions, and within a pattern every answer is as likely as another:

- With a wide corner, as many questions are asked from it as from one narrow corner.
- Any other triangle is asked about from one corner, by the three-way task, or else left to the two-way task.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray

QUADRANT_TASKS = ("object_rel_direction_hard", "object_rel_direction_away")
THREE_WAY_TASK = "object_rel_direction_medium"
_BACK_DEG = 135
# The shares of other triangles that the three-way task takes, so that a third of its answers are "back".
_SHARE_OF_PAIRED = 0.2
_SHARE_OF_OTHERS = 0.35


@dataclass(frozen=True)
class Triangles:
    """The flags are (triangles, 3 corners to stand at, 2 others to face): whether that question is sound."""

    corners_deg: FloatArray  # (triangles, 3)
    for_quadrants: BoolArray
    for_three_way: BoolArray
    lots: FloatArray  # (triangles, 5) uniform draws, the same for every task


def _as_many(sound: BoolArray, wide: IntArray, narrow: IntArray, lots: FloatArray) -> BoolArray:
    """The sound questions from two corners, as many from each."""
    rows = np.arange(len(sound))
    count = np.minimum(sound[rows, wide].sum(axis=1), sound[rows, narrow].sum(axis=1))
    second_first = lots[:, None] < 0.5
    chosen = np.zeros_like(sound)
    for corner in (wide, narrow):
        own = sound[rows, corner]
        ranks = np.where(second_first, own[:, ::-1].cumsum(axis=1)[:, ::-1], own.cumsum(axis=1))
        chosen[rows, corner] = own & (ranks <= count[:, None])
    return chosen


def fair_questions(task: str, built: Collection[str], triangles: Triangles) -> BoolArray:
    """Flags like those of `triangles`: the questions that `task` may ask beside the others in `built`."""
    rows = np.arange(len(triangles.lots))
    of_corner = triangles.lots[:, :3]
    of_facing, of_task = triangles.lots[:, 3:].T
    wide = triangles.corners_deg.argmax(axis=1)
    widest_deg = triangles.corners_deg[rows, wide]
    merits = triangles.for_quadrants.sum(axis=2) + of_corner
    merits[rows, wide] = -1
    narrow = merits.argmax(axis=1)
    quadrants = _as_many(triangles.for_quadrants, wide, narrow, of_facing)
    is_paired = (widest_deg > 90) & quadrants.any(axis=(1, 2))
    is_paired &= any(name in built for name in QUADRANT_TASKS)
    if task in QUADRANT_TASKS:
        return np.asarray(quadrants & is_paired[:, None, None])
    has_back = widest_deg > _BACK_DEG
    is_three_way = has_back | (of_task < np.where(is_paired, _SHARE_OF_PAIRED, _SHARE_OF_OTHERS))
    is_three_way &= THREE_WAY_TASK in built
    sound = triangles.for_three_way
    if task != THREE_WAY_TASK:
        return np.broadcast_to(~(is_paired | is_three_way)[:, None, None], sound.shape)
    stand = np.where(has_back, wide, (sound.any(axis=2) + of_corner).argmax(axis=1))
    alone = sound & (np.arange(3) == stand[:, None])[..., None]
    paired = _as_many(sound, wide, narrow, of_facing)
    return np.asarray(
        np.where(is_paired[:, None, None], paired, alone) & is_three_way[:, None, None]
    )
