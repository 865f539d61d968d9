"""Paired differences between each run and the first, on the items that the two share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.statistics import Estimates, Tally
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.settings import Rules
from scenegauge.pipeline.common import PathLike
from scenegauge.pipeline.outcomes import Scoring, difference, scoring
from scenegauge.pipeline.run_conditions import unlike
from scenegauge.pipeline.tabling.reports import benchmark_of_run

_USE_A_TABLE = "add --to markdown for a table without them"


class ComparedRun(msgspec.Struct, frozen=True):
    run: str
    model: str
    scores: Estimates  # on all its own items
    difference: Estimates | None  # this run minus the first, on the items that both have
    n: int = 0
    n_paired: int = 0
    partial: bool = False


class Comparison(msgspec.Struct, frozen=True):
    suite: str
    rules: Rules
    n: int  # the most items that any run shares with the first
    runs: list[ComparedRun]
    warnings: list[str]


class _FirstValues:
    """What each item of the first run scored."""

    def __init__(self, items: int) -> None:
        self._columns: dict[str, FloatArray] = defaultdict(lambda: np.full(items, np.nan))

    def keep(self, row: int, values: Mapping[str, float]) -> None:
        for metric, value in values.items():
            self._columns[metric][row] = value

    def at(self, row: int) -> dict[str, float]:
        values = {metric: float(column[row]) for metric, column in self._columns.items()}
        return {metric: value for metric, value in values.items() if not np.isnan(value)}


def _compared(
    folders: Sequence[Path], works: Sequence[Scoring], shared: Sequence[int]
) -> Iterator[ComparedRun]:
    first = _FirstValues(len(works[0].benchmark))
    for folder, work, n_paired in zip(folders, works, shared, strict=True):
        scores = Tally()
        gaps = Tally()
        for scene, rows, outcomes in work.scenes():
            place = work.benchmark.place_of(scene)
            for row, outcome in zip(rows, outcomes, strict=True):
                scores.add(place, outcome.stratum, outcome.groups, outcome.values)
                if work is works[0]:
                    first.keep(row, outcome.values)
                else:
                    gap = difference(outcome.values, first.at(row))
                    gaps.add(place, outcome.stratum, outcome.groups, gap)
        yield ComparedRun(
            run=folder.name,
            model=work.predictions.model,
            scores=work.estimates(scores),
            difference=None if work is works[0] else work.estimates(gaps),
            n=len(work.predictions.rows),
            n_paired=n_paired,
            partial=not work.predictions.whole,
        )


def _warnings(
    manifests: Sequence[RunManifest], works: Sequence[Scoring], compared: Sequence[ComparedRun]
) -> Iterator[str]:
    first, *others = compared
    for run, manifest in zip(others, manifests[1:], strict=True):
        if found := unlike(manifests[0], manifest):
            yield f"{first.run} and {run.run} were not run alike: {'; '.join(found)}"
    for run, work in zip(compared, works, strict=True):
        for note in work.predictions.notes:
            yield f"{run.run}: {note}"
    for run in others:
        if run.n_paired < max(run.n, first.n):
            yield (
                f"{first.run} and {run.run} cover different items; each is scored on its own, "
                f"and their difference on the {run.n_paired:,} that they share"
            )


def _check_pairable(folders: Sequence[Path]) -> None:
    if len(folders) < 2:
        raise ScenegaugeError(
            f"compare needs at least two different runs for differences; {_USE_A_TABLE}"
        )
    for folder in folders:
        if not runs.is_run(folder):
            raise InputError(
                folder, f"holds a report, but differences need the run itself; {_USE_A_TABLE}"
            )


def _opened(stack: ExitStack, benchmark: Benchmark, folder: Path, rules: Rules) -> Scoring:
    try:
        return stack.enter_context(scoring(benchmark, [folder], rules))
    except InputError as error:
        if runs.read_run_manifest(folder).benchmark_id == benchmark.id:
            raise
        cause = f"{error.cause}. Differences need one benchmark; {_USE_A_TABLE}"
        raise InputError(error.path, cause, error.place) from None


def paired(folders: Sequence[Path], moved_to: PathLike | None, rules: Rules | None) -> Comparison:
    _check_pairable(folders)
    manifests = [runs.read_run_manifest(folder) for folder in folders]
    benchmark = benchmark_of_run(folders[0], moved_to)
    rules = rules or manifests[0].rules
    with ExitStack() as stack:
        works = [_opened(stack, benchmark, folder, rules) for folder in folders]
        rows = [work.predictions.rows for work in works]
        shared = [len(np.intersect1d(rows[0], each)) for each in rows]
        if not any(shared[1:]):
            raise ScenegaugeError("these runs have no item in common")
        compared = list(_compared(folders, works, shared))
    warnings = list(_warnings(manifests, works, compared))
    for message in warnings:
        warn(message)
    return Comparison(benchmark.manifest.suite, rules, max(shared[1:]), compared, warnings)
