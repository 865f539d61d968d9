"""Putting pairs to a method."""

from collections.abc import Iterable, Iterator, Sequence

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.predictor import CHAT_SETTINGS, Predictor
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.seeding import rng_for
from scenegauge.suites.matching.methods.classical import classical_method
from scenegauge.suites.matching.methods.filters import filtered
from scenegauge.suites.matching.methods.learned import learned_method
from scenegauge.suites.matching.methods.masks_only import MASK_MATCHERS, MaskMatcher
from scenegauge.suites.matching.methods.method import Matcher, Method, python_method
from scenegauge.suites.matching.methods.tampering import TAMPERINGS, tampering_method
from scenegauge.suites.matching.records import (
    MethodSettings,
    PairBenchmark,
    PairItem,
    PairPrediction,
)

_SETTINGS_OF = {
    "baseline": {"max_keypoints"},
    "hf": {"device", "trust_remote_code", "min_score"},
    "py": set(),
}


class PairPredictor(Predictor[PairItem, PairPrediction]):
    def __init__(self, benchmark: PairBenchmark, job: RunJob[MethodSettings]) -> None:
        if job.model.kind not in _SETTINGS_OF:
            raise ScenegaugeError(
                f"{job.model} cannot match images; give baseline:NAME, py:FILE or hf:NAME"
            )
        self._benchmark = benchmark
        self._job = job
        self.distributable = job.model.kind == "baseline"
        self.reads_truth = False
        self._baseline = ""
        named_filter = ""
        if job.model.kind == "baseline":
            self._baseline, _, named_filter = job.model.name.partition("-")
        self._filter = job.settings.filter or named_filter or "none"
        obeyed = _SETTINGS_OF[job.model.kind]
        self.ignores = (CHAT_SETTINGS | {"max_keypoints", "min_score"}) - obeyed
        self._matcher: Matcher | MaskMatcher
        if self._baseline in MASK_MATCHERS:
            self._matcher = MASK_MATCHERS[self._baseline]
            self.ignores |= {"max_keypoints", "cache_mb"}
        else:
            self._matcher = Matcher(self._load(), job.settings.cache_mb)

    def _load(self) -> Method:
        spec = self._job.model
        settings = self._job.settings
        if self._baseline in TAMPERINGS:
            return tampering_method(self._baseline, settings.max_keypoints)
        if spec.kind == "baseline":
            return classical_method(self._baseline, settings.max_keypoints)
        if spec.kind == "py":
            return python_method(spec)
        return learned_method(spec.name, settings)

    def batches(self, items: Sequence[PairItem]) -> Iterable[Sequence[PairItem]]:
        """One pair at a time, so that a failure costs no other."""
        return ([item] for item in sorted(items, key=lambda item: item.media))

    def check(self, items: Sequence[PairItem]) -> dict[str, int]:
        for name in {name for item in items for name in item.media}:
            self._benchmark.path(name)
        return {"images": len({name for item in items for name in item.media[:2]})}

    def predict(self, items: Sequence[PairItem]) -> Iterator[PairPrediction]:
        for item in items:
            image1, image2, mask1, mask2 = map(self._benchmark.path, item.media)
            matched = self._matcher.match((image1, mask1), (image2, mask2), item.title)
            # Keyed by the pair's place, which a participant copy keeps, and not by its id.
            rng = rng_for(self._job.seed, "filter", item.split, item.position)
            yield PairPrediction(id=item.id, **filtered(matched, self._filter, rng).fields())

    def describe(self) -> dict[str, str]:
        return {"filter": self._filter}
