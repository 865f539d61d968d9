"""A sensor hears each episode's sentences, and the scene's trajectory is replayed once for all of them."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.predictor import ModelSpec, Predictor
from scenegauge.core.errors import StopRun
from scenegauge.core.jsonio import JsonObject
from scenegauge.scene.graph import Region, SceneGraph, vector
from scenegauge.suites.grounding.loop.classes import ClassSimilarity
from scenegauge.suites.grounding.loop.records import (
    LoopBenchmark,
    Replayed,
    Search,
    SentenceMixture,
    truth_folder,
)
from scenegauge.suites.grounding.loop.settings import ReplaySettings
from scenegauge.suites.grounding.loop.steps import read_truth, replay_scene
from scenegauge.suites.grounding.predictor import failure_of
from scenegauge.suites.grounding.records import graph_of
from scenegauge.suites.grounding.sensors.base import Hypothesis, SensorInput, SensorNotes
from scenegauge.suites.grounding.sensors.factory import SensorRequest, ignored_settings, make_sensor

VISION_ALONE = ModelSpec("baseline", "vision")
_PUBLISHED_OBJECT_LIMIT = 100


def _framed_by_objects(graph: SceneGraph) -> SceneGraph:
    """Each region as the published loop has it: the extent of its objects' centres, and 1 m more on every side."""

    def framed(region: Region) -> Region:
        centres = np.array([thing.center for thing in graph.members[region.id]] or [region.center])
        low = centres.min(axis=0) - 1
        high = centres.max(axis=0) + 1
        return Region(
            id=region.id, name=region.name, center=vector((low + high) / 2), size=vector(high - low)
        )

    return SceneGraph(id=graph.id, objects=graph.objects, regions=tuple(map(framed, graph.regions)))


class LoopPredictor(Predictor[Search, Replayed]):
    def __init__(
        self, benchmark: LoopBenchmark, job: RunJob[ReplaySettings], replays: bool = True
    ) -> None:
        """Without `replays` it gives mixtures alone, and the scorer works out their steps."""
        self.replays = replays
        self.benchmark = benchmark
        self.job = job
        settings = job.settings
        self.similarity = ClassSimilarity.of(
            (item.target_label for item in benchmark.items()), settings.similarity
        )
        self.sensor = None
        if job.model != VISION_ALONE:
            limit = None
            if settings.region_frame == "objects":
                limit = _PUBLISHED_OBJECT_LIMIT
            request = SensorRequest(
                job.model,
                settings,
                job.seed,
                job.output / "cache",
                prefer_free_anchors=True,
                max_objects=limit,
            )
            self.sensor = make_sensor(request)
            self.sensor.softmax = settings.softmax_weights
        self.oracle = self.sensor is not None and self.sensor.notes.proposer == "oracle"
        self.ignores = ignored_settings(job.model, settings, self.sensor)
        self.distributable = (
            job.model.kind in ("baseline", "trained") and settings.proposer != "llm"
        )

    def check(self, items: Sequence[Search]) -> dict[str, int]:
        if self.oracle:
            read_truth(self.benchmark, items[0])
        return {"sentences": sum(len(item.sentences) for item in items), "frames": items[0].frames}

    def _mixtures(self, item: Search) -> Replayed:
        if self.sensor is None:
            return Replayed(id=item.id, mixtures=[])
        graph = graph_of(self.benchmark, item)
        mixtures = []
        fallbacks = list[str]()
        if self.job.settings.region_frame == "objects":
            graph = _framed_by_objects(graph)
        for number, sentence in enumerate(item.sentences):
            known = None
            if self.oracle:
                said = read_truth(self.benchmark, item)[0].utterances[number]
                known = Hypothesis(sentence.text, said.region_id, tuple(said.anchor_object_ids))
            mixture, _ = self.sensor.sense(SensorInput(graph, sentence.text, fallbacks), known)
            mixtures.append(
                SentenceMixture(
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
                pairs.append((item, self._mixtures(item)))
            except StopRun:
                raise
            except Exception as error:  # one sentence must not cost the scene's other episodes
                yield Replayed(id=item.id, **failure_of(error))
        if self.replays and pairs and truth_folder(self.benchmark, pairs[0][0]):
            yield from replay_scene(
                self.benchmark, pairs, self.job.settings, self.similarity, self.job.output
            )
        else:
            yield from (prediction for _, prediction in pairs)

    def describe(self) -> JsonObject:
        if self.sensor:
            notes = self.sensor.describe()
        else:
            notes = SensorNotes()
        return msgspec.structs.replace(notes, label_similarity=self.similarity.method).as_json()
