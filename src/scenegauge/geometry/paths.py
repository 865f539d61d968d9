"""Paths over a walkable floor that keep away from obstacles where there is room to."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.geometry.grids import largest_part
from scenegauge.geometry.walkable import CELL_M, WalkableFloor

_MOST_CELLS = 600_000  # 1,500 square metres; each costs about 400 bytes


class PathPlanner:
    """Cheapest paths between the cells that a body of `radius_m` can reach. `positions` lists those cells.

    A large floor is planned on every second or third cell. That is still finer than a body, so no path skips a wall.
    """

    def __init__(self, floor: WalkableFloor, radius_m: float = 0.2, comfort_m: float = 0.6) -> None:
        self.floor = floor
        self.radius_m = radius_m
        free = floor.reachable(radius_m)
        stride = max(1, math.ceil(math.sqrt(free.sum() / _MOST_CELLS)))
        if stride > 1:
            free = largest_part(free[::stride, ::stride])
        rows, columns = np.nonzero(free)
        self.positions = floor.positions(rows * stride, columns * stride)
        self.clearance_m = floor.clearance_m[rows * stride, columns * stride]
        # The last row and column hold no node, and stand for whatever lies beyond any edge.
        node = np.full(np.add(free.shape, 1), -1, np.int32)
        node[rows, columns] = np.arange(len(rows))
        toll = 1 + 3 * np.clip(1 - self.clearance_m / max(comfort_m, 1e-6), 0, 1)
        starts = []
        ends = []
        costs = []
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            neighbour = node[rows + down, columns + right]
            starts.append(np.flatnonzero(neighbour >= 0))
            ends.append(neighbour[neighbour >= 0])
            length_m = stride * CELL_M * np.hypot(down, right)
            costs.append(length_m * (toll[starts[-1]] + toll[ends[-1]]) / 2)
        edges = np.concatenate(costs), (np.concatenate(starts), np.concatenate(ends))
        self._graph = scipy.sparse.csr_array(edges, shape=(len(rows), len(rows)))
        self._trees: dict[int, tuple[FloatArray, IntArray]] = {}

    def nearest(self, xy: ArrayLike) -> int:
        """The index in `positions` of the reachable cell nearest to a position."""
        return int(np.square(self.positions - np.asarray(xy)).sum(axis=1).argmin())

    def costs_from(self, start: int) -> FloatArray:
        """The cost of reaching each cell: metres, counted up to four times over where the way is tight."""
        if start not in self._trees:
            costs, parents = scipy.sparse.csgraph.dijkstra(self._graph, False, [start], True)
            self._trees[start] = costs[0], parents[0]
        return self._trees[start][0]

    def path(self, start: int, end: int) -> FloatArray:
        """(N, 2) positions from one cell to another, a cell at a time."""
        self.costs_from(start)
        cells = [end]
        while cells[-1] != start:
            cells.append(int(self._trees[start][1][cells[-1]]))
        return self.positions[cells[::-1]]

    def straightened(self, path_xy: FloatArray) -> FloatArray:
        """The corners that are left when a path takes every straight short cut that the body fits through."""
        corners = [0]
        while (at := corners[-1]) < len(path_xy) - 1:
            ahead = range(len(path_xy) - 1, at, -1)
            corners.append(
                next(
                    (
                        i
                        for i in ahead
                        if self.floor.is_clear(path_xy[at], path_xy[i], self.radius_m)
                    ),
                    at + 1,
                )
            )
        return path_xy[corners]
