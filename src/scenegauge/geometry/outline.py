"""The outline of a room from above: the alpha shape of its points, with enclosed holes filled.

A disc is rolled round the outside of the points, and those that it touches are joined in order. The grid only finds
the disc's track, so the outline runs through real points, and its cost does not grow with their density.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.grids import cells_to_nearest_zero
from scenegauge.geometry.nearest import nearest_xy

_CELL_M = 0.025
_MAX_CELLS_PER_SIDE = 3000
_STORED_WITHIN_M = 0.005


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    rings: tuple[FloatArray, ...]  # (N, 2), one for each separate part

    @property
    def area_m2(self) -> float:
        return sum(map(_enclosed_m2, self.rings), 0.0)

    @property
    def hull_area_m2(self) -> float:
        points = np.concatenate(self.rings)
        return float(cv2.contourArea(cv2.convexHull((points - points[0]).astype(np.float32))))

    def simplified(self) -> tuple[FloatArray, ...]:
        """The rings anticlockwise, without the points that hardly change them."""
        rings = []
        for ring in self.rings:
            if not _enclosed_m2(ring):
                continue
            line = shapely.LineString(ring).simplify(_STORED_WITHIN_M, preserve_topology=False)
            points = shapely.get_coordinates(line)
            rings.append(points if _signed_m2(points) > 0 else points[::-1])
        return tuple(rings)


def _signed_m2(ring: FloatArray) -> float:
    """Positive for an anticlockwise ring."""
    x, y = (ring - ring[0]).T
    return float(y @ np.roll(x, 1) - x @ np.roll(y, 1)) / 2


def _enclosed_m2(ring: FloatArray) -> float:
    return abs(_signed_m2(ring))


def area_inside_m2(rings: Iterable[FloatArray]) -> float:
    """Of anticlockwise rings, less the holes, which run clockwise."""
    return sum(map(_signed_m2, rings), 0.0)


def rings_of(shape: BaseGeometry) -> tuple[FloatArray, ...]:
    """Those of one or several polygons, as `area_inside_m2` takes them."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    return tuple(shapely.get_coordinates(ring)[:-1] for ring in rings)


def trace_outline(xy: FloatArray, radius_m: float = 0.2) -> Outline:
    """The outline of (N, 2) points, N >= 1. Gaps narrower than twice `radius_m` are bridged."""
    low = xy.min(axis=0)
    cell_m = max(_CELL_M, float((xy.max(axis=0) - low).max()) / _MAX_CELLS_PER_SIDE)
    reach = max(radius_m / cell_m, 1.0)
    origin = low - (reach + 3) * cell_m
    columns, rows = (
        ((xy[:, axis] - origin[axis]) / cell_m + 0.5).astype(np.int32) for axis in (0, 1)
    )
    empty = np.ones((rows.max() + int(reach) + 4, columns.max() + int(reach) + 4), np.uint8)
    empty[rows, columns] = 0
    covered = (cells_to_nearest_zero(empty) <= reach).astype(np.uint8)
    tracks, _ = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(covered, tracks, -1, (1,), cv2.FILLED)
    rim = xy[cells_to_nearest_zero(covered)[rows, columns] <= reach + 4]
    touched = nearest_xy(rim, np.concatenate(tracks)[:, 0] * cell_m + origin)
    return Outline(tuple(np.split(touched, np.cumsum([len(track) for track in tracks])[:-1])))
