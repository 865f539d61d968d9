"""Several futures of a person, with weights."""

from typing import NamedTuple

import numpy as np

from scenegauge.core.arrays import FloatArray

MOST_FUTURES = 10_000  # of one prediction
USUAL_FUTURES = 20  # the most that are scored or drawn, unless more are asked for
_SUM_SLACK = 0.01


class Futures(NamedTuple):
    """For N windows, both fields gain that axis."""

    paths: FloatArray  # (K, horizon, 2) world metres
    weights: FloatArray  # (K,) not negative, and summing to 1

    def heaviest(self, most: int) -> "Futures":
        """Of one window: the heaviest first, of equals the earlier, and weighed anew to sum to 1."""
        order = np.argsort(-self.weights, kind="stable")[:most]
        return Futures(self.paths[order], self.weights[order] / self.weights[order].sum())


def fault_of_weights(weights: FloatArray, count: int) -> str | None:
    """For a message that begins with their name."""
    if weights.shape != (count,):
        return f"have the shape {weights.shape}, expected one for each of the {count} futures"
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        return "must be finite and not negative"
    if abs(weights.sum() - 1) > _SUM_SLACK:
        return f"sum to {weights.sum():g}, not to 1"
    return None
