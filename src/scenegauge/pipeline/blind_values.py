"""What each blind entrant scores on each item. It is the same for every model, so it is kept in the user's cache."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from scenegauge.benchmark.code_version import code_version
from scenegauge.benchmark.folder import ANSWERS, MANIFEST, Benchmark
from scenegauge.benchmark.jobs import ScoreJob
from scenegauge.benchmark.suite import suite_of
from scenegauge.core.arrays import FloatArray, IntArray
from scenegauge.core.atomic import atomic_path
from scenegauge.core.cache import cache_folder
from scenegauge.core.fingerprints import Fingerprints
from scenegauge.core.jsonio import to_plain
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.entrants import outcomes_of_entrants
from scenegauge.pipeline.execution.output import is_outside
from scenegauge.pipeline.execution.workers import Workers

_MOST_KEPT = 64


@dataclass(frozen=True)
class BlindValues:
    rows: IntArray  # ascending
    # Entrant -> metric -> its value on each row; NaN where the item has none.
    columns: dict[str, dict[str, FloatArray]]

    def columns_at(self, rows: Sequence[int]) -> dict[str, dict[str, FloatArray]]:
        positions = np.searchsorted(self.rows, rows)
        return {
            entrant: {metric: column[positions] for metric, column in columns.items()}
            for entrant, columns in self.columns.items()
        }

    def at(self, entrant: str, rows: Sequence[int]) -> Iterator[dict[str, float]]:
        columns = {metric: each.tolist() for metric, each in self.columns_at(rows)[entrant].items()}
        for k in range(len(rows)):
            yield {name: each[k] for name, each in columns.items() if not isnan(each[k])}


def _measured(
    benchmark: Benchmark, job: ScoreJob, rows: IntArray, workers: Workers | None
) -> BlindValues:
    names = [each.name for each in suite_of(benchmark).blind_entrants()]
    found = BlindValues(rows, {name: {} for name in names})
    for _, part, by_entrant in outcomes_of_entrants(benchmark, job, names, rows, workers):
        positions = np.searchsorted(rows, part).tolist()
        for name, outcomes in by_entrant.items():
            columns = found.columns[name]
            for position, outcome in zip(positions, outcomes, strict=True):
                for metric, value in outcome.values.items():
                    if metric not in columns:
                        columns[metric] = np.full(len(rows), np.nan)
                    columns[metric][position] = value
    return found


def _cache_file(benchmark: Benchmark, job: ScoreJob, rows: IntArray) -> Path | None:
    """None where the figures may rest on something that cannot be watched: other code or other files."""
    suite = suite_of(benchmark)
    if is_outside(suite) or (benchmark.media_root and not suite.floor_is_text_only):
        return None
    settings = to_plain(job.settings)
    if any(name.endswith("_file") and value for name, value in settings.items()):
        return None
    folders = [benchmark.folder / name for name in ("media", "private")]
    with Fingerprints() as fingerprints:
        records = fingerprints.exact(benchmark.folder / MANIFEST, benchmark.folder / ANSWERS)
        files = fingerprints.bounded(() if suite.floor_is_text_only else folders)
    key = digest_of(
        code_version(suite),
        benchmark.id,
        records,
        files.content,
        files.stamp,
        job.rules,
        settings,
        hashlib.sha256(rows.tobytes()).hexdigest(),
    )
    return cache_folder() / "floors" / f"{key}.npz"


def _read(path: Path, names: Sequence[str], rows: IntArray) -> BlindValues:
    found = BlindValues(rows, {name: {} for name in names})
    with np.load(path) as stored:
        for key, column in stored.items():
            entrant, _, metric = key.partition(" ")
            found.columns[entrant][metric] = column
    os.utime(path)
    return found


def _keep(path: Path, found: BlindValues) -> None:
    arrays = {
        f"{entrant} {metric}": column
        for entrant, columns in found.columns.items()
        for metric, column in columns.items()
    }
    with atomic_path(path) as target, target.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)
    by_age = sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime_ns)
    for old in by_age[:-_MOST_KEPT]:
        old.unlink()


def blind_values(
    benchmark: Benchmark, job: ScoreJob, rows: IntArray, workers: Workers | None = None
) -> BlindValues:
    rows = np.sort(rows).astype(np.int64)
    path = _cache_file(benchmark, job, rows)
    if path is None:
        return _measured(benchmark, job, rows, workers)
    with suppress(OSError, ValueError, EOFError, BadZipFile):
        return _read(path, [each.name for each in suite_of(benchmark).blind_entrants()], rows)
    found = _measured(benchmark, job, rows, workers)
    with suppress(OSError):  # it can be measured again
        _keep(path, found)
    return found
