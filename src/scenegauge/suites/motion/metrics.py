"""Displacement errors, and the energy score."""

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray

_BLOCK = 500  # futures whose distances to all others are held at once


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


def energy_score(paths: ArrayLike, truth: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Of one window's (K, steps, 2) futures, in metres: their mean distance to the truth, less half their own.

    A distance is the root mean square over the steps. The score is strictly proper: its expectation is least for the
    true distribution of paths, and for no other.
    """
    from scipy.spatial.distance import cdist

    true = np.asarray(truth, float)
    flat = (np.asarray(paths, float) - true).reshape(-1, true.size) / np.sqrt(len(true))
    shares = np.full(len(flat), 1 / len(flat)) if weights is None else np.asarray(weights, float)
    blocks = (slice(at, at + _BLOCK) for at in range(0, len(flat), _BLOCK))
    spread = sum(shares[block] @ cdist(flat[block], flat) @ shares for block in blocks)
    return float(shares @ np.linalg.norm(flat, axis=1) - spread / 2)
