"""The constant velocity model."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError, unknown_name
from scenegauge.suites.motion.records import Weighting


def step_weights(steps: int, v0_mode: str, v0_sigma: float) -> FloatArray:
    """How much each observed step, oldest first, counts toward the velocity."""
    if v0_mode == "constant":
        return np.asarray(np.eye(steps)[-1])
    if v0_mode == "linear":
        return np.full(steps, 1 / steps)
    if v0_mode != "gaussian":
        raise unknown_name("v0_mode", v0_mode, get_args(Weighting))
    if not v0_sigma > 0:
        raise ScenegaugeError(f"v0_sigma must be above 0, not {v0_sigma}")
    ages = np.arange(steps)[::-1] + 0.5
    weights: FloatArray = np.exp((0.25 - ages**2) / (2 * max(v0_sigma, 1e-3) ** 2))
    return weights / float(weights.sum())


def constant_velocity(
    observed: ArrayLike, pred_len: int = 12, v0_mode: str = "constant", v0_sigma: float = 1.5
) -> FloatArray:
    """(..., pred_len, 2) positions that continue (..., steps, 2) observed ones in a straight line."""
    xy = np.asarray(observed, float)
    if xy.ndim < 2 or xy.shape[-2] < 2 or xy.shape[-1] != 2:
        raise ValueError(
            f"observed positions must have the shape (..., 2 or more steps, 2), not {xy.shape}"
        )
    step = step_weights(xy.shape[-2] - 1, v0_mode, v0_sigma) @ np.diff(xy, axis=-2)
    return np.asarray(xy[..., -1:, :] + np.arange(1, pred_len + 1)[:, None] * step[..., None, :])
