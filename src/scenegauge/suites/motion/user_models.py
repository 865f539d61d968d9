"""Putting windows to a user's `predict` or `predict_batch`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import groupby
from typing import Any, cast

import numpy as np

from scenegauge.benchmark.predictor import ModelSpec
from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import InputError, ScenegaugeError, StopRun, describe
from scenegauge.core.notices import warn
from scenegauge.models.loaded_once import loaded_once
from scenegauge.models.python_code import ModelProtocol, UserModel, load_python
from scenegauge.suites.motion.batches import ObservedBatch, turns
from scenegauge.suites.motion.futures import MOST_FUTURES, Futures, fault_of_weights
from scenegauge.suites.motion.loading import windows_of
from scenegauge.suites.motion.models.learner import Learner
from scenegauge.suites.motion.predicted_paths import OUT_OF_RANGE, is_in_range
from scenegauge.suites.motion.predicting import UNKNOWN, MotionPredictor
from scenegauge.suites.motion.records import (
    MotionBenchmark,
    MotionItem,
    MotionNotes,
    MotionPrediction,
)
from scenegauge.suites.motion.training import training_rows, training_windows

_BATCHED = "predict_batch"
_PROTOCOL = ModelProtocol(("predict",), f"no predict(observed), nor {_BATCHED}(batch)")
_BATCH_PROTOCOL = ModelProtocol((_BATCHED,), _PROTOCOL.wanted)
_AT_ONCE = 4096


def _load(spec: ModelSpec) -> UserModel:
    loaded = load_python(spec)
    try:
        return _PROTOCOL.find(loaded, spec)
    except InputError:
        with suppress(InputError):
            return _BATCH_PROTOCOL.find(loaded, spec)
        raise


def _array(value: Any) -> FloatArray:
    if hasattr(value, "detach"):
        value = value.detach().cpu().double()
    return np.asarray(value, float)


def _is_weighted(value: Any, weight_axes: int) -> bool:
    """A plain pair will do for `Futures`. A pair of paths has more axes in its second part."""
    if not isinstance(value, tuple) or len(value) != 2:
        return False
    if isinstance(value, Futures):
        return True
    if any(isinstance(each, Futures) for each in value):
        return False
    with suppress(ValueError):
        return [_array(each).ndim for each in value] == [weight_axes + 2, weight_axes]
    return False


def _by_window(value: Any, count: int) -> list[Any]:
    """What `predict_batch` returned, as what `predict` would have."""
    parts = [value]
    if _is_weighted(value, 2):
        parts = list(value)
    for part in parts:
        if not hasattr(part, "__len__") or len(part) != count:
            raise ScenegaugeError(
                f"{_BATCHED} must return one entry for each of its {count} windows"
            )
    if len(parts) == 2:
        return [Futures(*pair) for pair in zip(*parts, strict=True)]
    return list(value)


def _returned_paths(item: MotionItem, value: Any, said: str) -> FloatArray:
    paths = _array(value)
    if paths.ndim not in (2, 3) or paths.shape[-2:] != (item.horizon, 2) or not paths.size:
        wanted = f"({item.horizon}, 2), or (K, {item.horizon}, 2) with the most likely path first"
        raise ScenegaugeError(f"{said} the shape {paths.shape}, expected {wanted}")
    if paths.ndim == 3 and len(paths) > MOST_FUTURES:
        raise ScenegaugeError(f"{said} {len(paths):,} futures; the limit is {MOST_FUTURES:,}")
    if not is_in_range(paths):
        raise ScenegaugeError(f"{said} {OUT_OF_RANGE}")
    return paths


class PythonModel(MotionPredictor):
    """Windows come in the order of time, so nothing that the model has been shown lies in a window's future."""

    def __init__(self, benchmark: MotionBenchmark, spec: ModelSpec, batch_size: int) -> None:
        super().__init__(benchmark)
        self._spec = spec
        self._batch_size = batch_size
        first = _load(spec)
        self._unused: UserModel | None = first
        self._can_fit = callable(getattr(first.owner, "fit", None))
        if self._can_fit and loaded_once(("first to fit", spec), lambda: self) is not self:
            self._unused = None  # an earlier benchmark of this command will fit the same module
        # Neighbours can change while the items do not, and `private/` changes with them.
        self.reads_truth = self._can_fit or MotionNotes.of(benchmark.manifest.notes).has_crowds
        self.protocol = self._fitted_protocol() if self._can_fit else UNKNOWN
        self._model = cache(self._prepare)
        self._name = "predict"
        batched = getattr(first.owner, _BATCHED, None)
        if callable(batched):
            self.ignores = self.ignores - {"batch_size"}
            # Beside `predict` it may be a helper of the model's own, so it is called only when asked for.
            if batch_size > 1 or first.function == batched:
                self._name = _BATCHED
            if batch_size == 1:
                warn(f"{spec.name} defines {_BATCHED}; add --batch-size N to give it N windows")

    def _prepare(self, fold: str) -> Callable[[Any], Any]:
        model = self._unused
        self._unused = None
        if model is None:
            # The module is run again, so that nothing it has kept from another fold's training survives.
            sys.modules.pop(self._spec.name.partition(":")[0], None)
            model = _load(self._spec)
        if self._can_fit:
            training = training_windows(self.benchmark, fold)
            try:
                cast(Learner, model.owner).fit(training)
            except Exception as error:
                cause = f"fit(training) failed: {describe(error)}"
                raise StopRun(f"{self._spec.name}: {cause}") from error
        if self._name == _BATCHED:
            return cast(Callable[[Any], Any], getattr(model.owner, _BATCHED))
        return model.function

    def _fold(self, item: MotionItem) -> str:
        """Of the copy of the model that answers it."""
        if self._can_fit:
            return item.fold or ""
        return ""

    @cached_property
    def _turns(self) -> IntArray:
        return turns(self.benchmark)

    def in_order(self, rows: IntArray) -> list[list[int]]:
        folds = self.benchmark.index.fold.codes[rows] * self._can_fit
        ordered = rows[np.lexsort((self._turns[rows], folds))]
        return [ordered[at : at + _AT_ONCE].tolist() for at in range(0, len(rows), _AT_ONCE)]

    def batches(self, items: Sequence[MotionItem]) -> Iterable[Sequence[MotionItem]]:
        row_of = self.benchmark.index.row_of
        by_turn = groupby(items, lambda item: (self._fold(item), self._turns[row_of[item.id]]))
        size = self._batch_size if self._name == _BATCHED else _AT_ONCE
        for _, group in by_turn:
            together = list(group)
            yield from (together[at : at + size] for at in range(0, len(together), size))

    def check(self, items: Sequence[MotionItem]) -> dict[str, int]:
        if self._can_fit:
            training_rows(self.benchmark, items[0].fold or "")
        windows_of(self.benchmark, items[:1]).neighbours()
        return {}

    def _prediction(self, item: MotionItem, value: Any) -> MotionPrediction:
        said = f"{item.task}: {self._name} returned"
        if not _is_weighted(value, 1):
            paths = _returned_paths(item, value, said)
            if paths.ndim == 2:
                return MotionPrediction(id=item.id, path=paths.tolist())
            return self._several(item, paths)
        paths = _returned_paths(item, value[0], said).reshape(-1, item.horizon, 2)
        weights = _array(value[1])
        if fault := fault_of_weights(weights, len(paths)):
            raise ScenegaugeError(f"{said} weights that {fault}")
        return self._several(item, paths, weights)

    def predict(self, items: Sequence[MotionItem]) -> Iterator[MotionPrediction]:
        function = self._model(self._fold(items[0]))
        inputs: list[Any] = windows_of(self.benchmark, items).pasts()
        if self._name == _BATCHED:
            inputs = _by_window(function(ObservedBatch(inputs)), len(items))
        for item, each in zip(items, inputs, strict=True):
            try:
                yield self._prediction(item, each if self._name == _BATCHED else function(each))
            except StopRun:
                raise
            except Exception as error:
                yield MotionPrediction(id=item.id, status="failed", error=describe(error))
