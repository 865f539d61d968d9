"""Exact distances between solid boxes, and from points to them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.compiled import kernel
from scenegauge.geometry.boxes import OrientedBox


def pack_boxes(boxes: Sequence[OrientedBox]) -> FloatArray:
    """(n, 5, 3): three axes, the centre and the half lengths of each box."""
    packed = np.empty((len(boxes), 5, 3))
    for row, box in zip(packed, boxes, strict=True):
        row[:3] = box.axes
        row[3] = box.centre
        row[4] = box.lengths / 2
    return packed


@kernel
def _edge_gap_squared(start: FloatArray, step: FloatArray, half: FloatArray) -> float:
    """Least squared distance from `start + t * step`, t in [0, 1], to the box of `half` lengths at the origin.

    The squared distance is convex and its slope is piecewise linear, with kinks where a face's plane is crossed. So
    the minimum lies between the last kink that slopes down and the first that slopes up.
    """
    low, high, low_slope, high_slope = 0.0, 1.0, 0.0, 0.0
    for kink in range(8):
        if kink < 2:
            t = float(kink)
        else:
            axis = kink % 3
            t = ((half[axis] if kink < 5 else -half[axis]) - start[axis]) / step[axis]
            if not low < t < high:
                continue
        slope = 0.0
        for i in range(3):
            x = start[i] + t * step[i]
            slope += (x - min(max(x, -half[i]), half[i])) * step[i]
        if slope < 0:
            low, low_slope = t, slope
        else:
            high, high_slope = t, slope
        if low >= high:
            break
    t = low if low >= high else low - low_slope * (high - low) / (high_slope - low_slope)
    total = 0.0
    for i in range(3):
        total += max(abs(start[i] + t * step[i]) - half[i], 0.0) ** 2
    return total


@kernel
def _pair_distances(
    packed: FloatArray, pairs: IntArray, out: FloatArray, scratch: FloatArray
) -> None:
    """Two solid boxes are nearest (or overlap) at a point on an edge of one of them, so 24 edges settle it."""
    centre, start, step, half = scratch[3], scratch[4], scratch[5], scratch[6]
    for n in range(len(pairs)):
        best = np.inf
        for side in range(2):
            a, b = pairs[n, side], pairs[n, 1 - side]
            for i in range(3):  # b's centre and half edges, in a's frame
                half[i], centre[i] = packed[a, 4, i], 0.0
                for j in range(3):
                    centre[i] += packed[a, i, j] * (packed[b, 3, j] - packed[a, 3, j])
                    along = 0.0
                    for k in range(3):
                        along += packed[a, i, k] * packed[b, j, k]
                    scratch[j, i] = along * packed[b, 4, j]
            for edge in range(12):
                j = edge // 4
                first, second = (edge & 1) * 2.0 - 1.0, (edge & 2) - 1.0
                bound = 0.0
                for i in range(3):
                    middle = (
                        centre[i]
                        + first * scratch[(j + 1) % 3, i]
                        + second * scratch[(j + 2) % 3, i]
                    )
                    start[i], step[i] = middle - scratch[j, i], 2 * scratch[j, i]
                    bound += max(abs(middle) - abs(scratch[j, i]) - half[i], 0.0) ** 2
                if bound < best:
                    best = min(best, _edge_gap_squared(start, step, half))
        out[n] = np.sqrt(best)


def pair_distances(packed: FloatArray, pairs: IntArray) -> FloatArray:
    """The distance for each of the (m, 2) index pairs into `pack_boxes`."""
    out = np.empty(len(pairs))
    _pair_distances(packed, np.ascontiguousarray(pairs, np.int64), out, np.empty((7, 3)))
    return out


def box_distance(first: OrientedBox, second: OrientedBox) -> float:
    """The least distance between two solid boxes; 0 when they overlap."""
    return float(pair_distances(pack_boxes([first, second]), np.array([[0, 1]]))[0])


def pairwise_box_distances(boxes: Sequence[OrientedBox]) -> FloatArray:
    """(n, n), symmetric."""
    rows, columns = np.triu_indices(len(boxes), 1)
    distances = np.zeros((len(boxes), len(boxes)))
    distances[rows, columns] = pair_distances(pack_boxes(boxes), np.column_stack([rows, columns]))
    return distances + distances.T


def point_box_distances(points: ArrayLike, boxes: Sequence[OrientedBox]) -> FloatArray:
    """(..., n) distances from (..., 3) points to n solid boxes; 0 inside."""
    packed = pack_boxes(boxes)
    offsets = np.asarray(points, np.float64)[..., None, :] - packed[:, 3]
    local = np.einsum("nij,...nj->...ni", packed[:, :3], offsets)
    distances: FloatArray = np.linalg.norm(np.maximum(np.abs(local) - packed[:, 4], 0.0), axis=-1)
    return distances
