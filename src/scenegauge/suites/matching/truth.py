"""Where a pixel of one view lies in another, by its instance and texture coordinates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from scenegauge.core.arrays import BoolArray, FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.formats.nonrigid.views import (
    BACKGROUND_ID,
    read_mask,
    read_segmentation,
    read_uv,
    sibling,
)
from scenegauge.formats.tables.npy import read_array, write_array

MAX_UV_DISTANCE = 300
_CELL_BITS = 7
# Most points are settled within the first, among few pixels.
_RADII = (1 << _CELL_BITS, MAX_UV_DISTANCE)
_SLOTS = 1 << 2 * (16 - _CELL_BITS)
_SLOT_SHIFT = 30_011
_TIES = 4
_X = 0
_Y = 1
_MASK = 2
_INSTANCE = 3
_UV = slice(4, 7)


def _keys(x: IntArray, y: IntArray) -> IntArray:
    return np.asarray(y.astype(np.uint32) << 16 | x.astype(np.uint32))


@dataclass(frozen=True, eq=False)
class Surface:
    """The object pixels of one view, in reading order.

    A benchmark keeps these, since decoding the images would take most of the time of scoring.
    """

    table: NDArray[np.uint16]  # (7, N): x, y, on the mask, instance, and the three channels of uv

    @staticmethod
    def of(
        mask: BoolArray, instances: IntArray, uv: IntArray, background: bool = False
    ) -> "Surface":
        y, x = np.nonzero(mask | (instances > BACKGROUND_ID) | background)
        return Surface(np.array([x, y, mask[y, x], instances[y, x], *uv[y, x].T], np.uint16))

    @staticmethod
    def load(path: Path) -> "Surface":
        table = read_array(path)
        if table.dtype != np.uint16 or table.shape[:-1] != (7,):
            raise InputError(path, "is damaged; build the benchmark again")
        return Surface(table)

    def save(self, path: Path) -> None:
        write_array(path, self.table)

    @cached_property
    def object_pixels(self) -> int:
        return int(np.count_nonzero(self.table[_MASK]))

    @cached_property
    def object_columns(self) -> IntArray:
        return np.flatnonzero(self.table[_MASK])

    def pixels_at(self, columns: IntArray) -> IntArray:
        """(2, N): x and y."""
        return self.table[:2].take(columns, axis=1)

    @cached_property
    def _pixels(self) -> IntArray:
        return _keys(self.table[_X], self.table[_Y])

    def columns_at(self, points: FloatArray) -> IntArray:
        """For points on an object."""
        return np.searchsorted(self._pixels, _keys(*points.astype(np.int64).T))

    def shows_object(self, points: FloatArray) -> BoolArray:
        if not self.table.size:
            return np.zeros(len(points), bool)
        found = self.table[:, np.minimum(self.columns_at(points), self.table.shape[1] - 1)]
        return np.asarray((found[:2] == points.astype(np.int64).T).all(axis=0) & (found[_MASK] > 0))


def _mask_and_instances(rgba: Path) -> tuple[BoolArray, IntArray]:
    mask = read_mask(sibling(rgba, "bgmask"))
    instances = read_segmentation(sibling(rgba, "segmentation"))
    if instances.shape != mask.shape:
        raise InputError(sibling(rgba, "segmentation"), "is not the size of the mask")
    return mask, instances


def read_surfaces(views: Sequence[Path]) -> Iterator[Surface]:
    """Of views that are compared with each other. The background is kept only if some mask reaches onto it."""
    background = any(
        (instances[mask] <= BACKGROUND_ID).any()
        for mask, instances in map(_mask_and_instances, views)
    )
    for rgba in views:
        (mask, instances) = _mask_and_instances(rgba)
        uv = read_uv(sibling(rgba, "uv"))
        if uv.shape[:2] != mask.shape:
            raise InputError(sibling(rgba, "uv"), "is not the size of the mask")
        yield Surface.of(mask, instances, uv, background)


def _cells(uv: IntArray) -> IntArray:
    return np.asarray(
        (uv[0] >> _CELL_BITS).astype(np.int32) << (16 - _CELL_BITS) | uv[1] >> _CELL_BITS
    )


def _near_any(wanted: IntArray, cells: IntArray, radius: int) -> BoolArray:
    side = 1 << (16 - _CELL_BITS)
    reach = math.ceil(radius / (1 << _CELL_BITS))
    marked = np.zeros((side, side), np.uint8)
    marked.flat[_cells(wanted)] = 1
    return np.asarray(cv2.dilate(marked, np.ones((2 * reach + 1,) * 2, np.uint8)).take(cells) > 0)


def _slots(surface: Surface) -> IntArray:
    """A place in a table for each pixel, by its cell of uv. Instances share the table, each shifted."""
    shifts = surface.table[_INSTANCE].astype(np.int32) * _SLOT_SHIFT
    return np.asarray((_cells(surface.table[_UV]) + shifts) & (_SLOTS - 1))


def surely_seen(first: Surface, second: Surface) -> BoolArray:
    """Pixels of `first` that have a truth, by one try each. It misses some, and is never wrong."""
    if not second.table.size:
        return np.zeros(first.table.shape[1], bool)
    holders = np.zeros(_SLOTS, np.int32)
    holders[_slots(second)] = np.arange(second.table.shape[1], dtype=np.int32)
    tried = second.table[_INSTANCE:].take(holders.take(_slots(first)), axis=1)
    gaps = tried[1:].astype(np.float32) - first.table[_UV]
    is_near = np.square(gaps).sum(axis=0) <= MAX_UV_DISTANCE**2
    return np.asarray(is_near & (tried[0] == first.table[_INSTANCE]))


def true_positions(
    first: Surface, second: Surface, points: FloatArray
) -> tuple[FloatArray, BoolArray]:
    """The (N, 2) pixels of `second` for points on the objects of `first`, and which of them have one.

    Of equally near pixels, the first in reading order is taken.
    """
    asked = first.table[:, first.columns_at(points)]
    cells = _cells(second.table[_UV])
    positions = np.zeros((len(points), 2))
    found = np.zeros(len(points), bool)
    for instance, radius in product(np.unique(asked[_INSTANCE]), _RADII):
        asking = np.flatnonzero((asked[_INSTANCE] == instance) & ~found)
        wanted = asked[_UV, asking]
        offered = np.flatnonzero(
            _near_any(wanted, cells, radius) & (second.table[_INSTANCE] == instance)
        )
        if len(offered):
            tree = KDTree(
                second.table[_UV, offered].T, leafsize=32, balanced_tree=False, compact_nodes=False
            )
            gaps, rows = map(
                np.asarray, tree.query(wanted.T, _TIES, distance_upper_bound=radius + 1)
            )
            nearest = np.where(gaps == gaps[:, :1], rows, len(offered)).min(axis=1)
            near = gaps[:, 0] <= radius
            positions[asking[near]] = second.table[:2, offered[nearest[near]]].T
            found[asking[near]] = True
    return positions, found
