"""A sensor hears each episode's sentences, and the scene's trajectory is replayed once for all of them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.predictor import ModelSpec, Predictor
from scenegauge.benchmark.records import Case
from scenegauge.core.errors import ScenegaugeError, StopRun
from scenegauge.core.jsonio import read_typed
from scenegauge.core.settings import Rules
from scenegauge.core.sources import check_scene_id
from scenegauge.formats.trajectory import Trajectory
from scenegauge.formats.video import video_writer
from scenegauge.formats.vla3d.episodes import METADATA, Episode, read_surface
from scenegauge.scene.graph import Region, SceneGraph, vector
from scenegauge.suites.grounding.loop.belief import Target
from scenegauge.suites.grounding.loop.classes import Likeness
from scenegauge.suites.grounding.loop.film import FPS, Film
from scenegauge.suites.grounding.loop.grid import Grid
from scenegauge.suites.grounding.loop.records import Heard, LoopBenchmark, LoopCase, Replayed, Search, truth_folder
from scenegauge.suites.grounding.loop.replay import Fusion, Quest, replay
from scenegauge.suites.grounding.loop.settings import PUBLISHED_FUSION, ReplaySettings, replay_settings
from scenegauge.suites.grounding.loop.tsdf import SemanticMap
from scenegauge.suites.grounding.mixture import Mixture
from scenegauge.suites.grounding.predictor import failure_of
from scenegauge.suites.grounding.records import graph_of
from scenegauge.suites.grounding.sensors.base import Hypothesis, Question
from scenegauge.suites.grounding.sensors.choice import SensorRequest, make_sensor

VISION_ALONE = ModelSpec("baseline", "vision")
_PUBLISHED_OBJECT_LIMIT = 100


def _framed_by_objects(graph: SceneGraph) -> SceneGraph:
    """Each region as the published loop has it: the extent of its objects' centres, and 1 m more on every side."""

    def framed(region: Region) -> Region:
        centres = np.array([thing.center for thing in graph.members[region.id]] or [region.center])
        low, high = centres.min(axis=0) - 1, centres.max(axis=0) + 1
        return Region(id=region.id, name=region.name, center=vector((low + high) / 2), size=vector(high - low))

    return SceneGraph(id=graph.id, objects=graph.objects, regions=tuple(map(framed, graph.regions)))


def _truth(benchmark: LoopBenchmark, item: Search) -> tuple[Episode, Path]:
    folder = truth_folder(benchmark, item)
    if folder is None:
        raise ScenegaugeError(f"{benchmark.folder} has no private folder for {item.id}, so its truth is not here")
    return read_typed(folder / METADATA, Episode), folder


def _quest(benchmark: LoopBenchmark, grid: Grid, item: Search, prediction: Replayed) -> Quest:
    episode, folder = _truth(benchmark, item)
    given = prediction.mixtures or []
    try:
        if len(given) not in (0, len(item.sentences)):
            raise ScenegaugeError(f"field mixtures: has {len(given)} entries for {len(item.sentences)} sentences")
        mixtures = [Mixture.checked(each.weights, each.means, each.covariances) for each in given]
    except ScenegaugeError as error:
        raise ScenegaugeError(f"item {item.id}: {error}") from None
    heard = [(sentence.timestep, mixture) for sentence, mixture in zip(item.sentences, mixtures, strict=False)]
    return Quest(item.target_label, Target(grid, np.array(episode.target_xyz), read_surface(folder)), heard)


def replay_scene(
    benchmark: LoopBenchmark,
    pairs: Sequence[tuple[Search, Replayed]],
    settings: ReplaySettings,
    likeness: Likeness,
    run_folder: Path | None = None,
) -> list[Replayed]:
    """The predictions of one scene with their steps filled in; with `run_folder`, the first few get a video."""
    first = pairs[0][0]
    grid, trajectory = Grid(first.bounds), Trajectory(benchmark.path(first.trajectory), first.turn_deg)
    if len(trajectory) != first.frames:
        raise ScenegaugeError(f"{trajectory.folder} has {len(trajectory)} frames, but had {first.frames} at the build")
    quests = [_quest(benchmark, grid, item, prediction) for item, prediction in pairs]
    rules = [settings.fusion] + [PUBLISHED_FUSION] * (settings.also_published and settings.fusion != PUBLISHED_FUSION)
    fusions = [Fusion(grid, quests, each, likeness) for each in rules]
    videos = {
        row: f"videos/{check_scene_id(pairs[row][0].id)}.mp4"
        for row in range(len(pairs))[: settings.videos]
        if run_folder
    }
    with ExitStack() as stack:
        films = []
        for row, name in videos.items():
            item, add = pairs[row][0], stack.enter_context(video_writer(Path(run_folder or "", name), FPS))
            films.append((Film(item, graph_of(benchmark, item), trajectory, grid, quests[row].target), add))
        for frame in replay(trajectory, SemanticMap(grid), fusions):
            for row, (film, add) in enumerate(films):
                if film.shows(frame):
                    add(film.picture(frame, fusions[0].beliefs[row], fusions[0].steps[row][-1]))
    return [
        msgspec.structs.replace(
            prediction,
            steps=fusions[0].steps[row],
            published_steps=fusions[1].steps[row] if len(fusions) > 1 else [],
            video=videos.get(row),
        )
        for row, (_, prediction) in enumerate(pairs)
    ]


