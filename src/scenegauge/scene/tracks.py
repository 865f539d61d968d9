"""People's tracks on the floor plane, and the windows that are cut from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scenegauge.core.arrays import FloatArray

_SLACK = 0.02  # of a step: clocks jitter, and a row this close to a step is taken to be on it


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """One unbroken stretch of one person."""

    recording: str
    person: str
    times_s: FloatArray  # (T,) ascending
    positions_m: FloatArray  # (T, 2), or (T, 3) with the height
    role: str | None = None
    map_name: str | None = None
    # Where the source comes cut: the number of its first tracklet in the scenario.
    first_tracklet: int | None = None


def unbroken_stretches(
    times_s: FloatArray, positions_m: FloatArray, max_gap_s: float
) -> Iterator[slice]:
    """The runs of rows with no coordinate missing (NaN) and no longer pause than `max_gap_s`."""
    whole = np.asarray(np.isfinite(positions_m).all(axis=1))
    breaks = np.flatnonzero((np.diff(times_s) > max_gap_s) | ~whole[1:] | ~whole[:-1]) + 1
    return (
        slice(start, end)
        for start, end in pairwise([0, *breaks.tolist(), len(whole)])
        if whole[start:end].any()
    )


def cut_windows(
    track: Track, step_s: float, observed: int, predicted: int, stride: int
) -> tuple[FloatArray, FloatArray]:
    """Start times (N,) and positions (N, observed + predicted, 2 or 3) of windows `stride` steps apart.

    A track at another rate is interpolated. Each window's last observed step is then put on a recorded row, so that
    no later row has a part in what is observed.
    """
    times_s = track.times_s - track.times_s[0]
    steps = np.arange(observed + predicted)
    if np.abs(np.diff(times_s) - step_s).max(initial=0) < 1e-6:
        starts = np.arange(0, len(times_s) - len(steps) + 1, stride)
        return track.times_s[starts], track.positions_m[starts[:, None] + steps]
    slack_s = _SLACK * step_s
    rows = []
    wanted_s = (observed - 1) * step_s
    while (row := int(np.searchsorted(times_s, wanted_s - slack_s))) < len(times_s):
        if times_s[row] + predicted * step_s > times_s[-1] + slack_s:
            break
        rows.append(row)
        wanted_s = times_s[row] + stride * step_s
    grid_s = times_s[np.array(rows, int), None] + (steps - (observed - 1)) * step_s
    positions_m = np.stack(
        [np.interp(grid_s, times_s, axis) for axis in track.positions_m.T], axis=-1
    )
    return track.times_s[0] + grid_s[:, 0], positions_m.round(9)
