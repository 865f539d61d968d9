"""The interface of a suite. The pipeline, reports, viewer and leaderboard know suites only through it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Self

from scenegauge.benchmark.exhibits import Metric
from scenegauge.benchmark.folder import Benchmark, read_benchmark_manifest
from scenegauge.benchmark.jobs import (
    RunJob,
    ScoreJob,
)
from scenegauge.benchmark.manifests import BenchmarkManifest
from scenegauge.benchmark.predictor import ModelSpec, Predictor
from scenegauge.benchmark.records import AnswerT, Case, ItemT, Outcome, PredictionT
from scenegauge.benchmark.suite_parts.building import Building, BuildSettingsT, Importing, SceneT
from scenegauge.benchmark.suite_parts.reporting import Reporting, ScoreSettingsT
from scenegauge.benchmark.suite_parts.running import ModelSettingsT, Running
from scenegauge.benchmark.suite_parts.sharing import Auditing, Sharing
from scenegauge.benchmark.suite_parts.shortcuts import Shortcuts
from scenegauge.core.registry import Registry
from scenegauge.core.settings import with_changes


class Suite(
    Building[ItemT, AnswerT, SceneT, BuildSettingsT],
    Importing[ItemT, AnswerT],
    Running[ItemT, AnswerT, ModelSettingsT],
    Reporting[ItemT, AnswerT, PredictionT, ScoreSettingsT],
    Shortcuts[ItemT, AnswerT, PredictionT, ScoreSettingsT],
    Auditing[ItemT, AnswerT],
    Sharing[ItemT, AnswerT],
    ABC,
    Generic[ItemT, AnswerT, PredictionT, SceneT, BuildSettingsT, ModelSettingsT, ScoreSettingsT],
):
    """What every suite must give is here; the base classes are its optional parts.

    It is a stateless object: `candidates`, `finish_scene`, `predictor` and `score_scene` may run in worker processes.
    """

    name: str
    item_type: type[ItemT]
    answer_type: type[AnswerT]
    prediction_type: type[PredictionT]
    metrics: Sequence[Metric]  # the headline first

    def fitted_to(self, manifest: BenchmarkManifest) -> Self:
        """For a suite whose benchmarks each bring their own prompt or scorer: a copy that follows this one's."""
        return self

    @abstractmethod
    def predictor(
        self, benchmark: Benchmark[ItemT, AnswerT], job: RunJob[ModelSettingsT]
    ) -> Predictor[ItemT, PredictionT]:
        """The model that `job` names, at work on this benchmark."""

    def shortcut_predictor(
        self, benchmark: Benchmark[ItemT, AnswerT], name: str, job: ScoreJob[ScoreSettingsT]
    ) -> Predictor[ItemT, PredictionT]:
        settings = with_changes(self.run_settings(job.rules), self.figures_only_changes)
        return self.predictor(
            benchmark, RunJob(ModelSpec("baseline", name), settings, job.rules, 0, benchmark.folder)
        )

    @abstractmethod
    def score_scene(
        self,
        benchmark: Benchmark[ItemT, AnswerT],
        cases: Sequence[Case[ItemT, AnswerT, PredictionT]],
        job: ScoreJob[ScoreSettingsT],
    ) -> Iterable[Outcome]:
        """One outcome per case, in order. Any status but `ok` counts against the model.

        A malformed prediction raises `ScenegaugeError` naming the item and field; the pipeline adds the file.
        """


suites: Registry[Suite] = Registry("suite", "scenegauge.suites")


def suite_of(benchmark: Benchmark) -> Suite:
    return suites.get(benchmark.manifest.suite).fitted_to(benchmark.manifest)


def open_benchmark(
    folder: str | PathLike[str], media: str | PathLike[str] | None = None
) -> Benchmark[Any, Any]:
    """Open a folder that `build` or `import` wrote. `media` finds media that it only refers to."""
    suite = suites.get(read_benchmark_manifest(Path(folder)).suite)
    return Benchmark(
        Path(folder), suite.item_type, suite.answer_type, Path(media) if media else None
    )