class LoopPredictor(Predictor[Search, Replayed]):
    def __init__(self, benchmark: LoopBenchmark, job: RunJob[ReplaySettings]) -> None:
        self.benchmark, self.job, settings = benchmark, job, job.settings
        self.likeness = Likeness.of((item.target_label for item in benchmark.items()), settings.similarity)
        self.sensor = None
        if job.model != VISION_ALONE:
            limit = _PUBLISHED_OBJECT_LIMIT if settings.region_frame == "objects" else None
            request = SensorRequest(
                job.model, settings, job.seed, job.output / "cache", prefer_free_anchors=True, max_objects=limit
            )
            self.sensor = make_sensor(request)
            self.sensor.softmax = settings.softmax_weights
        self.oracle = self.sensor is not None and self.sensor.notes.get("proposer") == "oracle"
        self.distributable = job.model.kind in ("baseline", "trained") and settings.proposer != "llm"

    def check(self, items: Sequence[Search]) -> dict[str, int]:
        if self.oracle:
            _truth(self.benchmark, items[0])
        return {"sentences": sum(len(item.sentences) for item in items), "frames": items[0].frames}

    def _hear(self, item: Search) -> Replayed:
        if self.sensor is None:
            return Replayed(id=item.id, mixtures=[])
        graph, mixtures, fallbacks = graph_of(self.benchmark, item), [], list[str]()
        graph = _framed_by_objects(graph) if self.job.settings.region_frame == "objects" else graph
        for number, sentence in enumerate(item.sentences):
            known = None
            if self.oracle:
                said = _truth(self.benchmark, item)[0].utterances[number]
                known = Hypothesis(sentence.text, said.region_id, tuple(said.anchor_object_ids))
            mixture, _ = self.sensor.sense(Question(graph, sentence.text, fallbacks), known)
            mixtures.append(
                Heard(
                    weights=mixture.weights.tolist(),
                    means=mixture.means.tolist(),
                    covariances=mixture.covariances.tolist(),
                )
            )
        return Replayed(id=item.id, mixtures=mixtures, fallbacks=fallbacks)

    def predict(self, items: Sequence[Search]) -> Iterator[Replayed]:
        pairs = []
        for item in items:
            try:
                pairs.append((item, self._hear(item)))
            except StopRun:
                raise
            except Exception as error:  # one sentence must not cost the scene's other episodes
                yield Replayed(id=item.id, **failure_of(error))
        if pairs and truth_folder(self.benchmark, pairs[0][0]):
            yield from replay_scene(self.benchmark, pairs, self.job.settings, self.likeness, self.job.output)
        else:
            yield from (prediction for _, prediction in pairs)

    def describe(self) -> dict[str, Any]:
        return {**(self.sensor.notes if self.sensor else {}), "label_similarity": self.likeness.method}


def with_steps(
    benchmark: LoopBenchmark, cases: Sequence[LoopCase], rules: Rules, run: RunManifest | None
) -> list[LoopCase]:
    """One scene's cases with their steps under `rules`. Mixtures are replayed where those steps were not stored."""
    ready, waiting = {}, []
    for case in cases:
        if (given := case.prediction) is None or given.status != "ok":
            continue
        if rules == "published" and given.published_steps:
            ready[given.id] = msgspec.structs.replace(given, steps=given.published_steps, published_steps=[])
        elif given.mixtures is not None and (not given.steps or (run is not None and run.rules != rules)):
            waiting.append((case.item, given))
    if waiting:
        method = run.notes.get("label_similarity", "names") if run else "names"
        likeness = Likeness.of((item.target_label for item, _ in waiting), method)
        ready |= {each.id: each for each in replay_scene(benchmark, waiting, replay_settings(rules), likeness)}
    return [Case(case.item, case.answer, ready.get(case.item.id, case.prediction)) for case in cases]
