"""The `driving-loop` suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from scenegauge.benchmark.exhibits import Exhibit, Metric, Summary, TableColumn
from scenegauge.benchmark.given import Caveat, InputReplay
from scenegauge.benchmark.jobs import Demo, Exporter, Pool, RunJob, ScoreJob, Selection
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Answer, Candidate, Case, Outcome, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.scene.traffic import Scenario
from scenegauge.suites.driving.loop import trips
from scenegauge.suites.driving.loop.drivers import BASELINES, Driver, DriverNotes
from scenegauge.suites.driving.loop.exhibit import drive_exhibit
from scenegauge.suites.driving.loop.exporting import EXPORTERS
from scenegauge.suites.driving.loop.hazards.items import select_in_pairs
from scenegauge.suites.driving.loop.metrics import (
    COLUMNS,
    METRICS,
    METRICS_UNDER,
)
from scenegauge.suites.driving.loop.records import (
    BUILD_SETTINGS,
    HAZARD,
    RUN_SETTINGS,
    DrivePrediction,
    LoopBenchmark,
    LoopBuildJob,
    LoopBuildSettings,
    LoopRunSettings,
    LoopScoreSettings,
    Trip,
    course_of,
    courses_of,
    has_hazards,
)
from scenegauge.suites.driving.loop.replayed_inputs import DriverInputs
from scenegauge.suites.driving.loop.reporting import replay_of, summary
from scenegauge.suites.driving.loop.scoring import groups_by_blind_driver, outcome_of


class DrivingLoopSuite(
    Suite[
        Trip,
        Answer,
        DrivePrediction,
        Scenario,
        LoopBuildSettings,
        LoopRunSettings,
        LoopScoreSettings,
    ]
):
    name = "driving-loop"
    item_type = Trip
    answer_type = Answer
    prediction_type = DrivePrediction
    metrics = METRICS
    baselines = BASELINES
    oracles = ("expert", "seeing")
    shortcuts = (Shortcut("blind", "steers by the prompt alone, at the speed that does best"),)
    honest_baseline = "seeing"
    groups_by_floor = staticmethod(groups_by_blind_driver)
    figures_only_changes = {"replays": False}
    scorer_version = 2
    demo = Demo("streets", 5, ("baseline:expert", "baseline:always_straight"), {"steps": 91})
    costly_scoring = True
    self_reported = True
    takes_models_of = ("driving",)

    def build_settings(self, rules: Rules) -> LoopBuildSettings:
        return BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        return trips.TASKS

    def find_scenes(
        self, inputs: Sequence[Path], job: LoopBuildJob
    ) -> Sequence[SceneSource[Scenario]]:
        if (
            HAZARD not in job.tasks
            and job.settings.hazard_kinds != LoopBuildSettings().hazard_kinds
        ):
            raise ScenegaugeError(f"hazard_kinds has no effect without --tasks {HAZARD}")
        if job.settings.against_run_folder:
            # A bad folder is refused before any work.
            trips.drives_of(Path(job.settings.against_run_folder))
        return find_scenarios(inputs)

    def candidates(
        self, source: SceneSource[Scenario], job: LoopBuildJob
    ) -> Iterable[Candidate[Trip, Answer] | Skip]:
        return trips.trips(source, job)

    def select(self, pool: Pool[Trip, Answer], job: LoopBuildJob) -> Selection:
        return select_in_pairs(pool)

    def finish_scene(
        self, source: SceneSource[Scenario], kept: list[Candidate[Trip, Answer]], job: LoopBuildJob
    ) -> list[Candidate[Trip, Answer]]:
        trips.keep_files(kept, job)
        return kept

    def run_settings(self, rules: Rules) -> LoopRunSettings:
        return RUN_SETTINGS[rules]

    def score_settings(self, rules: Rules) -> LoopScoreSettings:
        return LoopScoreSettings(measures=rules)

    def predictor(self, benchmark: LoopBenchmark, job: RunJob[LoopRunSettings]) -> Driver:
        return Driver(benchmark, job)

    def reader_version(self, job: ScoreJob[LoopScoreSettings]) -> int | None:
        return DriverNotes.of(job.run_notes).reader_version

    def score_scene(
        self,
        benchmark: LoopBenchmark,
        cases: Sequence[Case[Trip, Answer, DrivePrediction]],
        job: ScoreJob[LoopScoreSettings],
    ) -> Iterable[Outcome]:
        courses = courses_of(benchmark, [case.item for case in cases])
        return [
            outcome_of(course, case, job.settings)
            for course, case in zip(courses, cases, strict=True)
        ]

    def metrics_under(self, rules: Rules) -> Sequence[Metric]:
        return METRICS_UNDER[rules]

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return COLUMNS

    def summarise(
        self,
        benchmark: LoopBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[LoopScoreSettings],
    ) -> Summary:
        return summary(benchmark, list(outcomes()), job)

    def differences_from_paper(
        self, benchmark: LoopBenchmark, job: ScoreJob[LoopScoreSettings]
    ) -> dict[str, str]:
        found = {
            "renderer": "the images come from our street camera, not from MetaDrive",
            "prompt": "the prompt is in our own words",
            "vehicle": "the ego is a planar model that contact does not move, not MetaDrive's rigid body",
        }
        if has_hazards(benchmark):
            found["items"] = "the paper has no hazards that are timed to the ego"
        if job.settings.measures == "corrected":
            found["scorer"] = (
                "route completion is clipped to 0..1, and replies are read by the corrected parser"
            )
        return found

    def draw(
        self,
        benchmark: LoopBenchmark,
        item: Trip,
        answer: Answer | None,
        prediction: DrivePrediction | None,
        job: ScoreJob[LoopScoreSettings],
    ) -> Exhibit:
        return drive_exhibit(course_of(benchmark, item), item, prediction, replay_of(item.id, job))

    def input_replay(
        self, benchmark: LoopBenchmark, run: RunManifest | None
    ) -> InputReplay[Trip, DrivePrediction]:
        if run is None:
            return InputReplay()
        return DriverInputs(benchmark, run)

    def origin_of_frames(self, benchmark: LoopBenchmark, item: Trip) -> Caveat | None:
        return Caveat("rendered", "The views are no photographs: the simulator renders them.")

    def gist(
        self, case: Case[Trip, Answer, DrivePrediction], job: ScoreJob[LoopScoreSettings]
    ) -> object:
        steps = case.prediction.steps if case.prediction else []
        return case.status, [(step.action, step.unreadable) for step in steps]

    def exporters(self) -> Mapping[str, Exporter]:
        return EXPORTERS

    def truth_is_public(self, benchmark: LoopBenchmark) -> bool:
        """A scenario file holds its own log."""
        return True
