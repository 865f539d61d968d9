"""The `driving-loop` suite."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from scenegauge.benchmark.exhibits import Exhibit, Picture, Summary, Table, TableColumn
from scenegauge.benchmark.jobs import Demo, Exporter, RunJob, ScoreJob
from scenegauge.benchmark.records import Answer, Candidate, Case, Outcome, Skip, Status
from scenegauge.benchmark.suite import Suite
from scenegauge.core.settings import Rules
from scenegauge.core.sources import SceneSource
from scenegauge.formats.driving.traffic_inputs import find_scenarios
from scenegauge.scene.traffic import STEP_S, Scenario
from scenegauge.suites.driving.loop import trips
from scenegauge.suites.driving.loop.drive import Drive
from scenegauge.suites.driving.loop.drivers import BASELINES, Driver, DriverNotes
from scenegauge.suites.driving.loop.exporting import EXPORTERS, result_file
from scenegauge.suites.driving.loop.metrics import (
    COLUMNS,
    MEASURES,
    METRICS,
    forfeit_values,
    published_values,
    reward,
)
from scenegauge.suites.driving.loop.observation import CameraSettings, DriverCamera
from scenegauge.suites.driving.loop.records import (
    BUILD_SETTINGS,
    RUN_SETTINGS,
    DriveDetails,
    DrivePrediction,
    LoopBenchmark,
    LoopBuildSettings,
    LoopRunSettings,
    LoopScoreSettings,
    Trip,
    TripEvidence,
    course_of,
    replayed,
)
from scenegauge.suites.driving.loop.replay import LEGEND, overview, replay_name
from scenegauge.suites.driving.vehicle import ACTIONS

_EPISODES_LISTED = 5000
_OFFENCES = {
    "at_fault_collision_rate": "at fault",
    "collision_rate": "collision",
    "left_road_rate": "left the road",
    "wrong_way_rate": "wrong way",
    "red_light_rate": "red light",
}


def _replay(trip_id: str, job: ScoreJob[LoopScoreSettings]) -> str | None:
    """Taken from the item's id and not from the prediction, which anyone may have written."""
    name = replay_name(trip_id)
    if job.run_folder and (job.run_folder / name).is_file():
        return name
    return None


def _reading(episode: Drive, values: Mapping[str, float]) -> str:
    ending = f"{episode.ending.replace('_', ' ')} after {episode.step * STEP_S:.1f} s"
    offences = [words for name, words in _OFFENCES.items() if values.get(name)]
    return ", ".join([ending, *offences])


def _outcome(
    benchmark: LoopBenchmark, case: Case[Trip, Answer, DrivePrediction], settings: LoopScoreSettings
) -> Outcome:
    course = course_of(benchmark, case.item)
    is_corrected = settings.measures == "corrected"
    status: Status = case.status
    driven = None
    if status == "ok":
        driven = case.prediction
    steps = driven.steps if driven else []
    unreadable = sum(step.unreadable for step in steps)
    values = forfeit_values(course, with_offences=is_corrected)
    theirs = forfeit_values(course, with_offences=False)
    earned = 0.0
    reading = None
    if driven:
        episode = replayed(course, case.item, driven)
        theirs = published_values(episode)
        earned = reward(episode.trace)
        if is_corrected and unreadable == len(steps):
            status = "unreadable"  # the fallback action drove, not the model
        else:
            values = MEASURES[settings.measures](episode)
            reading = _reading(episode, values)
        values["unreadable_rate"] = unreadable / len(steps)
    details = DriveDetails(
        actions="".join(step.action for step in steps),
        unreadable=unreadable,
        reward=earned,
        log_collides=TripEvidence.behind(case.answer).log_contact_step is not None,
    )
    return Outcome(
        id=case.item.id,
        status=status,
        values=values,
        groups=(case.item.task,),
        published=theirs if is_corrected else None,
        reading=reading,
        details=details.as_json(),
    )


