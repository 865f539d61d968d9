"""Each window's errors."""

from collections.abc import Iterator, Sequence

from scenegauge.benchmark.records import Outcome
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import changed_names
from scenegauge.suites.motion.future_scores import future_values, futures_of
from scenegauge.suites.motion.loading import true_paths
from scenegauge.suites.motion.metrics import step_errors_m
from scenegauge.suites.motion.predicted_paths import MotionCase, predicted_paths
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionNotes,
    MotionScoreSettings,
    WindowDetails,
)


def sources_of(benchmark: MotionBenchmark) -> set[str]:
    return set(MotionNotes.of(benchmark.manifest.notes).sources.values())


def averages_scenarios(benchmark: MotionBenchmark) -> bool:
    """The papers on ETH/UCY average its scenes; the challenge pools windows."""
    return sources_of(benchmark) == {"eth_ucy"}


def top_1(errors_m: FloatArray) -> dict[str, FloatArray]:
    """Of (N, horizon) errors."""
    return {"fde": errors_m[:, -1], "ade": errors_m.mean(axis=1)}


def groups_of(task: str, role: str | None, fold: str | None) -> tuple[str, ...]:
    groups = [task]
    if role:
        groups.append(f"role/{role}")
    if fold not in (None, task):
        groups.append(f"fold/{fold}")
    return tuple(groups)


def _refuse_idle(settings: MotionScoreSettings) -> None:
    for name in changed_names(settings, MotionScoreSettings()):
        raise ScenegaugeError(f"the setting {name} is for several futures; add --set best_of=20")


def score_cases(
    benchmark: MotionBenchmark, cases: Sequence[MotionCase], settings: MotionScoreSettings
) -> Iterator[Outcome]:
    truth = true_paths(benchmark, [case.item for case in cases], [case.answer for case in cases])
    paths = predicted_paths(cases)
    errors = step_errors_m(paths, truth)
    fdes, ades = (column.tolist() for column in top_1(errors).values())
    values = [{"fde": fde, "ade": ade} for fde, ade in zip(fdes, ades, strict=True)]
    if count := settings.best_of:
        futures = [futures_of(case, path, count) for case, path in zip(cases, paths, strict=True)]
        further = future_values(benchmark, cases, futures, count, settings)
        values = [first | second for first, second in zip(values, further, strict=True)]
    else:
        _refuse_idle(settings)
    by_scenario = averages_scenarios(benchmark)
    for case, own, by_step in zip(cases, values, errors.round(6).tolist(), strict=True):
        item = case.item
        samples = case.prediction and case.prediction.samples
        yield Outcome(
            id=item.id,
            status=case.status,
            values=own,
            groups=groups_of(item.task, item.role, item.fold),
            stratum=item.task if by_scenario else "",
            details=WindowDetails(errors_m=by_step, futures=len(samples or [None])).as_json(),
        )
