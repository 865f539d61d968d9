"""Walls on a floor plan, and whether one stands between two places.

A line that merely runs along a wall must not count, or a picture would be cut off from its own room. So a wall
separates two places only if it closes a narrow lane between them.
"""

from functools import cache, partial

import cv2
import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.geometry.nearest import nearest_cell
from scenegauge.geometry.walkable import CELL_M, WalkableFloor

_FINE_CELL_M = 0.02  # a picture must fall on its own side of a wall
_MOST_CELLS_A_SIDE = 1500
_BAND_M = (1.2, 1.95)  # above the floor: too high to look over, and below the top of a doorway
_BAND_EDGE_M = 0.25
_POINT_RADIUS_M = 0.06  # closes the gaps between the points of a cloud
_LANE_M = 0.2  # to each side of a line
_LEAST_SPACE_M2 = 0.8  # anything smaller is a recess, or the hollow of a wall


def _in_band(floor: WalkableFloor, points: FloatArray) -> FloatArray:
    above_m = points[:, 2] - floor.height_m
    return np.asarray(points[(above_m > _BAND_M[0]) & (above_m < _BAND_M[1])])


def as_tall_as_a_wall(floor: WalkableFloor, points: FloatArray) -> FloatArray:
    """Those of (N, 3) points whose place on the plan has points at both edges of the band."""
    points = _in_band(floor, points)
    above_m = points[:, 2] - floor.height_m
    fills = np.ones(len(points), bool)
    for at_edge in (above_m < _BAND_M[0] + _BAND_EDGE_M, above_m > _BAND_M[1] - _BAND_EDGE_M):
        marked = np.zeros(floor.inside.shape, np.uint8)
        marked[floor.cells(points[at_edge, :2])] = 1
        marked = np.asarray(cv2.dilate(marked, np.ones((3, 3), np.uint8)), np.uint8)
        fills &= marked[floor.cells(points[:, :2])] > 0
    return np.asarray(points[fills])


class WallPlan:
    """From (N, 3) points a few centimetres apart on the walls."""

    def __init__(self, floor: WalkableFloor, wall_points: FloatArray) -> None:
        extent_m = CELL_M * np.array(floor.inside.shape[::-1])
        self._origin_xy = floor.origin_xy
        self._cell_m = max(_FINE_CELL_M, float(extent_m.max()) / _MOST_CELLS_A_SIDE)
        self._size = np.ceil(extent_m / self._cell_m).astype(int)  # columns, rows
        at_wall = self._covered(_in_band(floor, wall_points))
        self._open = self._spaces(self._inside(floor) & ~at_wall)
        self._has_open_floor = bool(self._open.any())
        self._nearest_open = cache(partial(nearest_cell, self._open))

    def _cells(self, points: FloatArray) -> IntArray:
        """(..., 2) columns and rows of (..., 3) points."""
        steps = np.round((points[..., :2] - self._origin_xy) / self._cell_m).astype(int)
        return np.asarray(np.clip(steps, 0, self._size - 1))

    def _inside(self, floor: WalkableFloor) -> BoolArray:
        columns, rows = (
            np.minimum(np.round(np.arange(fine) * self._cell_m / CELL_M).astype(int), coarse - 1)
            for fine, coarse in zip(self._size, floor.inside.shape[::-1], strict=True)
        )
        return np.asarray(floor.inside[np.ix_(rows, columns)])

    def _covered(self, points: FloatArray) -> BoolArray:
        grid = np.zeros(self._size[::-1], np.uint8)
        columns, rows = self._cells(points).T
        grid[rows, columns] = 1
        width = 2 * round(_POINT_RADIUS_M / self._cell_m) + 1
        return np.asarray(cv2.dilate(grid, np.ones((width, width), np.uint8)) > 0)

    def _spaces(self, free: BoolArray) -> BoolArray:
        _, parts = cv2.connectedComponents(free.astype(np.uint8), connectivity=4)
        areas_m2 = np.bincount(parts.ravel()) * self._cell_m**2
        return np.asarray(free & (areas_m2 >= _LEAST_SPACE_M2)[parts.astype(int)])

    def _closes_lane(self, ends: IntArray) -> bool:
        reach = max(1, round(_LANE_M / self._cell_m))
        left, top = np.maximum(ends.min(axis=0) - reach, 0)
        right, bottom = ends.max(axis=0) + reach + 1
        near = self._open[top:bottom, left:right]
        first, second = (ends - (left, top)).tolist()
        lane = np.zeros(near.shape, np.uint8)
        cv2.line(lane, first, second, (1,), 2 * reach)
        _, parts = cv2.connectedComponents(lane & near, connectivity=4)
        return bool(parts[first[1], first[0]] != parts[second[1], second[0]])

    def separates(self, start: FloatArray, end: FloatArray) -> bool:
        """For two (3,) points. One that lies in a wall belongs to the nearer side."""
        if not self._has_open_floor:
            return False
        cells = self._cells(np.array([start, end])).tolist()
        return self._closes_lane(np.array([self._nearest_open(*cell) for cell in cells]))
