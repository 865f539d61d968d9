"""Each window's errors."""

from collections.abc import Iterator, Sequence

import numpy as np

from scenegauge.benchmark.records import Answer, Case, Outcome
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.suites.motion.metrics import step_errors_m
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionItem,
    MotionNotes,
    MotionPrediction,
    MotionScoreSettings,
    WindowDetails,
)
from scenegauge.suites.motion.windows import true_paths

MotionCase = Case[MotionItem, Answer, MotionPrediction]
MAX_COORDINATE_M = 1e9


def sources_of(benchmark: MotionBenchmark) -> set[str]:
    return set(MotionNotes.of(benchmark.manifest.notes).sources.values())


def _checked(item: MotionItem, field: str, value: object, shape: tuple[int, ...]) -> FloatArray:
    where = f"{item.task}, item {item.id}"
    try:
        array = np.array([] if value is None else value, float)
    except ValueError:
        raise ScenegaugeError(
            f"{where}: `{field}` has rows of different lengths, expected the shape {shape}"
        ) from None
    if array.shape != shape:
        raise ScenegaugeError(f"{where}: `{field}` has the shape {array.shape}, expected {shape}")
    if not (np.abs(array) < MAX_COORDINATE_M).all():
        raise ScenegaugeError(
            f"{where}: `{field}` has a value that is not finite, or is past {MAX_COORDINATE_M:g} m"
        )
    return array


def predicted_paths(cases: Sequence[MotionCase]) -> FloatArray:
    """(N, horizon, 2). Whoever has no usable prediction is taken to stand still."""
    shape = cases[0].item.horizon, 2
    paths: list[object] = [
        case.prediction.path
        if case.prediction and case.status == "ok"
        else [case.item.observed[-1]] * shape[0]
        for case in cases
    ]
    try:
        array = np.array(paths, float)
        if array.shape[1:] == shape and (np.abs(array) < MAX_COORDINATE_M).all():
            return array
    except ValueError:
        pass
    return np.array(
        [_checked(case.item, "path", path, shape) for case, path in zip(cases, paths, strict=True)]
    )


def _best_of(
    case: MotionCase, truth: FloatArray, errors: FloatArray, count: int
) -> dict[str, float]:
    if case.prediction and case.status == "ok":
        samples = _checked(
            case.item, "samples", (case.prediction.samples or [])[:count], (count, *truth.shape)
        )
        errors = step_errors_m(samples, truth)
    each = errors.reshape(-1, len(truth))
    return {
        f"best_of_{count}_fde": float(each[:, -1].min()),
        f"best_of_{count}_ade": float(each.mean(axis=1).min()),
    }


def score_cases(
    benchmark: MotionBenchmark, cases: Sequence[MotionCase], settings: MotionScoreSettings
) -> Iterator[Outcome]:
    truth = true_paths(benchmark, [case.item for case in cases], [case.answer for case in cases])
    errors = step_errors_m(predicted_paths(cases), truth)
    # Its papers average the scenes; the challenge pools windows.
    by_scenario = sources_of(benchmark) == {"eth_ucy"}
    columns = zip(
        cases,
        errors[:, -1].tolist(),
        errors.mean(axis=1).tolist(),
        errors.round(6).tolist(),
        strict=True,
    )
    for row, (case, fde, ade, by_step) in enumerate(columns):
        item = case.item
        values = {"fde": fde, "ade": ade}
        if settings.best_of:
            values |= _best_of(case, truth[row], errors[row], settings.best_of)
        groups = [item.task, *([f"role/{item.role}"] if item.role else [])]
        if item.fold not in (None, item.task):
            groups.append(f"fold/{item.fold}")
        yield Outcome(
            id=item.id,
            status=case.status,
            values=values,
            groups=tuple(groups),
            stratum=item.task if by_scenario else "",
            details=WindowDetails(errors_m=by_step).as_json(),
        )
