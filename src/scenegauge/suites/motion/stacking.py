"""Nested lists as arrays, in half the time that `np.array` takes to find out their shape."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from scenegauge.core.arrays import FloatArray


def stacked(values: Sequence[Any], shape: tuple[int, ...]) -> FloatArray | None:
    """(N, *shape), or None if one of the N values is not numbers of that shape. None inside becomes NaN."""
    level = values
    try:
        for size in shape:
            if set(map(len, level)) != {size}:
                return None
            level = list(chain.from_iterable(level))
        return np.fromiter(level, float, len(level)).reshape(len(values), *shape)
    except (TypeError, ValueError):
        return None
