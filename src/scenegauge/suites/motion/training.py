"""One model for each fold, fitted on the other folds alone."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scenegauge.benchmark.jobs import Trained, TrainJob
from scenegauge.benchmark.manifests import ModelNotes
from scenegauge.core.arrays import IntArray
from scenegauge.core.atomic import write_bytes, write_text
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.files import digest_path, read_bytes
from scenegauge.core.jsonio import JsonObject, encode, read_typed
from scenegauge.core.progress import progress
from scenegauge.suites.motion.inputs import PEOPLE_FOLD
from scenegauge.suites.motion.loading import training_part
from scenegauge.suites.motion.models.heading import HeadingModel
from scenegauge.suites.motion.models.learner import Learner
from scenegauge.suites.motion.models.mlp import Mlp
from scenegauge.suites.motion.models.social import SocialModel
from scenegauge.suites.motion.records import MotionBenchmark
from scenegauge.suites.motion.windows import Windows

_BuiltIn = HeadingModel | Mlp | SocialModel
_LEARNERS: dict[str, tuple[type[_BuiltIn], JsonObject]] = {
    "heading": (HeadingModel, {}),
    "heading-small": (HeadingModel, {"members": 1, "steps": 600, "width": 64, "samples": 6000}),
    "mlp": (Mlp, {}),
    "social": (SocialModel, {}),
}
LEARNERS = tuple(_LEARNERS)


class FoldModel(msgspec.Struct, frozen=True):
    """An entry of `notes.folds` in `model.json`. The fold "" is a plain split into training and test."""

    fold: str
    file: str
    digest: str
    trained_on: list[str]
    validation: dict[str, float]


class FoldNotes(ModelNotes, frozen=True, kw_only=True):
    models: int
    validation_ade: float
    validation_fde: float
    folds: list[FoldModel]


def make_learner(name: str, seed: int, changes: Mapping[str, Any]) -> _BuiltIn:
    if name not in _LEARNERS:
        raise unknown_name("trainable motion model", name, _LEARNERS)
    if "seed" in changes:
        raise ScenegaugeError("give the seed with --seed")
    kind, preset = _LEARNERS[name]
    return kind(seed, **{**preset, **changes})


def origins(recordings: Iterable[str], folds: Iterable[str | None]) -> set[str]:
    """What must not be on both sides of a test: recordings or, where there is only one, its groups of people."""
    pairs = set(zip(recordings, folds, strict=True))
    return {
        f"{name}/{fold}" if fold and fold.startswith(PEOPLE_FOLD) else name for name, fold in pairs
    }


def training_rows(benchmark: MotionBenchmark, fold: str) -> IntArray:
    index = benchmark.index
    if not benchmark.has_answers:
        cure = "train on other data first, and run that model"
        raise InputError(
            benchmark.folder, f"has no answers, so nothing can be fitted on it; {cure}"
        )
    rows: IntArray
    if fold:
        rows = np.flatnonzero(index.fold.codes != index.fold.code_of("fold", fold))
    else:
        if "train" in index.split.names:
            rows = index.rows(["train"])
        else:
            rows = np.zeros(0, int)
    if not len(rows):
        left = "there is no split named train"
        if fold:
            left = f"the fold {fold} is left out"
        raise InputError(
            benchmark.folder, f"has nothing to train on, as {left}; build it from more recordings"
        )
    return rows


def training_windows(benchmark: MotionBenchmark, fold: str) -> Windows:
    return training_part(benchmark, training_rows(benchmark, fold))


def _fit_fold(benchmark: MotionBenchmark, job: TrainJob, fold: str, number: int) -> FoldModel:
    """A fold that an interrupted command has finished is kept."""
    weights = job.output / f"fold-{number}.safetensors"
    record = weights.with_suffix(".json")
    if record.is_file() and weights.is_file():
        return read_typed(record, FoldModel)
    learner = make_learner(job.model.name, job.seed, job.changes)
    if isinstance(learner, SocialModel):
        learner.checkpoints = job.output
    training = training_windows(benchmark, fold)
    validation = learner.fit(training)
    write_bytes(
        weights,
        save({name: np.array(values, order="C") for name, values in learner.arrays.items()}),
    )
    seen = sorted(origins(training.recordings, training.folds))
    fitted = FoldModel(fold, weights.name, digest_path(weights), seen, validation)
    write_text(record, encode(fitted).decode() + "\n")
    return fitted


def train(benchmark: MotionBenchmark, job: TrainJob) -> Trained:
    if job.model.kind != "baseline":
        raise ScenegaugeError(
            f"train takes {', '.join(LEARNERS)}; `run` calls the `fit` of a py: model itself"
        )
    settings = make_learner(job.model.name, job.seed, job.changes).settings
    index = benchmark.index
    folds = [name for name in index.fold.names if name] or [""]
    fitted = []
    with progress("train", len(folds)) as advance:
        for number, fold in enumerate(folds, 1):
            fitted.append(_fit_fold(benchmark, job, fold, number))
            advance(1)
    ade, fde = (
        float(np.mean([each.validation[name] for each in fitted])) for name in ("ade", "fde")
    )
    notes = FoldNotes(models=len(fitted), validation_ade=ade, validation_fde=fde, folds=fitted)
    scenes = []
    if not folds[0]:
        scenes = list(index.scene.counts(training_rows(benchmark, "")))
    return Trained(settings, scenes, notes.as_json())


def load_learner(folder: Path, name: str, settings: Mapping[str, Any], entry: FoldModel) -> Learner:
    path = folder / Path(entry.file).name
    if digest_path(path) != entry.digest:
        raise InputError(path, "is not the file that `train` wrote; train again")
    learner = make_learner(name, 0, settings)
    try:
        learner.arrays = load(read_bytes(path))
    except SafetensorError as error:
        raise InputError(path, f"is not a safetensors file: {error}") from None
    return learner
