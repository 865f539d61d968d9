"""Compiled tests between the upright boxes of one region. `corners` is (N, 8, 3), top face first."""

import math

import numpy as np

from scenegauge.core.arrays import BoolArray, FloatArray
from scenegauge.core.compiled import kernel

MAX_END_OVERLAP = 0.3
MAX_LOPSIDEDNESS = 0.5


@kernel
def _shared_area(corners: FloatArray, i: int, j: int, polygon: FloatArray) -> float:
    """Clip footprint i by each side of footprint j; both run clockwise. `polygon` is (2, 16, 2) scratch."""
    count = 4
    for k in range(4):
        polygon[0, k, 0] = corners[i, k, 0] - corners[j, 0, 0]
        polygon[0, k, 1] = corners[i, k, 1] - corners[j, 0, 1]
    for side in range(4):
        old, new = side % 2, 1 - side % 2
        x, y = corners[j, side, 0] - corners[j, 0, 0], corners[j, side, 1] - corners[j, 0, 1]
        dx = corners[j, (side + 1) % 4, 0] - corners[j, side, 0]
        dy = corners[j, (side + 1) % 4, 1] - corners[j, side, 1]
        kept = 0
        for k in range(count):
            px, py = polygon[old, k, 0], polygon[old, k, 1]
            qx, qy = polygon[old, (k + 1) % count, 0], polygon[old, (k + 1) % count, 1]
            p_inside, q_inside = dy * (px - x) - dx * (py - y), dy * (qx - x) - dx * (qy - y)
            if p_inside >= 0 and kept < 16:
                polygon[new, kept, 0], polygon[new, kept, 1] = px, py
                kept += 1
            if (p_inside >= 0) != (q_inside >= 0) and kept < 16:
                share = p_inside / (p_inside - q_inside)
                polygon[new, kept, 0], polygon[new, kept, 1] = (
                    px + share * (qx - px),
                    py + share * (qy - py),
                )
                kept += 1
        count = kept
    twice = 0.0
    for k in range(count):
        after = (k + 1) % count
        twice += polygon[0, k, 0] * polygon[0, after, 1] - polygon[0, after, 0] * polygon[0, k, 1]
    return abs(twice) / 2


@kernel
def _corner_gap(corners: FloatArray, i: int, j: int) -> float:
    """The least distance from a corner of footprint i to a side of footprint j."""
    least = math.inf
    for side in range(4):
        x, y = corners[j, side, 0], corners[j, side, 1]
        dx, dy = corners[j, (side + 1) % 4, 0] - x, corners[j, (side + 1) % 4, 1] - y
        length = max(dx * dx + dy * dy, 1e-30)
        for k in range(4):
            px, py = corners[i, k, 0] - x, corners[i, k, 1] - y
            share = min(1.0, max(0.0, (px * dx + py * dy) / length))
            least = min(least, (px - share * dx) ** 2 + (py - share * dy) ** 2)
    return math.sqrt(least)


@kernel
def compare_footprints(
    table: FloatArray, corners: FloatArray, reach_m: float
) -> tuple[BoolArray, FloatArray]:
    """(N, N): whether two footprints share over half of the smaller, and their gap (infinite far past `reach_m`)."""
    n = len(table)
    overlap, gap = np.zeros((n, n), np.bool_), np.full((n, n), math.inf)
    polygon = np.zeros((2, 16, 2))
    for i in range(n):
        radius = math.hypot(table[i, 3], table[i, 4]) / 2 + reach_m
        for j in range(i):
            apart = math.hypot(table[i, 0] - table[j, 0], table[i, 1] - table[j, 1])
            if apart > radius + math.hypot(table[j, 3], table[j, 4]) / 2:
                continue
            smaller = min(table[i, 3] * table[i, 4], table[j, 3] * table[j, 4])
            area = _shared_area(corners, i, j, polygon) if smaller > 0 else 0.0
            overlap[i, j] = overlap[j, i] = area > 0.5 * smaller
            gap[i, j] = gap[j, i] = (
                0.0 if area > 0 else min(_corner_gap(corners, i, j), _corner_gap(corners, j, i))
            )
    return overlap, gap


