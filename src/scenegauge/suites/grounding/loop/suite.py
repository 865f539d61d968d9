"""The `grounding-loop` suite."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from scenegauge.benchmark.exhibits import Exhibit, Summary, TableColumn
from scenegauge.benchmark.given import Caveat, Given, InputReplay, SameForAll
from scenegauge.benchmark.jobs import Demo, Exporter, Pool, RunJob, ScoreJob, Selection
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.benchmark.records import Answer, Case, Outcome, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.errors import InputError
from scenegauge.core.files import read_names
from scenegauge.core.settings import Rules, as_recorded, changed_names
from scenegauge.core.sources import SceneSource
from scenegauge.suites.grounding.loop import building, scoring, settings
from scenegauge.suites.grounding.loop.building import Job, Made
from scenegauge.suites.grounding.loop.exhibit import episode_exhibit
from scenegauge.suites.grounding.loop.exporting import EXPORTERS
from scenegauge.suites.grounding.loop.predictor import VISION_ALONE, LoopPredictor
from scenegauge.suites.grounding.loop.records import (
    LoopBenchmark,
    LoopCase,
    Replayed,
    Search,
    SearchEvidence,
)
from scenegauge.suites.grounding.loop.search import SceneSearches
from scenegauge.suites.grounding.loop.sources import LoopScene, find_loop_scenes
from scenegauge.suites.grounding.loop.steps import scored_settings, with_steps
from scenegauge.suites.grounding.records import graph_of
from scenegauge.suites.grounding.replayed_inputs import sensor_inputs
from scenegauge.suites.grounding.sensors.base import SensorNotes
from scenegauge.suites.grounding.settings import published_language
from scenegauge.suites.grounding.suite import UNFILMED_ROOMS, one_target_of_each_place

_CHOOSING = (
    *published_language(),
    "episodes",
    "min_volume_m3",
    "max_ambiguity",
    "sentences_per_episode",
    "targets",
    "false_share",
)


_ScoreJob = ScoreJob[settings.SearchScoreSettings]

_NO_SENTENCES = Caveat("no sentences", "The belief was fused from the camera's frames alone.")
_SENSOR_INPUT = (
    "It was given each sentence and the scene graph, less the target. "
    "The camera's frames went to the belief, and never to the model."
)


def _never_observed(benchmark: LoopBenchmark, file: str | None) -> set[str] | None:
    if file is None:
        return None
    names = set(read_names(Path(file)))
    unknown = sorted(names - benchmark.index.row_of.keys())
    if unknown:
        raise InputError(file, f"lists {unknown[0]!r}, which is no episode of this benchmark")
    return names


def _searches(benchmark: LoopBenchmark, scene: str, job: _ScoreJob) -> SceneSearches:
    return SceneSearches(benchmark, scene, scored_settings(job.settings.fusion, job.run).fusion)


class GroundingLoopSuite(
    Suite[
        Search,
        Answer,
        Replayed,
        LoopScene,
        settings.EpisodeSettings,
        settings.ReplaySettings,
        settings.SearchScoreSettings,
    ]
):
    name = "grounding-loop"
    item_type = Search
    answer_type = Answer
    prediction_type = Replayed
    metrics = scoring.METRICS
    baselines = ("prior", "anchor", "vision")
    shortcuts = (
        Shortcut("anchor", "vision, and a blob at the anchors, whatever the relation"),
        Shortcut("vision", "vision alone, with no language"),
    )
    sense = "the relation's words"
    figures_only_changes = {"videos": 0}
    honest_baseline = "prior"
    default_input_env = "CLOSED_LOOP_ROOT"
    self_reported = True
    costly_scoring = True
    scorer_version = 2
    takes_models_of = ("grounding",)
    demo = Demo(
        "rooms",
        5,
        ("baseline:prior",),
        synth_changes={**UNFILMED_ROOMS, "plans": ["multi-room"]},
        build_changes={"frames": 48, "image_width_px": 256, "episodes": 4},
    )

    def default_seed(self, rules: Rules) -> int:
        return settings.SEEDS[rules]

    def build_settings(self, rules: Rules) -> settings.EpisodeSettings:
        return settings.EPISODE_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        return ()

    def find_scenes(self, inputs: Sequence[Path], job: Job) -> Sequence[SceneSource[LoopScene]]:
        sources = find_loop_scenes(inputs, job.scratch, job.settings)
        building.check_settings([source.id for source in sources], job)
        return sources

    def candidates(self, source: SceneSource[LoopScene], job: Job) -> Iterable[Made | Skip]:
        return building.candidates(source, job)

    def select(self, pool: Pool[Search, Answer], job: Job) -> Selection:
        return building.select(pool)

    def finish_scene(
        self, source: SceneSource[LoopScene], kept: list[Made], job: Job
    ) -> list[Made]:
        return building.finish_scene(source, kept, job)

    def run_settings(self, rules: Rules) -> settings.ReplaySettings:
        return settings.REPLAY_SETTINGS[rules]

    def predictor(
        self, benchmark: LoopBenchmark, job: RunJob[settings.ReplaySettings]
    ) -> LoopPredictor:
        return LoopPredictor(benchmark, job)

    def shortcut_predictor(
        self, benchmark: LoopBenchmark, name: str, job: _ScoreJob
    ) -> LoopPredictor:
        """It reports no figure: the scorer replays its mixtures, as it does a participant's."""
        usual = replace(self.run_settings(job.settings.fusion), similarity="names")
        run = RunJob(ModelSpec("baseline", name), usual, job.rules, 0, benchmark.folder)
        return LoopPredictor(benchmark, run, replays=False)

    def shown_media(self, item: Search) -> Sequence[str]:
        return [*item.media, item.trajectory]

    def score_settings(self, rules: Rules) -> settings.SearchScoreSettings:
        return settings.SearchScoreSettings(fusion=rules)

    def score_scene(
        self, benchmark: LoopBenchmark, cases: Sequence[LoopCase], job: _ScoreJob
    ) -> Iterable[Outcome]:
        hidden = _never_observed(benchmark, job.settings.never_observed_file)
        searches = _searches(benchmark, cases[0].item.scene, job)
        return [
            scoring.score_episode(case, job.settings, hidden, searches.walk(case))
            for case in with_steps(benchmark, cases, job.settings.fusion, job.run)
        ]

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return scoring.COLUMNS

    def summarise(
        self, benchmark: LoopBenchmark, outcomes: Callable[[], Iterator[Outcome]], job: _ScoreJob
    ) -> Summary:
        similarity = SensorNotes.of(job.run_notes).label_similarity
        fusion = scored_settings(job.settings.fusion, job.run).fusion
        is_run_by_evidence = job.run is not None and fusion.vision == "evidence"
        return scoring.summarise(outcomes(), similarity, job.settings, is_run_by_evidence)

    def differences_from_paper(self, benchmark: LoopBenchmark, job: _ScoreJob) -> dict[str, str]:
        differences = {
            "frames": "the paper's trajectories were never released",
            "renderer": "the map is this tool's own, not the paper's branch of Hydra",
        }
        published = settings.EPISODE_SETTINGS["published"]
        changed = changed_names(as_recorded(published, benchmark.manifest.settings), published)
        is_published_seed = benchmark.manifest.seed == settings.SEEDS["published"]
        if not is_published_seed or set(changed).intersection(_CHOOSING):
            differences["items"] = "the episodes were not chosen by the published rule"
        fusion = scored_settings(job.settings.fusion, job.run).fusion
        if fusion.vision == "evidence":
            differences["scorer"] = "vision accumulates evidence, where the paper's score does not"
        elif fusion != settings.PUBLISHED_FUSION:
            differences["scorer"] = "the fusion settings are not the paper's"
        elif SensorNotes.of(job.run_notes).label_similarity == "names":
            differences["scorer"] = "labels were matched by name, not by MiniLM"
        return differences

    def input_replay(
        self, benchmark: LoopBenchmark, run: RunManifest | None
    ) -> InputReplay[Search, Replayed]:
        if run is None:
            return InputReplay()
        if run.model == str(VISION_ALONE):
            return SameForAll(Given(notes=[_NO_SENTENCES.meaning]), [_NO_SENTENCES])
        return sensor_inputs(run, _SENSOR_INPUT)

    def origin_of_frames(self, benchmark: LoopBenchmark, item: Search) -> Caveat | None:
        if not benchmark.has_answers:
            return None
        (answer,) = benchmark.answers_for([item])
        if SearchEvidence.behind(answer).trajectory != "walk":
            return None
        return Caveat("rendered", "The camera's walk is generated, and its frames are rendered.")

    def gist(self, case: LoopCase, job: _ScoreJob) -> object:
        replayed = case.prediction
        return replayed and (replayed.status, replayed.mixtures, replayed.steps)

    def draw(
        self,
        benchmark: LoopBenchmark,
        item: Search,
        answer: Answer | None,
        prediction: Replayed | None,
        job: _ScoreJob,
    ) -> Exhibit:
        search = None
        if answer is not None and prediction is not None:
            search = _searches(benchmark, item.scene, job).walk(Case(item, answer, prediction))
        exhibit = episode_exhibit(graph_of(benchmark, item), item, answer, prediction, search)
        video = f"videos/{item.id}.mp4"
        if job.run_folder and prediction and prediction.video == video:
            return dataclasses.replace(exhibit, videos=[video])
        return exhibit

    def exporters(self) -> Mapping[str, Exporter]:
        return EXPORTERS

    def participant_items(
        self, benchmark: LoopBenchmark, items: Sequence[Search]
    ) -> Sequence[Search]:
        return one_target_of_each_place(benchmark, items)
