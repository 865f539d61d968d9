"""The `grounding` suite."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scenegauge.benchmark.exhibits import Exhibit, Picture, Summary, TableColumn
from scenegauge.benchmark.folder import Benchmark
from scenegauge.benchmark.given import InputReplay
from scenegauge.benchmark.jobs import (
    AuditJob,
    Demo,
    Exporter,
    Findings,
    Pool,
    RunJob,
    ScoreJob,
    Selection,
    Trained,
    TrainJob,
)
from scenegauge.benchmark.manifests import BenchmarkManifest, RunManifest
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Answer, Case, ItemT, Outcome, Skip
from scenegauge.benchmark.suite import Suite
from scenegauge.benchmark.suite_parts.shortcuts import Shortcut
from scenegauge.core.settings import Rules, as_recorded, changed_names
from scenegauge.core.sources import SceneSource
from scenegauge.suites.grounding import auditing, building, scoring, settings
from scenegauge.suites.grounding.building import Job, Made
from scenegauge.suites.grounding.everyday.tasks import EVERYDAY_TASKS
from scenegauge.suites.grounding.exporting import EXPORTERS
from scenegauge.suites.grounding.language.wording import RELATIONS
from scenegauge.suites.grounding.predictor import QueryPredictor
from scenegauge.suites.grounding.records import (
    CALIBRATION,
    TRAIN,
    GroundingBenchmark,
    GroundingNotes,
    Located,
    Query,
    graph_of,
    read_graph,
    truth_of,
    whole_graph_path,
)
from scenegauge.suites.grounding.replayed_inputs import sensor_inputs
from scenegauge.suites.grounding.sensors.base import SensorNotes
from scenegauge.suites.grounding.sensors.examples import has_split
from scenegauge.suites.grounding.sensors.factory import BASELINES
from scenegauge.suites.grounding.sensors.training import train_sensor
from scenegauge.suites.grounding.sources import Scene
from scenegauge.suites.grounding.splits.pool import POOL_FILE, placeless_scenes

# Only their geometry is used.
UNFILMED_ROOMS = {"key_views": 2, "steps": 1, "image_px": 64, "video": False}


def _metres(point: Iterable[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in point)


def one_target_of_each_place(benchmark: Benchmark, items: Sequence[ItemT]) -> list[ItemT]:
    """A target is in the graph of every other target of its place, so participants can be given only one."""
    same_place = (
        s
        for s in benchmark.index.scene.names
        if benchmark.place_of(s) == benchmark.place_of(items[0].scene)
    )
    if not items or items[0].scene != next(same_place):
        return []
    graph = min(item.media for item in items)
    return [item for item in items if item.media == graph]


def _why_other_items(
    manifest: BenchmarkManifest, built: settings.GroundingBuildSettings
) -> Iterator[str]:
    changed = changed_names(built, settings.BUILD_SETTINGS["published"])
    changed = [name for name in changed if name not in ("sample", "pool_file", "places_file")]
    if changed or manifest.is_selection:
        yield f"the queries were not made by the published rules ({', '.join(changed) or 'a selection'})"
    elif manifest.seed != settings.SEEDS["published"]:
        yield f"the canonical split has seed {settings.SEEDS['published']}"
    if not GroundingNotes.of(manifest.notes).pool.is_published:
        yield "the paper's table needs the full download of VLA-3D, all 7,637 folders"
    if built.sample == "all":
        yield "the paper scores a sample (sample=table1 or figure3)"


def _unknown_places(benchmark: GroundingBenchmark, outcomes: Iterable[Outcome]) -> Iterator[str]:
    """A caution, where scans that were scored may be rescans of one another."""
    pool = benchmark.find(POOL_FILE)
    if pool is None:
        return
    index = benchmark.index
    scored = {index.scene[index.row_of[outcome.id]] for outcome in outcomes}
    count = len(scored & placeless_scenes(pool))
    if count > 1:
        yield (
            f"Nothing says which of {count:,} scans show the same place, so intervals take each as "
            "a place of its own and may be too narrow; build with places_file=FILE."
        )


class GroundingSuite(
    Suite[Query, Answer, Located, Scene, settings.GroundingBuildSettings, settings.SensorSettings]
):
    name = "grounding"
    item_type = Query
    answer_type = Answer
    prediction_type = Located
    metrics = scoring.METRICS
    baselines = BASELINES
    default_input_env = "VLA3D_ROOT"
    task_groups: Mapping[str, Sequence[str]] = {
        "plain": RELATIONS,
        "everyday": tuple(EVERYDAY_TASKS),
    }
    training_splits = (TRAIN, CALIBRATION)
    shortcuts = (
        Shortcut("anchor", "a blob at the anchors, whatever the relation"),
        Shortcut("room", "one Gaussian over all the rooms"),
    )
    sense = "the relation's words"
    honest_baseline = "regression"
    floor_baseline = "room"
    demo = Demo(
        "rooms",
        16,
        ("baseline:regression", "baseline:relation", "baseline:prior"),
        synth_changes=UNFILMED_ROOMS,
        build_changes={"unseen_share": 0.35, "seen_share": 0.0},
    )

    def default_seed(self, rules: Rules) -> int:
        return settings.SEEDS[rules]

    def build_settings(self, rules: Rules) -> settings.GroundingBuildSettings:
        return settings.BUILD_SETTINGS[rules]

    def tasks(self) -> Sequence[str]:
        return (*RELATIONS, *EVERYDAY_TASKS)

    def find_scenes(self, inputs: Sequence[Path], job: Job) -> Sequence[SceneSource[Scene]]:
        return building.find_scenes(inputs, job)

    def candidates(self, source: SceneSource[Scene], job: Job) -> Iterable[Made | Skip]:
        return building.candidates(source, job)

    def select(self, pool: Pool[Query, Answer], job: Job) -> Selection:
        return building.select(pool, job)

    def finish_scene(self, source: SceneSource[Scene], kept: list[Made], job: Job) -> list[Made]:
        return building.finish_scene(source, kept, job)

    def run_settings(self, rules: Rules) -> settings.SensorSettings:
        return settings.SENSOR_SETTINGS[rules]

    def predictor(
        self, benchmark: GroundingBenchmark, job: RunJob[settings.SensorSettings]
    ) -> QueryPredictor:
        return QueryPredictor(benchmark, job)

    def train(self, benchmark: GroundingBenchmark, job: TrainJob) -> Trained:
        return train_sensor(benchmark, job)

    def score_scene(
        self,
        benchmark: GroundingBenchmark,
        cases: Sequence[Case[Query, Answer, Located]],
        job: ScoreJob,
    ) -> Iterable[Outcome]:
        by_graph = sorted(cases, key=lambda case: case.item.media)
        outcomes = {case.item.id: scoring.score_case(benchmark, case) for case in by_graph}
        return [outcomes[case.item.id] for case in cases]

    def shortcut_predictor(
        self, benchmark: GroundingBenchmark, name: str, job: ScoreJob
    ) -> Predictor[Query, Located]:
        if name == "regression" and not has_split(benchmark, TRAIN):
            name = "prior"  # which is what it falls back on when it has too few examples
        return super().shortcut_predictor(benchmark, name, job)

    def table_columns(self, groups: Collection[str], rules: Rules) -> Sequence[TableColumn]:
        return scoring.COLUMNS

    def summarise(
        self,
        benchmark: GroundingBenchmark,
        outcomes: Callable[[], Iterator[Outcome]],
        job: ScoreJob,
    ) -> Summary:
        summary = scoring.summarise(outcomes(), SensorNotes.of(job.run_notes).proposer)
        return replace(summary, notes=[*summary.notes, *_unknown_places(benchmark, outcomes())])

    def differences_from_paper(
        self, benchmark: GroundingBenchmark, job: ScoreJob
    ) -> dict[str, str]:
        built = as_recorded(settings.GroundingBuildSettings(), benchmark.manifest.settings)
        differences = {}
        reasons = list(_why_other_items(benchmark.manifest, built))
        if reasons:
            rebuilt = "the split is rebuilt, and the authors' checkpoint and stored split files are not read"
            differences["items"] = "; ".join([*reasons, rebuilt])
        proposer = SensorNotes.of(job.run_notes).proposer
        wanted = "oracle"
        if built.sample == "figure3":
            wanted = "llm"
        if proposer not in (None, wanted):
            differences["prompt"] = f"the {proposer} proposer, where the paper has the {wanted} one"
        elif job.run and (job.run.prompt or proposer == "llm"):
            differences["prompt"] = "the prompts follow the paper's design in other words"
        return differences

    def input_replay(
        self, benchmark: GroundingBenchmark, run: RunManifest | None
    ) -> InputReplay[Query, Located]:
        if run is None:
            return InputReplay()
        return sensor_inputs(run, "It was given the sentence and the scene graph, less the target.")

    def gist(self, case: Case[Query, Answer, Located], job: ScoreJob) -> object:
        said = case.prediction
        return said and (said.status, said.weights, said.means, said.covariances)

    def draw(
        self,
        benchmark: GroundingBenchmark,
        item: Query,
        answer: Answer | None,
        prediction: Located | None,
        job: ScoreJob,
    ) -> Exhibit:
        from scenegauge.suites.grounding.drawing import mixture_over_plan

        graph = graph_of(benchmark, item)
        mixture = scoring.mixture_in(prediction)
        facts = []
        target = None
        anchors = []
        views = [graph.regions]
        if answer is not None:
            truth = truth_of(answer)
            whole = benchmark.find(whole_graph_path(item.scene))
            target = None
            if whole:
                target = read_graph(whole).object_by_id.get(truth.target_id)
            anchors = truth.anchor_ids
            facts += [
                ("Target", f"{truth.target_label} at {_metres(answer.answer)}"),
                ("Ambiguity", str(truth.ambiguity)),
            ]
            if len(graph.regions) > 1 and truth.region_id in graph.region_by_id:
                views.insert(0, (graph.region_by_id[truth.region_id],))
        if mixture is not None and prediction is not None:
            facts.append(("Predicted mean", _metres(mixture.mean)))
            if prediction.fallbacks:
                facts.append(("Fallbacks", ", ".join(prediction.fallbacks)))
            if prediction.unread:
                facts.append(("Words not used", ", ".join(prediction.unread)))
        speaker = item.speaker or None
        if speaker is not None:
            facts.append(("Speaker", f"at {_metres(speaker.position)}"))
        captions = [
            "Every room.",
            "Blue: the mixture from above, + its mean. Orange: anchors. Green: the target.",
        ]
        pictures = [
            Picture(
                mixture_over_plan(graph, regions, mixture, anchors, target, speaker),
                captions[number == 0],
                wide=number == 0,
            )
            for number, regions in enumerate(views)
        ]
        return Exhibit(item.text, facts, pictures)

    def audit(self, benchmark: GroundingBenchmark, job: AuditJob) -> Iterable[Findings]:
        return auditing.audit(benchmark)

    def substance(self, benchmark: GroundingBenchmark, item: Query) -> object:
        return item.media  # which names the target

    def exporters(self) -> Mapping[str, Exporter]:
        return EXPORTERS

    def participant_items(
        self, benchmark: GroundingBenchmark, items: Sequence[Query]
    ) -> Sequence[Query]:
        return one_target_of_each_place(benchmark, items)

    def truth_is_public(self, benchmark: GroundingBenchmark) -> bool:
        return GroundingNotes.of(benchmark.manifest.notes).pool.has_public_scenes
