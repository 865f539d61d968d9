"""Open lines of (K, 2) points on the ground."""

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


def offset_left(points: FloatArray, distance_m: float) -> FloatArray:
    """The line moved sideways; a negative distance moves it to the right."""
    return np.asarray(points + directions(points)[:, ::-1] * [-distance_m, distance_m])
