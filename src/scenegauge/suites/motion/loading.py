"""A benchmark's items and answers as `Windows`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from scenegauge.benchmark.folder import ITEMS, Benchmark
from scenegauge.benchmark.records import Answer
from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.errors import InputError
from scenegauge.core.jsonio import JsonObject
from scenegauge.suites.motion.crowd_files import OBSERVED, WHOLE, CrowdFile, CrowdFiles
from scenegauge.suites.motion.names import person_name
from scenegauge.suites.motion.neighbours import Neighbours
from scenegauge.suites.motion.records import MotionBenchmark, MotionItem, WindowEvidence
from scenegauge.suites.motion.stacking import stacked
from scenegauge.suites.motion.windows import COLUMNS, Venue, Windows, object_column

_CHUNK = 8192


def _stacked(
    values: Sequence[Any], shape: tuple[int, ...], benchmark: MotionBenchmark, first: str
) -> FloatArray:
    array = stacked(values, shape)
    if array is None or not np.isfinite(array).all():
        raise InputError(
            benchmark.folder, f"a window at or after {first!r} is not {shape[0]} finite steps"
        )
    return array


def observed_paths(benchmark: MotionBenchmark, items: Sequence[MotionItem]) -> FloatArray:
    first = items[0]
    seen = len(first.observed)
    if seen < 2:
        cause = f"{first.id!r} has {seen} observed steps; at least 2 are needed"
        raise InputError(benchmark.folder / ITEMS, cause)
    return _stacked([item.observed for item in items], (seen, 2), benchmark, first.id)


def true_paths(
    benchmark: MotionBenchmark, items: Sequence[MotionItem], answers: Sequence[Answer]
) -> FloatArray:
    return _stacked(
        [answer.answer for answer in answers], (items[0].horizon, 2), benchmark, items[0].id
    )


def _venues(benchmark: MotionBenchmark, items: Sequence[MotionItem]) -> NDArray[np.object_]:
    """One for each item. Items of one place share theirs."""
    keys = [(tuple(item.goals), next(iter(item.media), None), item.map_offset_px) for item in items]
    venues = {}
    for goals, map_name, offset_px in set(keys):
        map_path = None
        if map_name:
            map_path = benchmark.path(map_name)
        venues[goals, map_name, offset_px] = Venue(goals, map_path, offset_px)
    return np.fromiter((venues[key] for key in keys), object, len(items))


def _company(
    benchmark: MotionBenchmark, items: Sequence[MotionItem], with_futures: bool
) -> NDArray[Any]:
    files = CrowdFiles(benchmark, WHOLE if with_futures else OBSERVED)
    found: list[CrowdFile | Neighbours | None] = []
    for item in items:
        if item.neighbours is UNSET:
            found.append(files.of(item))
            continue
        steps = len(item.observed)
        if any(len(past) != steps for past in item.neighbours or ()):
            cause = f"a neighbour of {item.id!r} does not have {steps} steps"
            raise InputError(benchmark.folder / ITEMS, cause)
        found.append(Neighbours.from_lists(item.neighbours, steps))
    return object_column(found)


def _futures(
    benchmark: MotionBenchmark, items: Sequence[MotionItem], answers: Sequence[Answer] | None
) -> tuple[FloatArray, FloatArray]:
    """Positions and heights; of no steps where there are no answers."""
    if answers is None:
        return np.zeros((len(items), 0, 2)), np.zeros((len(items), 0))
    horizon = items[0].horizon
    heights = [WindowEvidence.of(answer.evidence).heights or [0.0] * horizon for answer in answers]
    return true_paths(benchmark, items, answers), _stacked(
        heights, (horizon,), benchmark, items[0].id
    )


def windows_of(
    benchmark: MotionBenchmark, items: Sequence[MotionItem], answers: Sequence[Answer] | None = None
) -> Windows:
    first = items[0]
    seen = len(first.observed)
    horizon = first.horizon
    observed = observed_paths(benchmark, items)
    future, future_z = _futures(benchmark, items, answers)
    return Windows(
        observed=observed,
        future=future,
        observed_z=_stacked(
            [item.heights or [0.0] * seen for item in items], (seen,), benchmark, first.id
        ),
        future_z=future_z,
        has_z=np.array([item.heights is not None for item in items]),
        roles=object_column([item.role for item in items]),
        scenarios=object_column([item.task for item in items]),
        recordings=object_column([item.recording for item in items]),
        folds=object_column([item.fold for item in items]),
        people=object_column([person_name(item.scene, item.person) for item in items]),
        sites=_venues(benchmark, items),
        start_s=np.array([item.start_s or 0.0 for item in items]),
        step_s=first.step_s,
        horizon=horizon,
        company=_company(benchmark, items, with_futures=answers is not None),
    )


def read_windows(benchmark: MotionBenchmark, rows: IntArray) -> Windows:
    """Read in parts into arrays that are made once, so that memory stays near their size."""
    columns: JsonObject = {}
    for start in range(0, len(rows), _CHUNK):
        chosen = rows[start : start + _CHUNK].tolist()
        answers = None
        if benchmark.has_answers:
            answers = benchmark.answers_at(chosen)
        part = windows_of(benchmark, benchmark.items_at(chosen), answers)
        for name in COLUMNS:
            values = getattr(part, name)
            if name not in columns:
                columns[name] = np.empty((len(rows), *values.shape[1:]), values.dtype)
            columns[name][start : start + _CHUNK] = values
    return Windows(**columns, step_s=part.step_s, horizon=part.horizon)


def training_part(benchmark: MotionBenchmark, rows: IntArray) -> Windows:
    """Those rows, with no neighbour who has a window outside them."""
    index = benchmark.index
    tested = index.scene.counts(np.setdiff1d(index.rows(), rows))
    return read_windows(benchmark, rows).apart_from(tested)


def load_windows(folder: str | PathLike[str], split: str | None = None) -> Windows:
    """The windows of a folder that `build motion` wrote, in the order of its items."""
    benchmark = Benchmark(Path(folder), MotionItem, Answer)
    if benchmark.manifest.suite != "motion":
        raise InputError(
            folder, f"is a benchmark of the {benchmark.manifest.suite} suite, not of motion"
        )
    rows = benchmark.index.rows([split] if split else [])
    if split == "train":
        return training_part(benchmark, rows)
    return read_windows(benchmark, rows)
