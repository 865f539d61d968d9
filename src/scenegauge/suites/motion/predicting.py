"""What all of the suite's predictors have in common."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from scenegauge.benchmark.predictor import CHAT_SETTINGS, Predictor
from scenegauge.core.arrays import FloatArray
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionItem,
    MotionPrediction,
    ProtocolNotes,
)

NOT_LEARNED = "nothing is learned"
FITTED = "fitted afresh for each fold, on the other folds alone"
ON_SPLIT = "fitted on the training split alone"
UNKNOWN = ProtocolNotes().protocol


class MotionPredictor(Predictor[MotionItem, MotionPrediction]):
    protocol = NOT_LEARNED
    ignores: frozenset[str] = CHAT_SETTINGS | {"v0_mode", "v0_sigma"}
    reads_truth = False

    def __init__(self, benchmark: MotionBenchmark) -> None:
        self.benchmark = benchmark
        self._most_futures = 1

    def batches(self, items: Sequence[MotionItem]) -> Iterable[Sequence[MotionItem]]:
        return [list(part) for _, part in groupby(items, lambda item: (item.fold, item.recording))]

    def describe(self) -> JsonObject:
        return {"protocol": self.protocol} | ProtocolNotes(futures=self._most_futures).as_json()

    def _fitted_protocol(self) -> str:
        if any(self.benchmark.index.fold.names):
            return FITTED
        return ON_SPLIT

    def _several(
        self, item: MotionItem, paths: FloatArray, weights: FloatArray | None = None
    ) -> MotionPrediction:
        """The most likely path is the heaviest, or else the first."""
        self._most_futures = max(self._most_futures, len(paths))
        samples = paths.tolist()
        if weights is None:
            return MotionPrediction(id=item.id, path=samples[0], samples=samples)
        path = samples[weights.argmax()]
        return MotionPrediction(id=item.id, path=path, samples=samples, weights=weights.tolist())
