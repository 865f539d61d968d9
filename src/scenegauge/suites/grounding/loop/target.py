"""The truth of an episode, and a belief's figures against it."""

import math

import numpy as np
from scipy.spatial import KDTree

from scenegauge.core.arrays import FloatArray
from scenegauge.suites.grounding.loop.belief import Belief, cells_near
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.records import Step
from scenegauge.suites.grounding.loop.sums import PEAK, WEIGHTED_LOG

ON_TARGET_M = 0.15


class Target:
    """Which grid points count as finding it. Without a surface, only the one nearest to its centre does."""

    def __init__(self, grid: Grid, centre: FloatArray, surface: FloatArray) -> None:
        self.grid = grid
        self.centre = centre
        self.centre_cell = grid.cells(grid.nearest([centre]))
        self.tree = KDTree(surface if len(surface) else centre[None])
        self.cells = cells_near(grid, self.tree, ON_TARGET_M)
        if not (len(surface) and len(self.cells)):
            self.cells = self.centre_cell
        self._distances_m: dict[int, tuple[float, float]] = {}

    def _distances_from(self, cell: int) -> tuple[float, float]:
        """To the surface and to the centre."""
        if cell not in self._distances_m:
            point = self.grid.positions(self.grid.indices(np.array(cell)))
            to_surface_m = float(self.tree.query(point)[0])
            self._distances_m[cell] = to_surface_m, math.dist(point, self.centre)
        return self._distances_m[cell]

    def mass(self, belief: Belief) -> float:
        return min(1.0, float(belief.at(self.cells).sum()))

    def step(self, belief: Belief, vision_alone: Belief) -> Step:
        total = belief.sums.total
        mass = self.mass(belief)
        uniform = len(self.cells) / self.grid.points
        to_surface_m, to_centre_m = self._distances_from(belief.most_likely_cell())
        figures = {
            "surface_mass": mass,
            "vision_surface_mass": self.mass(vision_alone),
            "info_gain_at_surface": math.log(max(mass, 1e-12) / uniform),
            "argmax_dist_to_surface": to_surface_m,
            "argmax_dist_to_gt": to_centre_m,
            "argmax_value": float(belief.sums.table[PEAK].max()) / total,
            "entropy": math.log(total) - float(belief.sums.table[WEIGHTED_LOG].sum()) / total,
            "gt_likelihood": float(belief.at(self.centre_cell)[0]),
        }
        return Step(**{name: float(f"{value:.6g}") for name, value in figures.items()})
