"""The `motion` suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from scenegauge.benchmark.bulk import BulkScorer
from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary, TableColumn
from scenegauge.benchmark.given import InputReplay
from scenegauge.benchmark.jobs import (
    BuildJob,
    Demo,
    Exporter,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Submission,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Answer, Candidate, Outcome, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.suites.motion import (
    building,
    predictors,
    scoring,
    sharing,
    submissions,
    summary,
    training,
)
from scenegauge.suites.motion.bulk import MotionBulkScorer
from scenegauge.suites.motion.columns import table_columns
from scenegauge.suites.motion.futures import USUAL_FUTURES
from scenegauge.suites.motion.inputs import find_people
from scenegauge.suites.motion.people import People
from scenegauge.suites.motion.predicted_paths import MotionCase
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionBuildSettings,
    MotionItem,
    MotionPrediction,
    MotionRunSettings,
    MotionScoreSettings,
    ProtocolNotes,
)
from scenegauge.suites.motion.replayed_inputs import predictor_inputs


class MotionSuite(
    Suite[
        MotionItem,
        Answer,
        MotionPrediction,
        People,
        MotionBuildSettings,
        MotionRunSettings,
        MotionScoreSettings,
    ]
):
    """No published figure depends on a fault that is mended here, so both sets of rules are the same."""

    name = "motion"
    item_type = MotionItem
    answer_type = Answer
    prediction_type = MotionPrediction
    submission_formats = ("the challenge's .npy file",)
    metrics = (
        Metric(
            "fde", "top-1 error at the last step, in metres", higher_is_better=False, decimals=4
        ),
        Metric(
            "ade",
            "top-1 error averaged over the steps, in metres",
            higher_is_better=False,
            decimals=4,
        ),
    )
    baselines = predictors.BASELINES
    shortcuts = (
        Shortcut("cvm", "goes on at the velocity of the last step"),
        Shortcut("cvm-gaussian", "goes on at the mean velocity, with recent steps weighing most"),
        Shortcut("cvm-linear", "goes on at the mean velocity"),
        Shortcut("still", "stays at the last position"),
    )
    sense = "any knowledge of how people move"
    honest_baseline = "heading-small"
    floor_baseline = "still"
    demo = Demo(
        "walkers",
        5,
        ("baseline:heading-small", "baseline:cvm"),
        {"recordings": 2, "duration_s": 64},
    )

    def build_settings(self, rules: Rules) -> MotionBuildSettings:
        return MotionBuildSettings()

    def find_scenes(
        self, inputs: Sequence[Path], job: BuildJob[MotionBuildSettings]
    ) -> Sequence[SceneSource[People]]:
        return find_people(inputs, job.settings, with_folds=not job.splits)

    def candidates(
        self, source: SceneSource[People], job: BuildJob[MotionBuildSettings]
    ) -> Iterable[Candidate[MotionItem, Answer] | Skip]:
        return building.candidates(source, job)

    def select(
        self, pool: Pool[MotionItem, Answer], job: BuildJob[MotionBuildSettings]
    ) -> Selection:
        return building.select(pool, job.settings)

    def finish_scene(
        self,
        source: SceneSource[People],
        kept: list[Candidate[MotionItem, Answer]],
        job: BuildJob[MotionBuildSettings],
    ) -> list[Candidate[MotionItem, Answer]]:
        return building.joined_to_log(kept, job)

    def run_settings(self, rules: Rules) -> MotionRunSettings:
        return MotionRunSettings()

    def predictor(
        self, benchmark: MotionBenchmark, job: RunJob[MotionRunSettings]
    ) -> Predictor[MotionItem, MotionPrediction]:
        return predictors.make_predictor(benchmark, job)

    def train(self, benchmark: MotionBenchmark, job: TrainJob) -> Trained:
        return training.train(benchmark, job)

    def score_settings(self, rules: Rules) -> MotionScoreSettings:
        return MotionScoreSettings()

    def score_settings_of_run(self, rules: Rules, run: RunManifest) -> MotionScoreSettings:
        futures = ProtocolNotes.of(run.notes).futures
        if futures < 2:
            return MotionScoreSettings()
        return MotionScoreSettings(best_of=min(futures, USUAL_FUTURES))

    def read_submission(
        self, paths: Sequence[Path], benchmark: MotionBenchmark
    ) -> Submission[MotionPrediction] | None:
        return submissions.read_submission(paths, benchmark)

    def score_scene(
        self,
        benchmark: MotionBenchmark,
        cases: Sequence[MotionCase],
        job: ScoreJob[MotionScoreSettings],
    ) -> Iterable[Outcome]:
        return scoring.score_cases(benchmark, cases, job.settings)

    def bulk_scorer(
        self, benchmark: MotionBenchmark, job: ScoreJob[MotionScoreSettings]
    ) -> BulkScorer | None:
        if job.settings != MotionScoreSettings():
            return None
        return MotionBulkScorer(benchmark, job)

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return table_columns(groups)

    def summarise(
        self,
        benchmark: MotionBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[MotionScoreSettings],
    ) -> Summary:
        return summary.summarise(benchmark, outcomes(), job)

    def differences_from_paper(self, benchmark: MotionBenchmark, job: ScoreJob) -> dict[str, str]:
        return summary.differences_from_paper(benchmark)

    def input_replay(
        self, benchmark: MotionBenchmark, run: RunManifest | None
    ) -> InputReplay[MotionItem, MotionPrediction]:
        if run is None:
            return InputReplay()
        return predictor_inputs(run)

    def draw(
        self,
        benchmark: MotionBenchmark,
        item: MotionItem,
        answer: Answer | None,
        prediction: MotionPrediction | None,
        job: ScoreJob[MotionScoreSettings],
    ) -> Exhibit:
        from scenegauge.suites.motion import drawing

        return drawing.draw(benchmark, item, answer, prediction, job.settings.best_of)

    def substance(self, benchmark: MotionBenchmark, item: MotionItem) -> object:
        return item.observed

    def exporters(self) -> Mapping[str, Exporter]:
        write = submissions.write_submission
        return {
            "prediction": Exporter(
                partial(write, packaged=False),
                "the challenge's prediction.npy",
                needs_run=True,
                follows_rules=False,
            ),
            "submission": Exporter(
                partial(write, packaged=True),
                "the challenge's submission.npy",
                needs_run=True,
                follows_rules=False,
            ),
        }

    def participant_items(
        self, benchmark: MotionBenchmark, items: Sequence[MotionItem]
    ) -> Sequence[MotionItem]:
        return sharing.participant_items(benchmark, items)

    def truth_is_public(self, benchmark: MotionBenchmark) -> bool:
        """Driving logs count as public, since nothing tells a private one from a downloaded one."""
        return not scoring.sources_of(benchmark) <= {"walkers", "table"}