def _episode_tables(
    outcomes: Sequence[Outcome], job: ScoreJob[LoopScoreSettings]
) -> Iterator[Table]:
    worst = sorted(
        outcomes, key=lambda each: each.values.get("driving_score", each.values["route_completion"])
    )
    rows = [
        (
            _replay(each.id, job),
            each.id,
            each.reading or each.status,
            *map(each.values.get, ("route_completion", "driving_score")),
        )
        for each in worst[:_EPISODES_LISTED]
    ]
    header = "outcome", "route completion", "driving score"
    filmed = [(replay, *rest) for replay, _, *rest in rows if replay]
    if filmed:
        yield Table("Replays, the worst first", ("episode", *header), filmed, link_column=0)
    others = [rest for replay, *rest in rows if not replay]
    if others:
        yield Table("Episodes without a replay, the worst first", ("episode", *header), others)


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
    oracles = ("expert",)
    demo = Demo("streets", 5, ("baseline:expert", "baseline:always_straight"), {"steps": 91})
    costly_scoring = True
    self_reported = True
    takes_models_of = ("driving",)

    def build_settings(self, rules: Rules) -> LoopBuildSettings:
        return BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        return trips.TASKS

    def find_scenes(
        self, inputs: Sequence[Path], job: trips.Job
    ) -> Sequence[SceneSource[Scenario]]:
        if job.settings.against_run_folder:
            # A bad folder is refused before any work.
            trips.drives_of(Path(job.settings.against_run_folder))
        return find_scenarios(inputs)

    def candidates(
        self, source: SceneSource[Scenario], job: trips.Job
    ) -> Iterable[Candidate[Trip, Answer] | Skip]:
        return trips.trips(source, job)

    def finish_scene(
        self, source: SceneSource[Scenario], kept: list[Candidate[Trip, Answer]], job: trips.Job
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
        return [_outcome(benchmark, case, job.settings) for case in cases]

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return COLUMNS

    def summarise(
        self,
        benchmark: LoopBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob[LoopScoreSettings],
    ) -> Summary:
        every = list(outcomes())
        details = [DriveDetails.of(outcome.details) for outcome in every]
        actions = Counter(letter for each in details for letter in each.actions)
        unreadable = sum(each.unreadable for each in details)
        notes = []
        if unreadable:
            notes = [
                f"{unreadable:,} of {actions.total():,} replies named no action and were driven as the fallback."
            ]
        forfeits = sum(outcome.status != "ok" for outcome in every)
        if forfeits:
            notes.append(
                f"{forfeits:,} episodes were not driven by the model; each counts as no progress with every offence."
            )
        counts = [str(actions[action.letter]) for action in ACTIONS]
        tables = [
            Table("Actions", [action.name for action in ACTIONS], [counts]),
            *_episode_tables(every, job),
        ]
        results = result_file(every, job.run.model if job.run else "", benchmark.folder.name)
        return Summary(
            {"decisions": actions.total(), "unreadable_replies": unreadable, "results": results},
            notes,
            tables=tables,
        )

    def differences_from_paper(
        self, benchmark: LoopBenchmark, job: ScoreJob[LoopScoreSettings]
    ) -> dict[str, str]:
        found = {
            "renderer": "the images come from our street camera, not from MetaDrive",
            "prompt": "the prompt is in our own words",
            "vehicle": "the ego is a planar model that contact does not move, not MetaDrive's rigid body",
        }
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
        episode = Drive(course_of(benchmark, item), item.traffic)
        facts = [
            (
                "Route",
                f"{episode.course.route_m:.0f} m in {(episode.course.steps - 1) * STEP_S:.1f} s",
            )
        ]
        for decision in prediction.steps if prediction else ():
            episode.act(decision.number)
        if prediction is not None:
            told = (
                (
                    "Actions",
                    " ".join(step.action + "?" * step.unreadable for step in prediction.steps),
                ),
                ("Error", prediction.error),
            )
            facts += [(label, text) for label, text in told if text]
        camera_view = DriverCamera(episode.course, CameraSettings(), item.look)
        pictures = [
            Picture(overview(camera_view, episode), LEGEND),
            Picture(camera_view.image(episode, 0, (960, 540)), "The first view"),
        ]
        videos = []
        if prediction and (replay := _replay(item.id, job)):
            videos = [replay]
        return Exhibit(f"Drive through {item.id}", facts, pictures, videos)

    def exporters(self) -> Mapping[str, Exporter]:
        return EXPORTERS

    def truth_is_public(self, benchmark: LoopBenchmark) -> bool:
        """A scenario file holds its own log."""
        return True
