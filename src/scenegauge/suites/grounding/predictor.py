"""A sensor answering a benchmark's queries."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import UNSET

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.predictor import Predictor
from scenegauge.core.errors import ScenegaugeError, StopRun, describe
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.grounding.records import (
    GroundingBenchmark,
    Located,
    Query,
    graph_of,
    truth_of,
)
from scenegauge.suites.grounding.sensors.base import SensorInput
from scenegauge.suites.grounding.sensors.examples import true_hypothesis
from scenegauge.suites.grounding.sensors.factory import SensorRequest, ignored_settings, make_sensor
from scenegauge.suites.grounding.sensors.llm.chat import NoReply
from scenegauge.suites.grounding.settings import SensorSettings


def failure_of(error: Exception) -> JsonObject:
    """The `status` and `error` of a prediction that could not be made."""
    return {
        "status": error.status if isinstance(error, NoReply) else "failed",
        "error": describe(error),
    }


class QueryPredictor(Predictor[Query, Located]):
    def __init__(self, benchmark: GroundingBenchmark, job: RunJob[SensorSettings]) -> None:
        self.benchmark = benchmark
        self.is_remote = job.model.kind == "openai" or job.settings.proposer == "llm"
        self.sensor = make_sensor(
            SensorRequest(job.model, job.settings, job.seed, job.output / "cache", benchmark)
        )
        self.threads = self.sensor.threads
        self.oracle = self.sensor.notes.proposer == "oracle"
        self.ignores = ignored_settings(job.model, job.settings, self.sensor)
        if self.oracle and not benchmark.has_answers:
            raise ScenegaugeError(
                "the oracle proposer reads the answers, which are not here; add --set proposer=rules"
            )

    def batches(self, items: Sequence[Query]) -> Iterable[Sequence[Query]]:
        ordered = sorted(items, key=lambda item: item.media)
        size = 1 if self.is_remote else 64
        return (ordered[start : start + size] for start in range(0, len(ordered), size))

    def _locate(self, item: Query) -> Located:
        known = None
        if self.oracle:
            known = true_hypothesis(item.text, truth_of(self.benchmark.answers_for([item])[0]))
        question = SensorInput(
            graph_of(self.benchmark, item), item.text, speaker=item.speaker or None
        )
        mixture, hypotheses = self.sensor.sense(question, known)
        return Located(
            id=item.id,
            weights=mixture.weights.tolist(),
            means=mixture.means.tolist(),
            covariances=mixture.covariances.tolist(),
            anchors=None
            if hypotheses is None
            else [list(hypothesis.anchors) for hypothesis in hypotheses],
            fallbacks=question.fallbacks,
            unread=question.unread or UNSET,
        )

    def predict(self, items: Sequence[Query]) -> Iterator[Located]:
        for item in items:
            try:
                yield self._locate(item)
            except StopRun:
                raise
            # A user's model may raise anything, and one query must not cost the others.
            except Exception as error:
                yield Located(id=item.id, **failure_of(error))

    def describe(self) -> JsonObject:
        return self.sensor.describe().as_json()
