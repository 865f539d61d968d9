"""Open lines of (K, 2) points on the ground."""

import math

import numpy as np

from scenegauge.core.arrays import FloatArray


def arc_lengths(points: FloatArray) -> FloatArray:
    """(K,) distance along the line to each point."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def points_at(points: FloatArray, distances_m: FloatArray) -> FloatArray:
    """The points at given distances along the line, held at its ends."""
    along = arc_lengths(points)
    return np.stack([np.interp(distances_m, along, points[:, axis]) for axis in (0, 1)], axis=-1)


def divided(points: FloatArray, count: int) -> FloatArray:
    """`count` points at equal distances along the line, ends included."""
    return points_at(points, np.linspace(0, arc_lengths(points)[-1], count))


def resampled(points: FloatArray, spacing_m: float) -> FloatArray:
    """At least two evenly spaced points, no farther apart than `spacing_m`, ends included."""
    return divided(points, max(2, int(np.ceil(arc_lengths(points)[-1] / spacing_m)) + 1))


def directions(points: FloatArray) -> FloatArray:
    """(K, 2) unit tangents; zero where the line stands still."""
    steps = np.gradient(points, axis=0)
    return np.asarray(steps / np.maximum(np.hypot(*steps.T), 1e-12)[:, None])


def headings_along(points: FloatArray) -> FloatArray:
    """(K,) radians, with no jump of a whole turn from one point to the next."""
    ways = directions(points)
    return np.asarray(np.unwrap(np.arctan2(ways[:, 1], ways[:, 0])))


def poses_at(points: FloatArray, distances_m: FloatArray) -> FloatArray:
    """(..., 3) x, y and the line's heading at given distances along it, held at its ends."""
    headings = headings_along(points)
    along = arc_lengths(points)
    return np.stack(
        [np.interp(distances_m, along, each) for each in (*points.T, headings)], axis=-1
    )


def joining_curve(start: FloatArray, end: FloatArray) -> FloatArray:
    """A smooth join from the end of one line to the start of another."""
    reach = 0.39 * math.dist(start[-1], end[0])
    out = start[-1] - start[-2]
    back = end[0] - end[1]
    a, d = start[-1], end[0]
    b, c = a + reach * out / np.hypot(*out), d + reach * back / np.hypot(*back)
    t = np.linspace(0, 1, 40)[:, None]
    return resampled(
        (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d, 1.0
    )


def offset_left(points: FloatArray, distance_m: float) -> FloatArray:
    """The line moved sideways; a negative distance moves it to the right."""
    return np.asarray(points + directions(points)[:, ::-1] * [-distance_m, distance_m])
