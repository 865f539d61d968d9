"""The paths of predictions, checked and as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scenegauge.benchmark.records import Answer, Case
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion.records import MotionItem, MotionPrediction
from scenegauge.suites.motion.stacking import stacked

MotionCase = Case[MotionItem, Answer, MotionPrediction]
MAX_COORDINATE_M = 1e9
OUT_OF_RANGE = f"a value that is not finite, or is past {MAX_COORDINATE_M:g} m"


def is_in_range(positions: FloatArray) -> bool:
    return bool((np.abs(positions) < MAX_COORDINATE_M).all())


def place_of(item: MotionItem) -> str:
    return f"{item.task}, item {item.id}"


def _sound(values: Sequence[Any], shape: tuple[int, ...]) -> FloatArray | None:
    array = stacked(values, shape)
    if array is None or not is_in_range(array):
        return None
    return array


def checked_paths(item: MotionItem, field: str, value: Any, shape: tuple[int, ...]) -> FloatArray:
    array = _sound([value], shape)
    if array is not None:
        return np.asarray(array[0])
    where = f"{place_of(item)}: `{field}`"
    try:
        found = np.shape([] if value is None else value)
    except ValueError:
        cause = f"has rows of different lengths, expected the shape {shape}"
        raise ScenegaugeError(f"{where} {cause}") from None
    if found != shape:
        raise ScenegaugeError(f"{where} has the shape {found}, expected {shape}")
    raise ScenegaugeError(f"{where} has {OUT_OF_RANGE}")


def predicted_paths(cases: Sequence[MotionCase]) -> FloatArray:
    """(N, horizon, 2). Whoever has no usable prediction is taken to stand still."""
    shape = cases[0].item.horizon, 2
    paths: list[object] = [
        case.prediction.path
        if case.prediction is not None and case.prediction.status == "ok"
        else [case.item.observed[-1]] * shape[0]
        for case in cases
    ]
    array = _sound(paths, shape)
    if array is not None:
        return array
    pairs = zip(cases, paths, strict=True)
    return np.array([checked_paths(case.item, "path", path, shape) for case, path in pairs])
