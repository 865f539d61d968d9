"""Scoring each item of a set of predictions, scene by scene."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.pair_scoring import PairJoiner
from scenegauge.benchmark.records import Case, Outcome
from scenegauge.benchmark.report import SecondReader
from scenegauge.benchmark.statistics import Estimates, Tally
from scenegauge.benchmark.suite import Suite, suite_of
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.notices import warn
from scenegauge.core.progress import progress
from scenegauge.core.settings import RULES, SettingChanges, check_rules, resolve
from scenegauge.formats.questions.result_fields import ResultFields
from scenegauge.pipeline.common import Changes
from scenegauge.pipeline.execution.workers import Deferred, Workers
from scenegauge.pipeline.prediction_files import ReadOptions
from scenegauge.pipeline.predictions import Predictions, read_predictions
from scenegauge.pipeline.scope import chunks

Cases = Sequence[Case]


def score_cases(benchmark: Benchmark, job: ScoreJob, cases: Cases) -> list[Outcome]:
    """A suite's outcomes, checked: one for each case, and every value a finite number."""
    outcomes = list(suite_of(benchmark).score_scene(benchmark, cases, job))
    if [outcome.id for outcome in outcomes] != [case.item.id for case in cases]:
        raise ValueError("the suite must give one outcome for each case, in order")
    for outcome in outcomes:
        for metric, value in outcome.values.items():
            if not math.isfinite(value):
                raise ScenegaugeError(f"item {outcome.id}: the prediction gives {metric} = {value}")
    return outcomes


def difference(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    """First minus second, for the metrics that both have."""
    return {name: value - second[name] for name, value in first.items() if name in second}


@dataclass(frozen=True)
class Scoring:
    """Predictions with the rules that they are scored by."""

    suite: Suite
    predictions: Predictions
    job: ScoreJob
    scratch: Path
    second_reader: SecondReader | None = None

    @property
    def benchmark(self) -> Benchmark:
        return self.predictions.benchmark

    @property
    def metrics(self) -> Sequence[Metric]:
        return self.suite.metrics_under(self.job.rules)

    def scenes(
        self, workers: Workers | None = None
    ) -> Iterator[tuple[str, list[int], list[Outcome]]]:
        """Each scene's name, rows and outcomes, in order. A large scene comes in several parts."""
        parts = chunks(self.benchmark, self.predictions.rows)
        cases = Deferred(lambda position: self.predictions.cases(parts[position][1]), len(parts))
        if workers is None or not self.suite.costly_scoring:
            workers = Workers(1)
        pairs = PairJoiner()
        with workers, progress("score", len(self.predictions.rows)) as advance:
            attempts = workers.map_in_order(partial(score_cases, self.benchmark, self.job), cases)
            for (scene, rows), attempt in zip(parts, attempts, strict=True):
                if attempt.value is None:
                    raise InputError(self.predictions.source, attempt.error or "cannot be scored")
                for message in attempt.warnings:
                    warn(message)
                advance(len(rows))
                yield scene, rows, pairs.joined(attempt.value)

    def estimates(self, tally: Tally, job: ScoreJob | None = None) -> Estimates:
        """Weighted as under `job`, which is this one's unless another is given."""
        weighting = self.suite.weighting(self.benchmark, job or self.job)
        return tally.estimates(weighting, [metric.name for metric in self.metrics])

    def outcomes(self) -> Iterator[Outcome]:
        return (outcome for _, _, outcomes in self.scenes() for outcome in outcomes)


def _split_changes(suite: Suite, changes: Changes) -> tuple[ResultFields, SettingChanges]:
    """The settings that say how files are read, and those of the suite's scorer."""
    if not isinstance(changes, SettingChanges):
        changes = SettingChanges(single=changes)
    own = {name for rules in RULES for name in suite.score_settings(rules).__struct_fields__}
    for_reading = changes.known_to(ResultFields()).without(own)
    return resolve(ResultFields(), for_reading), changes.without(for_reading)


@contextmanager
def scoring(
    benchmark: Benchmark,
    paths: Sequence[Path],
    rules: str | None = None,
    splits: Sequence[str] = (),
    changes: Changes = None,
    needs_answers: bool = True,
    answered_only: bool = False,
) -> Iterator[Scoring]:
    """`rules` defaults to those of the run or its exported table, or else the benchmark's."""
    suite = suite_of(benchmark)
    if needs_answers:
        benchmark.require_answers()
    fields, for_scoring = _split_changes(suite, changes)
    options = ReadOptions(fields, answered_only)
    with TemporaryDirectory(prefix="scenegauge-") as scratch:
        predictions = read_predictions(benchmark, paths, Path(scratch), splits, options=options)
        run = predictions.run
        chosen = check_rules(rules or predictions.rules or benchmark.manifest.rules)
        usual = suite.score_settings_of_run(chosen, run) if run else suite.score_settings(chosen)
        settings = resolve(usual, for_scoring)
        yield Scoring(
            suite,
            predictions,
            ScoreJob(settings, chosen, run, paths[0] if run else None),
            Path(scratch),
        )
