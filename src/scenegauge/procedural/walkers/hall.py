"""A hall with goals along its walls and obstacles in between."""

from dataclasses import dataclass

import numpy as np

from scenegauge.core.arrays import FloatArray, Image
from scenegauge.geometry.grids import cells_to_nearest_zero
from scenegauge.geometry.walkable import CELL_M, WalkableFloor
from scenegauge.scene.floor_map import PIXEL_M

HALF_SIZE_M = np.array([8.0, 4.5])
OFFSET_PX = (-850, -500)  # the map reaches half a metre past the walls
_GOALS_M = np.array(
    [[6.8, 2.2], [6.8, -2.6], [1.0, -3.4], [-4.0, -3.4], [-6.8, -0.6], [-5.0, 3.3], [0.6, 3.4]]
)
_GAP_M = 1.3  # left free around each obstacle, so that every goal can be reached


@dataclass(frozen=True, slots=True, eq=False)
class Hall:
    goals_m: FloatArray  # (7, 2)
    obstacles_m: FloatArray  # (N, 2, 2) centre and half size

    def picture(self) -> Image:
        """White floor and black obstacles, with rows along +y."""
        pixels = np.zeros((-2 * OFFSET_PX[1], -2 * OFFSET_PX[0], 3), np.uint8)
        for value, (centre, half) in [
            (255, (np.zeros(2), HALF_SIZE_M)),
            *((0, box) for box in self.obstacles_m),
        ]:
            corners = np.array([centre - half, centre + half]) / PIXEL_M - OFFSET_PX
            (left, low), (right, high) = corners.round().astype(int)
            pixels[low:high, left:right] = value
        return pixels

    def floor(self) -> WalkableFloor:
        every = round(CELL_M / PIXEL_M)
        free = self.picture()[::every, ::every, 0] > 0
        cells = cells_to_nearest_zero(free.astype(np.uint8))
        return WalkableFloor(
            np.array(OFFSET_PX) * PIXEL_M, 0.0, free, np.asarray(cells, float) * CELL_M
        )


def make_hall(obstacles: int, rng: np.random.Generator) -> Hall:
    goals_m = (_GOALS_M + rng.uniform(-0.4, 0.4, _GOALS_M.shape)).round(3)
    boxes: list[FloatArray] = []
    for _ in range(50 * obstacles):
        half = rng.permutation([rng.uniform(0.25, 0.45), rng.uniform(0.4, 1.1)])
        centre = rng.uniform(-1, 1, 2) * (HALF_SIZE_M - half - _GAP_M)
        others = [*boxes, *(np.array([goal, (0, 0)]) for goal in goals_m)]
        if len(boxes) < obstacles and all(
            (abs(centre - at) - half - size).max() > _GAP_M for at, size in others
        ):
            boxes.append(np.array([centre, half]))
    return Hall(goals_m, np.array(boxes).reshape(-1, 2, 2))
