"""Displacement errors."""

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray


def step_errors_m(predicted: FloatArray, truth: FloatArray) -> FloatArray:
    """(..., steps) distances between (..., steps, 2) paths."""
    apart = predicted - truth
    return np.asarray(np.sqrt(np.square(apart[..., 0]) + np.square(apart[..., 1])))


def ade_fde(predicted: ArrayLike, truth: ArrayLike) -> tuple[float, float]:
    """Top-1 average and final displacement error in metres, of two (N, steps, 2) arrays."""
    paths = np.asarray(predicted, float)
    true = np.asarray(truth, float)
    if paths.shape != true.shape or paths.ndim != 3 or paths.shape[2] != 2 or not paths.size:
        raise ValueError(
            f"both shapes must be one (N, steps, 2), but they are {paths.shape} and {true.shape}"
        )
    errors = step_errors_m(paths, true)
    if not np.isfinite(errors).all():
        raise ValueError(
            f"path {np.isfinite(errors).all(axis=1).argmin()} has a value that is not finite"
        )
    return float(errors.mean()), float(errors[:, -1].mean())
