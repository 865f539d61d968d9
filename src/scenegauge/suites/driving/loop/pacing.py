"""How fast a line can be driven."""

import numpy as np

from scenegauge.core.arrays import FloatArray
from scenegauge.geometry.polylines import arc_lengths, headings_along

_SMOOTHED_POINTS = 5
_STANDING_POINTS = 3
_BRAKING_MPS2 = 3.0
_ROUTE_LATERAL_MPS2 = 3.5


def curvatures_per_m(points: FloatArray) -> FloatArray:
    """(K,) how sharply an evenly spaced line bends at each point, to either side."""
    turns = np.abs(np.gradient(headings_along(points)))
    return np.asarray(turns / np.maximum(np.gradient(arc_lengths(points)), 1e-9))


def bend_speeds(points: FloatArray, lateral_mps2: float, stops: bool = False) -> FloatArray:
    """(K,) the most that lets one take every bend ahead, and with `stops`, stand before the line ends."""
    padded = np.pad(curvatures_per_m(points), _SMOOTHED_POINTS // 2)
    bends = np.convolve(padded, np.ones(_SMOOTHED_POINTS) / _SMOOTHED_POINTS, "valid")
    squares = lateral_mps2 / np.maximum(bends, 1e-4)
    if stops:
        squares[-_STANDING_POINTS:] = 0
    braking = 2 * _BRAKING_MPS2 * arc_lengths(points)
    reachable = np.minimum.accumulate((squares + braking)[::-1])[::-1] - braking
    return np.asarray(np.sqrt(np.maximum(reachable, 0)))


def route_speeds(points: FloatArray, pace_mps: float) -> FloatArray:
    """(K,) of a driver who keeps to a pace, and slows for bends."""
    return np.minimum(bend_speeds(points, _ROUTE_LATERAL_MPS2), pace_mps)