@kernel
def _project(
    table: FloatArray, axes: FloatArray, k: int, ux: float, uy: float
) -> tuple[float, float]:
    """The interval that box k covers along the direction (ux, uy)."""
    middle = table[k, 0] * ux + table[k, 1] * uy
    along, across = axes[k, 0] * ux + axes[k, 1] * uy, axes[k, 0] * uy - axes[k, 1] * ux
    half = (abs(along) * table[k, 3] + abs(across) * table[k, 4]) / 2
    return middle - half, middle + half


@kernel
def _hides(table: FloatArray, axes: FloatArray, t: int, a: int, ux: float, uy: float) -> bool:
    """Whether, seen along (ux, uy), two boxes share over half of the smaller outline."""
    t_left, t_right = _project(table, axes, t, -uy, ux)
    a_left, a_right = _project(table, axes, a, -uy, ux)
    width = min(t_right, a_right) - max(t_left, a_left)
    top = min(table[t, 2] + table[t, 5] / 2, table[a, 2] + table[a, 5] / 2)
    height = top - max(table[t, 2] - table[t, 5] / 2, table[a, 2] - table[a, 5] / 2)
    smaller = min((t_right - t_left) * table[t, 5], (a_right - a_left) * table[a, 5])
    return bool(width > 0 and height > 0 and smaller > 0 and width * height > 0.5 * smaller)


@kernel
def find_between(table: FloatArray, overlap: BoolArray) -> list[tuple[float, float, float, float]]:
    """Rows of (target, anchor, anchor, slack). A stack names the lower anchor first, a row the earlier one."""
    n = len(table)
    axes = np.empty((n, 2))
    for k in range(n):
        axes[k, 0], axes[k, 1] = math.cos(table[k, 6]), math.sin(table[k, 6])
    found = []
    for a in range(n):
        for b in range(a + 1, n):
            dx, dy = table[b, 0] - table[a, 0], table[b, 1] - table[a, 1]
            length = math.hypot(dx, dy)
            ux, uy = dx / length, dy / length
            a_start, a_end = _project(table, axes, a, ux, uy)
            b_start, b_end = _project(table, axes, b, ux, uy)
            low, high = (a, b) if table[a, 2] < table[b, 2] else (b, a)
            for t in range(n):
                if t in (a, b):
                    continue
                if table[low, 2] < table[t, 2] < table[high, 2] and overlap[a, t] and overlap[b, t]:
                    first = table[low, 2] + table[low, 5] / 2 - (table[t, 2] - table[t, 5] / 2)
                    second = table[t, 2] + table[t, 5] / 2 - (table[high, 2] - table[high, 5] / 2)
                    first, second = (
                        first / min(table[low, 5], table[t, 5]),
                        second / min(table[high, 5], table[t, 5]),
                    )
                    if first < MAX_END_OVERLAP and second < MAX_END_OVERLAP:
                        found.append((float(t), float(low), float(high), -(first + second)))
                        continue
                if (
                    not 0
                    < (table[t, 0] - table[a, 0]) * ux + (table[t, 1] - table[a, 1]) * uy
                    < length
                ):
                    continue
                start, end = _project(table, axes, t, ux, uy)
                first = (a_end - start) / min(a_end - a_start, end - start)
                second = (end - b_start) / min(b_end - b_start, end - start)
                if (
                    -1 < first < MAX_END_OVERLAP
                    and -1 < second < MAX_END_OVERLAP
                    and abs(first - second) < MAX_LOPSIDEDNESS
                    and _hides(table, axes, t, a, ux, uy)
                    and _hides(table, axes, t, b, ux, uy)
                ):
                    found.append((float(t), float(a), float(b), -(first + second)))
    return found
