"""Reading what is to be scored: runs, our own lines, or a suite's published formats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST, Benchmark
from scenegauge.benchmark.line_index import ABSENT, LineIndex
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Case, Prediction
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import convert, encode, id_text, parse_json, read_records
from scenegauge.pipeline.participant import OPAQUE_PREFIX, opaque_rows
from scenegauge.pipeline.scope import chosen_splits

_Located = tuple[Path, str | int | None, Prediction]


@dataclass
class Predictions:
    """Checked predictions by benchmark row. `rows` are the items that they set out to answer."""

    benchmark: Benchmark[Any, Any]
    source: Path
    lines: LineIndex
    rows: IntArray
    whole: bool  # `rows` is all that a full entry has to answer
    model: str
    run: RunManifest | None = None
    notes: list[str] = field(default_factory=list)
    copy_rows: IntArray | None = None  # the rows of the participant copy, if the predictions were made on it

    def cases(self, rows: Sequence[int]) -> list[Case[Any, Any, Any]]:
        given = [row for row in rows if self.lines.offsets[row] != ABSENT]
        kind = suites.get(self.benchmark.manifest.suite).prediction_type
        found = dict(zip(given, self.lines.read(given, kind), strict=True))
        items = self.benchmark.items_at(rows)
        # Without answers a run can still be exported as a submission.
        answers = self.benchmark.answers_at(rows) if self.benchmark.has_answers else [None] * len(rows)
        pairs: Iterable[tuple[int, Any, Any]] = zip(rows, items, answers, strict=True)
        return [Case(item, answer, found.get(row)) for row, item, answer in pairs]


def _own_records(path: Path, kind: type[Prediction]) -> Iterator[_Located]:
    fields = set(kind.__struct_fields__) - set(Prediction.__struct_fields__)
    records: Iterable[tuple[str | int, Any]]
    if path.is_dir():
        path = path / runs.PREDICTIONS
        records = ((number, parse_json(line, path, number)) for number, _, line in runs.whole_lines(path))
    else:
        records = read_records(path)
    for place, record in records:
        if isinstance(record, dict) and "id" in record:
            record["id"] = id_text(record["id"])
        if isinstance(record, dict) and type(record.get("response")) in (int, float):
            record["response"] = str(record["response"])
        prediction = convert(record, kind, path, place)
        if prediction.status == "ok" and not fields & record.keys():
            wanted = ", ".join(name for name in kind.__struct_fields__ if name in fields)
            raise InputError(path, f"the prediction has none of this suite's fields ({wanted})", place)
        yield path, place, prediction


def _shared_rows(benchmark: Benchmark[Any, Any], folder: Path, run: RunManifest) -> tuple[dict[str, int], set[str]]:
    """For a run made on another build: the rows whose items are the same in both, and the ids to pass over."""
    home = runs.benchmark_of(folder)
    original = open_benchmark(home) if (home / MANIFEST).is_file() else None
    same: dict[str, int] = {}
    if original is not None and original.manifest.id == run.benchmark_id:
        for item in original.items():
            row = benchmark.index.row_of.get(item.id)
            if row is not None:
                here = benchmark.items_at([row])[0]
                if msgspec.structs.replace(here, split=item.split) != item:
                    same.clear()
                    break
                same[item.id] = row
    if original is None or not same:
        raise InputError(folder, f"was run on another benchmark than {benchmark.folder}, or on another build of it")
    return same, set(original.index.ids) - set(same)


class _Spool:
    """Collects predictions into one file under the benchmark's own ids, refusing unknown and repeated ones."""

    def __init__(self, benchmark: Benchmark[Any, Any], path: Path) -> None:
        self.benchmark = benchmark
        self.lines = LineIndex(path, np.full(len(benchmark), ABSENT), np.zeros(len(benchmark), np.int64))
        self.opaque: dict[str, int] | None = None

    def row(self, name: str) -> int | None:
        row = self.benchmark.index.row_of.get(name)
        if row is None and name.startswith(OPAQUE_PREFIX):
            if self.opaque is None:
                self.opaque = opaque_rows(self.benchmark)
            row = self.opaque.get(name)
        return row

    def take(self, located: Iterable[_Located], passed_over: frozenset[str] | set[str] = frozenset()) -> None:
        with self.lines.path.open("ab") as stream:
            for path, place, prediction in located:
                if prediction.id in passed_over:
                    continue
                row = self.row(prediction.id)
                if row is None:
                    raise InputError(path, f"no item of {self.benchmark.folder} has the id {prediction.id!r}", place)
                if self.lines.offsets[row] != ABSENT:
                    raise InputError(path, f"a second prediction for the id {prediction.id!r}", place)
                self.lines.offsets[row] = stream.tell()
                stream.write(encode(msgspec.structs.replace(prediction, id=self.benchmark.index.ids[row])) + b"\n")

    def rows_of(self, ids: Iterable[str]) -> IntArray:
        return np.array(sorted({row for row in map(self.row, ids) if row is not None}), np.int64)

    def within_copy(self, rows: IntArray) -> IntArray:
        """Of `rows`, those that a participant was given, if the predictions came from that copy."""
        return rows if self.opaque is None else np.intersect1d(rows, list(self.opaque.values()))


