"""Distance bins, sectors and sweeps, on rectangles in the ego's frame: x ahead, y left."""

import math
from bisect import bisect_left

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.rectangles import first_contact, separation

DISTANCE_BINS = ("very close", "close", "medium", "far")
DISTANCE_EDGES_M = (2.0, 10.0, 30.0)
DISTANCE_RANGES = dict(
    zip(DISTANCE_BINS, ("up to 2 m", "2 to 10 m", "10 to 30 m", "over 30 m"), strict=True)
)
# Clockwise.
COMPASS = ("front", "right-front", "right", "right-back", "back", "left-back", "left", "left-front")
SECTORS = (*COMPASS, "next-to")
SECTOR_CODES = dict(zip(SECTORS, ("f", "rf", "r", "rb", "b", "lb", "l", "lf", "m"), strict=True))


def distance_bin(distance_m: float) -> str:
    """An edge belongs to the nearer bin."""
    return DISTANCE_BINS[bisect_left(DISTANCE_EDGES_M, distance_m)]


def distance_margin(distance_m: float) -> float:
    """How far the nearest edge is, as a share of that edge."""
    return min(abs(distance_m - edge) / edge for edge in DISTANCE_EDGES_M)


def _half_extents(rectangle: FloatArray) -> tuple[float, float]:
    cos = abs(math.cos(rectangle[2]))
    sin = abs(math.sin(rectangle[2]))
    return (cos * rectangle[3] + sin * rectangle[4]) / 2, (
        sin * rectangle[3] + cos * rectangle[4]
    ) / 2


def sector(viewer: FloatArray, other: FloatArray) -> tuple[str, float]:
    """Where `other` lies from `viewer` along the ego's axes, and how many metres it could move without a change."""
    (viewer_x, viewer_y) = _half_extents(viewer)
    (other_x, other_y) = _half_extents(other)
    ahead = other[0] - viewer[0]
    left = other[1] - viewer[1]
    gap_x = abs(ahead) - viewer_x - other_x
    gap_y = abs(left) - viewer_y - other_y
    words = []
    if gap_y >= 0:
        words.append("left" if left > 0 else "right")
    if gap_x >= 0:
        words.append("front" if ahead > 0 else "back")
    return "-".join(words) or "next-to", float(min(abs(gap_x), abs(gap_y)))


def heading_sector(heading_rad: float) -> tuple[str, float]:
    """The way that something faces, and the degrees to the nearest edge. An edge belongs to the axis."""
    clockwise = round(-math.degrees(heading_rad), 9) % 360
    axis = round(clockwise / 90)
    off_axis = clockwise - 90 * axis
    index = 2 * axis
    if off_axis > 15:
        index += 1
    elif off_axis < -15:
        index -= 1
    return COMPASS[index % 8], abs(abs(off_axis) - 15)


def heading_difference_deg(first_rad: float, second_rad: float) -> float:
    return abs(math.degrees(math.remainder(first_rad - second_rad, math.tau)))


def bearing_sector(ahead_m: float, left_m: float, knows_back: bool = True) -> str:
    """The direction of a point: `front` or `back` within 5 degrees, and otherwise a diagonal."""
    bearing = math.degrees(math.atan2(left_m, ahead_m))
    if abs(bearing) <= 5:
        return "front"
    if knows_back and abs(bearing) >= 175:
        return "back"
    side = "left" if bearing > 0 else "right"
    end = "front" if abs(bearing) < 90 else "back"
    return f"{side}-{end}"


def sweep_contact_m(
    mover: FloatArray, other: FloatArray, other_moves: bool, reach_m: float
) -> float:
    """How far `mover` goes along its heading before it touches `other`, which stands or goes as fast; else infinity."""
    dx, dy = math.cos(mover[2]), math.sin(mover[2])
    if other_moves:
        dx, dy = dx - math.cos(other[2]), dy - math.sin(other[2])
    return first_contact(mover, other, dx, dy, reach_m)


def paths_cross(first: FloatArray, second: FloatArray, reach_m: float) -> bool:
    """Whether the two sweeps cover some common ground, at whatever times."""
    one, other = (
        each + np.array([math.cos(each[2]), math.sin(each[2]), 0, 2, 0]) * reach_m / 2
        for each in (first, second)
    )
    return separation(one, other) <= 0
