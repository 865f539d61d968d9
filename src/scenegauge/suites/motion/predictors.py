"""Putting windows to baselines and trained models, and choosing the predictor for a run."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from scenegauge.benchmark.jobs import RunJob
from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError, ScenegaugeError, StopRun
from scenegauge.core.jsonio import convert
from scenegauge.suites.motion.loading import observed_paths, windows_of
from scenegauge.suites.motion.models.cvm import constant_velocity
from scenegauge.suites.motion.models.learner import Learner
from scenegauge.suites.motion.models.social import SocialModel
from scenegauge.suites.motion.predicting import MotionPredictor
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionItem,
    MotionPrediction,
    MotionRunSettings,
)
from scenegauge.suites.motion.training import (
    LEARNERS,
    FoldModel,
    FoldNotes,
    load_learner,
    make_learner,
    origins,
    training_rows,
    training_windows,
)
from scenegauge.suites.motion.user_models import PythonModel

Guess = Callable[[FloatArray, int], FloatArray]  # from (N, observed, 2) positions and the horizon


def _going_on(observed: FloatArray, horizon: int, settings: MotionRunSettings) -> FloatArray:
    return constant_velocity(observed, horizon, settings.v0_mode, settings.v0_sigma).round(12)


def _standing(observed: FloatArray, horizon: int) -> FloatArray:
    return np.repeat(observed[:, -1:], horizon, axis=1)


# The other weightings of `cvm` have names of their own, so that the floor can have them.
BLIND: dict[str, Guess] = {
    "cvm": partial(_going_on, settings=MotionRunSettings()),
    "cvm-gaussian": partial(_going_on, settings=MotionRunSettings(v0_mode="gaussian")),
    "cvm-linear": partial(_going_on, settings=MotionRunSettings(v0_mode="linear")),
    "still": _standing,
}
BASELINES = (*BLIND, *LEARNERS)


def _predictions(items: Sequence[MotionItem], paths: FloatArray) -> Iterator[MotionPrediction]:
    return (
        MotionPrediction(id=item.id, path=path)
        for item, path in zip(items, paths.tolist(), strict=True)
    )


class BlindBaseline(MotionPredictor):
    def __init__(self, benchmark: MotionBenchmark, name: str, settings: MotionRunSettings) -> None:
        super().__init__(benchmark)
        self._guess = BLIND[name]
        if name == "cvm":
            self._guess = partial(_going_on, settings=settings)
            self.ignores = self.ignores - {"v0_mode"}
        if name == "cvm" and settings.v0_mode == "gaussian":
            self.ignores = self.ignores - {"v0_sigma"}

    def predict(self, items: Sequence[MotionItem]) -> Iterator[MotionPrediction]:
        observed = observed_paths(self.benchmark, items)
        return _predictions(items, self._guess(observed, items[0].horizon))


class _Learned(MotionPredictor):
    def _by(self, learner: Learner, items: Sequence[MotionItem]) -> Iterator[MotionPrediction]:
        windows = windows_of(self.benchmark, items)
        if isinstance(learner, SocialModel):
            return map(self._several, items, *learner.futures(windows))
        return _predictions(items, learner.predict(windows))


class FittedHere(_Learned):
    """A trainable baseline with its default settings, fitted as the run reaches each fold."""

    reads_truth = True

    def __init__(self, benchmark: MotionBenchmark, name: str, seed: int) -> None:
        super().__init__(benchmark)
        self._new = partial(make_learner, name, seed, {})
        self._new()  # a missing extra is reported before the run begins
        self.protocol, self._learner = self._fitted_protocol(), cache(self._fit)

    def _fit(self, fold: str) -> Learner:
        learner = self._new()
        try:
            learner.fit(training_windows(self.benchmark, fold))
        except ScenegaugeError as error:
            raise StopRun(str(error)) from error
        return learner

    def check(self, items: Sequence[MotionItem]) -> dict[str, int]:
        training_rows(self.benchmark, items[0].fold or "")
        return {}

    def predict(self, items: Sequence[MotionItem]) -> Iterator[MotionPrediction]:
        return self._by(self._learner(items[0].fold or ""), items)


class TrainedFolds(_Learned):
    """A folder that `train` wrote. A window goes to a model that has not seen its recording: its own fold's, if any."""

    protocol = "each window was predicted by a model that was not trained on its recording"

    def __init__(self, benchmark: MotionBenchmark, spec: ModelSpec) -> None:
        super().__init__(benchmark)
        self._folder = Path(spec.name)
        manifest = spec.manifest()
        if manifest.suite != "motion":
            raise InputError(
                self._folder, f"was trained for the {manifest.suite} suite, not for motion"
            )
        self._entries = convert(manifest.notes, FoldNotes, self._folder / "model.json").folds
        name = manifest.model.removeprefix("baseline:")
        self._learner = cache(
            lambda k: load_learner(self._folder, name, manifest.settings, self._entries[k])
        )
        # Neighbours can change while the items do not, and `private/` changes with them.
        self.reads_truth = bool(manifest.settings.get("neighbours"))
        if manifest.benchmark_id == benchmark.id:
            self.protocol = self._fitted_protocol()

    def _learner_for(self, item: MotionItem) -> Learner:
        (origin,) = origins([item.recording], [item.fold])

        def has_seen(entry: FoldModel) -> bool:
            whole = origin == item.recording
            return any(
                each in (origin, item.recording) or (whole and each.startswith(f"{origin}/"))
                for each in entry.trained_on
            )

        usable = [
            k
            for k, entry in enumerate(self._entries)
            if item.split == "train" or not has_seen(entry)
        ]
        if not usable:
            raise InputError(
                self._folder,
                f"all its models were trained on {item.recording}, which is tested here",
            )
        return self._learner(min(usable, key=lambda k: self._entries[k].fold != (item.fold or "")))

    def check(self, items: Sequence[MotionItem]) -> dict[str, int]:
        self._learner_for(items[0]).predict(windows_of(self.benchmark, items[:1]))
        return {}

    def predict(self, items: Sequence[MotionItem]) -> Iterator[MotionPrediction]:
        return self._by(self._learner_for(items[0]), items)


def make_predictor(benchmark: MotionBenchmark, job: RunJob[MotionRunSettings]) -> MotionPredictor:
    spec = job.model
    if spec.kind == "trained":
        return TrainedFolds(benchmark, spec)
    if spec.kind == "py":
        return PythonModel(benchmark, spec, job.settings.batch_size)
    if spec.kind != "baseline":
        raise ScenegaugeError(
            f"{spec} answers in text; motion takes baseline:NAME, py:FILE or a trained folder"
        )
    if spec.name in LEARNERS:
        return FittedHere(benchmark, spec.name, job.seed)
    return BlindBaseline(benchmark, spec.name, job.settings)