def _take_run(spool: _Spool, folder: Path, kind: type[Prediction]) -> tuple[RunManifest, IntArray]:
    benchmark, run = spool.benchmark, runs.read_run_manifest(folder)
    if run.suite != benchmark.manifest.suite:
        raise InputError(folder, f"is a run of the {run.suite} suite, but the benchmark is {benchmark.manifest.suite}")
    first = next(_own_records(folder, kind), None)
    from_copy = first is not None and first[2].id.startswith(OPAQUE_PREFIX) and spool.row(first[2].id) is not None
    shared: Mapping[str, int] | None = None
    passed_over: set[str] = set()
    if run.benchmark_id != benchmark.manifest.id and not from_copy:
        shared, passed_over = _shared_rows(benchmark, folder, run)
    spool.take(_own_records(folder, kind), passed_over)
    if run.item_ids is not None:
        return run, spool.rows_of(run.item_ids)
    index = benchmark.index
    splits = [name for name in run.splits if name in index.split.names] or run.splits
    rows = index.rows(splits, [name for name in run.tasks if name in index.task.names] or run.tasks)
    return run, rows if shared is None else np.intersect1d(rows, list(shared.values()))


def read_predictions(
    benchmark: Benchmark[Any, Any], paths: Sequence[Path], scratch: Path, splits: Sequence[str] = ()
) -> Predictions:
    """Check `paths` against the benchmark. `scratch` is a folder that must outlive the result."""
    if not paths:
        raise ScenegaugeError("name a run or a file of predictions")
    suite, index = suites.get(benchmark.manifest.suite), benchmark.index
    spool = _Spool(benchmark, scratch / "predictions.jsonl")
    full = index.rows(chosen_splits(benchmark))
    run, notes, model = None, [], paths[0].name
    if all(runs.is_run(path) for path in paths):
        taken = [_take_run(spool, path, suite.prediction_type) for path in paths]
        run, rows = taken[0][0], np.unique(np.concatenate([each for _, each in taken]))
        if len({(each.model, each.rules) for each, _ in taken}) > 1:
            raise ScenegaugeError("these runs are of different models or rules; score each alone, or use `compare`")
        model, notes = run.model, list(run.notes.get("cautions", []))
    else:
        submission = suite.read_submission(paths, benchmark)
        if submission is None:
            for path in paths:
                if path.is_dir() and not (path / runs.PREDICTIONS).is_file():
                    raise InputError(path, f"holds no {runs.PREDICTIONS} and no submission of the {suite.name} suite")
                spool.take(_own_records(path, suite.prediction_type))
        else:
            spool.take((paths[0], None, prediction) for prediction in submission.predictions)
            model, notes = submission.model or model, list(submission.notes)
        given = np.flatnonzero(spool.lines.offsets != ABSENT)
        if not len(given):
            raise InputError(paths[0], "holds no prediction")
        if submission is not None and submission.item_ids is not None:
            rows = spool.rows_of(submission.item_ids)
        else:
            rows = np.union1d(full, index.rows(list(index.split.counts(given))))
    if splits:
        rows = np.intersect1d(rows, index.rows(chosen_splits(benchmark, splits)))
    rows = spool.within_copy(rows)
    if not len(rows):
        raise InputError(paths[0], "covers no item of those splits")
    whole = np.array_equal(rows, spool.within_copy(full))
    if spool.opaque is not None and len(spool.opaque) < len(benchmark):
        notes.append("Scored on the items of the participant copy, which leaves out those that reveal other answers.")
    copy_rows = None if spool.opaque is None else spool.within_copy(index.rows())
    return Predictions(benchmark, paths[0], spool.lines, rows, whole, model, run, notes, copy_rows)
