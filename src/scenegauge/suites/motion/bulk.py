"""Top-1 errors and their floor as arrays. Of each line, only what they need is decoded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from scenegauge.benchmark.bulk import OutcomeBlock
from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.line_index import ABSENT, LineIndex
from scenegauge.core.arrays import FloatArray
from scenegauge.core.errors import InputError
from scenegauge.suites.motion.metrics import step_errors_m
from scenegauge.suites.motion.predicted_paths import is_in_range
from scenegauge.suites.motion.predictors import BLIND
from scenegauge.suites.motion.records import MotionBenchmark, MotionScoreSettings
from scenegauge.suites.motion.scoring import averages_scenarios, groups_of, top_1
from scenegauge.suites.motion.summary import Summariser

_Path = list[tuple[float, float]]
_IN_CACHE = 128  # lines whose Python objects the processor's cache holds at once
# In MessagePack a byte opens each pair, and a byte stands before each double.
_POINT_BYTES = 19
_DOUBLE_BYTES = 9


class _ItemLine(msgspec.Struct, gc=False):
    task: str
    observed: _Path
    horizon: int
    role: str | None = None
    fold: str | None = None


class _AnswerLine(msgspec.Struct, gc=False):
    answer: _Path


class _PredictionLine(msgspec.Struct, gc=False):
    status: str = "ok"
    path: _Path | None = None
    samples: list[msgspec.Raw] | None = None


_MISSING = _PredictionLine("missing")


def _array(paths: Sequence[_Path], steps: int) -> FloatArray:
    """Packing the floats and viewing the bytes is five times as fast as handing NumPy the lists."""
    if not steps or set(map(len, paths)) != {steps}:
        raise ValueError("a path has another length")
    packed = msgspec.msgpack.encode(paths)
    path_bytes = len(msgspec.msgpack.encode(paths[0]))
    first_point = len(packed) - (len(paths) - 1) * path_bytes - steps * _POINT_BYTES
    strides = path_bytes, _POINT_BYTES, _DOUBLE_BYTES
    view: FloatArray = np.ndarray((len(paths), steps, 2), ">f8", packed, first_point + 2, strides)
    return view.astype(float, order="C")


@dataclass(slots=True)
class _Part:
    """Windows of one scene, gathered a few at a time."""

    observed: list[FloatArray] = field(default_factory=list)
    truth: list[FloatArray] = field(default_factory=list)
    paths: list[FloatArray] = field(default_factory=list)
    labels: list[tuple[str, str | None, str | None]] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)
    has_samples: bool = False

    def add(
        self, items: list[_ItemLine], answers: list[_AnswerLine], given: list[_PredictionLine]
    ) -> None:
        horizon = items[0].horizon
        paths = [
            (each.path or []) if each.status == "ok" else item.observed[-1:] * horizon
            for item, each in zip(items, given, strict=True)
        ]
        self.observed.append(_array([item.observed for item in items], len(items[0].observed)))
        self.truth.append(_array([each.answer for each in answers], horizon))
        self.paths.append(_array(paths, horizon))
        self.labels += [(item.task, item.role, item.fold) for item in items]
        self.statuses += [each.status for each in given]
        self.has_samples = self.has_samples or any(len(each.samples or ()) > 1 for each in given)


class MotionBulkScorer:
    def __init__(self, benchmark: MotionBenchmark, job: ScoreJob[MotionScoreSettings]) -> None:
        self._benchmark = benchmark
        self._by_scenario = averages_scenarios(benchmark)
        self._summariser = Summariser(benchmark, job)

    def _read(self, rows: Sequence[int], predictions: LineIndex) -> _Part:
        part = _Part()
        for start in range(0, len(rows), _IN_CACHE):
            few = np.array(rows[start : start + _IN_CACHE])
            is_given = predictions.offsets[few] != ABSENT
            next_given: Callable[[], _PredictionLine]
            next_given = iter(predictions.read(few[is_given], _PredictionLine)).__next__
            part.add(
                self._benchmark.index.lines.read(few, _ItemLine),
                self._benchmark.answer_lines.read(few, _AnswerLine),
                [next_given() if each else _MISSING for each in is_given.tolist()],
            )
        return part

    def _blocks(self, rows: Sequence[int], part: _Part) -> Iterator[OutcomeBlock]:
        observed, truth, paths = map(np.concatenate, (part.observed, part.truth, part.paths))
        guesses = {name: guess(observed, truth.shape[1]) for name, guess in BLIND.items()}
        if not all(map(is_in_range, (truth, paths, *guesses.values()))):
            raise ValueError("a position is out of range")
        errors = step_errors_m(paths, truth)
        blind = {name: step_errors_m(guess, truth) for name, guess in guesses.items()}
        alike = defaultdict(list)
        for number, label in enumerate(part.labels):
            alike[label].append(number)
        tasks = np.array([task for task, _, _ in part.labels], object)
        for task in dict.fromkeys(task for task, _, _ in alike):
            self._summariser.add_errors(task, errors[tasks == task].round(6), part.has_samples)
        for (task, role, fold), numbers in alike.items():
            at = np.array(numbers)
            yield OutcomeBlock(
                np.array(rows)[at],
                task if self._by_scenario else "",
                groups_of(task, role, fold),
                Counter(part.statuses[number] for number in numbers),
                top_1(errors[at]),
                {name: top_1(each[at]) for name, each in blind.items()},
            )

    def score(self, rows: Sequence[int], predictions: LineIndex) -> list[OutcomeBlock] | None:
        try:
            return list(self._blocks(rows, self._read(rows, predictions)))
        except (InputError, ValueError):
            return None

    def summary(self) -> Summary:
        return self._summariser.summary()
