"""Reading what is to be scored: runs, our own lines, or a suite's published formats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.folder import MANIFEST, Benchmark
from scenegauge.benchmark.jobs import LocatedPrediction, Submission
from scenegauge.benchmark.line_index import ABSENT, LineIndex
from scenegauge.benchmark.manifests import RunManifest
from scenegauge.benchmark.records import Case, Prediction
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.core.arrays import IntArray
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.settings import Rules
from scenegauge.pipeline.item_digests import (
    AskedItems,
    asked_media,
    build_of,
    item_digests,
    own_media_state,
    read_asked,
)
from scenegauge.pipeline.participant import OPAQUE_PREFIX, shareable_rows
from scenegauge.pipeline.prediction_files import (
    USUAL_OPTIONS,
    ReadOptions,
    model_named_by,
    own_records,
    take_files,
)
from scenegauge.pipeline.released_builds import released_items
from scenegauge.pipeline.scope import chosen_splits
from scenegauge.pipeline.spool import Spool


@dataclass
class Predictions:
    """Checked predictions by benchmark row. `rows` are the items that they set out to answer."""

    benchmark: Benchmark
    source: Path
    lines: LineIndex
    rows: IntArray
    whole: bool  # `rows` is all that a full entry has to answer
    model: str
    run: RunManifest | None = None
    notes: list[str] = field(default_factory=list)
    # Items that it set out to answer, and that the benchmark has changed or dropped since.
    changed: int = 0
    rules: Rules | None = None  # that they were made under, where they say
    left_out: int = 0  # by `answered_only`

    def cases(self, rows: Sequence[int]) -> list[Case]:
        given = list(compress(rows, (self.lines.offsets[list(rows)] != ABSENT).tolist()))
        kind = suite_of(self.benchmark).prediction_type
        found = dict(zip(given, self.lines.read(given, kind), strict=True))
        items = self.benchmark.items_at(rows)
        # Without answers a run can still be exported as a submission.
        answers = (
            self.benchmark.answers_at(rows) if self.benchmark.has_answers else [None] * len(rows)
        )
        pairs: Iterable[tuple[int, Any, Any]] = zip(rows, items, answers, strict=True)
        return [Case(item, answer, found.get(row)) for row, item, answer in pairs]


def _build_that_was_run(folder: Path, run: RunManifest, benchmark: Benchmark) -> AskedItems | None:
    """For a run of release 0.1.0, which did not record its items: all those of its build. None if this is that."""
    kept = released_items(benchmark, run.benchmark_id)
    if kept is not None or run.benchmark_id == benchmark.id:
        return kept
    home = runs.benchmark_of(folder)
    original = None
    if (home / MANIFEST).is_file():
        original = open_benchmark(home)
    if original is not None and (kept := released_items(original, run.benchmark_id)) is not None:
        return kept
    if original is None or original.id != run.benchmark_id:
        raise _other_benchmark(folder, benchmark)
    return AskedItems(build_of(original), item_digests(original, original.index.rows()))


def _other_benchmark(source: Path, benchmark: Benchmark) -> InputError:
    return InputError(
        source, f"was run on another benchmark than {benchmark.folder}, or on another build of it"
    )


def _rows_set_out(benchmark: Benchmark, run: RunManifest) -> IntArray:
    index = benchmark.index
    if run.item_ids is not None:
        return np.array(
            sorted(index.row_of[name] for name in run.item_ids if name in index.row_of), np.int64
        )
    splits = [name for name in run.splits if name in index.split.names] or run.splits
    return index.rows(splits, [name for name in run.tasks if name in index.task.names] or run.tasks)


@dataclass(frozen=True)
class _Scope:
    """The rows that predictions set out to answer, and how many items that was when they were made."""

    rows: IntArray
    count: int | None = None  # None: nothing says


def _is_on_participant_copy(folder: Path, benchmark: Benchmark, kind: type[Prediction]) -> bool:
    first = next(own_records(folder, kind), None)
    if first is None:
        return False
    item_id = first[2].id
    return item_id.startswith(OPAQUE_PREFIX) and item_id not in benchmark.index.row_of


def _take_run(spool: Spool, folder: Path, run: RunManifest, kind: type[Prediction]) -> _Scope:
    benchmark = spool.benchmark
    if run.suite != benchmark.manifest.suite:
        raise InputError(
            folder,
            f"is a run of the {run.suite} suite, but the benchmark is {benchmark.manifest.suite}",
        )
    if _is_on_participant_copy(folder, benchmark, kind):
        spool.take(own_records(folder, kind))
        if run.item_ids is None:
            return _Scope(_rows_set_out(benchmark, run), run.item_count)
        return _Scope(spool.rows_of(run.item_ids), run.item_count)
    is_same_file = run.benchmark_id == benchmark.id
    media = asked_media(folder)
    recorded = asked = None
    if not (is_same_file and media and media == own_media_state(benchmark)):
        recorded = read_asked(folder)
        asked = recorded or _build_that_was_run(folder, run, benchmark)
    if asked is None:
        if not spool.take_as_it_is(folder / runs.PREDICTIONS, kind):
            spool.take(own_records(folder, kind))
        return _Scope(_rows_set_out(benchmark, run))
    if is_same_file or recorded is None:
        rows = _rows_set_out(benchmark, run)
    else:
        rows = benchmark.index.rows()
    rows = rows[item_digests(benchmark, rows).found_in(asked.items)]
    if not len(rows):
        raise _other_benchmark(folder, benchmark)
    is_same_build = asked.build == build_of(benchmark)
    spool.take(_records_of_rows(folder, kind, benchmark, rows, is_same_file, is_same_build))
    return _Scope(rows, run.item_count)


def _records_of_rows(
    folder: Path,
    kind: type[Prediction],
    benchmark: Benchmark,
    rows: IntArray,
    is_same_file: bool,
    is_same_build: bool,
) -> Iterator[LocatedPrediction]:
    """A run's records for `rows`, the items that are unchanged since it was made."""
    index = benchmark.index
    is_unchanged = np.isin(index.rows(), rows)
    for located in own_records(folder, kind):
        row = index.row_of.get(located[2].id)
        if row is None:
            if is_same_file:
                yield located  # to be refused by its id
        elif is_unchanged[row]:
            yield located
        elif not is_same_build:
            # Another seed, whose few like items would be a skewed part.
            raise _other_benchmark(folder, benchmark)


def _take_runs(
    spool: Spool, folders: Sequence[Path], kind: type[Prediction]
) -> tuple[list[RunManifest], _Scope]:
    manifests = [runs.read_run_manifest(folder) for folder in folders]
    if len({(each.model, each.rules) for each in manifests}) > 1:
        raise ScenegaugeError(
            "these runs are of different models or rules; score each alone, or use `compare`"
        )
    scopes = [
        _take_run(spool, folder, run, kind) for folder, run in zip(folders, manifests, strict=True)
    ]
    rows = np.flatnonzero(np.bincount(np.concatenate([scope.rows for scope in scopes])))
    return manifests, _Scope(rows, sum(scope.count or len(scope.rows) for scope in scopes))


def _cautions(manifests: Sequence[RunManifest]) -> list[str]:
    notes = [note for run in manifests for note in run.cautions]
    shared = set.intersection(*(set(run.inputs) for run in manifests))
    differ = [name for name in sorted(shared) if len({run.inputs[name] for run in manifests}) > 1]
    if differ:
        notes.append(
            f"These runs mix versions of the model or its inputs: {differ[0]} differs between them."
        )
    return list(dict.fromkeys(notes))


def _take_files(
    spool: Spool, paths: Sequence[Path], full: IntArray, options: ReadOptions
) -> tuple[Submission, _Scope]:
    index = spool.benchmark.index
    submission = take_files(spool, paths, options)
    given = np.flatnonzero(spool.lines.offsets != ABSENT)
    if not len(given):
        if spool.opaque.seen:
            raise _other_benchmark(paths[0], spool.benchmark)
        raise InputError(paths[0], "holds no prediction")
    if submission.item_ids is not None:
        return submission, _Scope(spool.rows_of(submission.item_ids))
    return submission, _Scope(np.union1d(full, index.rows(list(index.split.counts(given)))))


def _within_copy(spool: Spool, scope: _Scope, copy_id: str | None, notes: list[str]) -> _Scope:
    """Only what a participant was given counts, and only where it is still the same."""
    copy = spool.opaque.copy(copy_id)
    spool.lines.offsets[np.setdiff1d(spool.benchmark.index.rows(), copy.rows)] = ABSENT
    if copy.is_guess:
        notes.append(
            "These predictions fit several participant copies, which differ; score their run to be sure."
        )
    rows = np.intersect1d(scope.rows, copy.rows)
    return _Scope(rows, scope.count or len(rows) + copy.size - len(copy.rows))


def _copy_id_beside(paths: Sequence[Path]) -> str | None:
    """For a run's `predictions.jsonl` that is named by itself."""
    if len(paths) == 1 and paths[0].name == runs.PREDICTIONS and runs.is_run(paths[0].parent):
        return runs.read_run_manifest(paths[0].parent).benchmark_id
    return None


def _note_changed(scope: _Scope, notes: list[str]) -> int:
    changed = max(0, (scope.count or 0) - len(scope.rows))
    if changed:
        notes.append(
            f"{changed:,} of the {scope.count:,} items that were run are not scored: "
            "the benchmark has changed or dropped them since."
        )
    return changed


def _answered(spool: Spool, rows: IntArray, source: Path) -> IntArray:
    """A failure is a prediction too, and stays."""
    answered: IntArray = rows[spool.lines.offsets[rows] != ABSENT]
    if not len(answered):
        raise InputError(source, "answers none of the items to be scored")
    return answered


@rare_collections()
def read_predictions(
    benchmark: Benchmark,
    paths: Sequence[Path],
    scratch: Path,
    splits: Sequence[str] = (),
    options: ReadOptions = USUAL_OPTIONS,
) -> Predictions:
    """Check `paths` against the benchmark. `scratch` is a folder that must outlive the result."""
    if not paths:
        raise ScenegaugeError("name a run or a file of predictions")
    spool = Spool(benchmark, scratch / "predictions.jsonl")
    full = benchmark.index.rows(chosen_splits(benchmark))
    run = None
    if all(runs.is_run(path) for path in paths):
        options.refuse_fields(paths[0], "is a run")
        manifests, scope = _take_runs(spool, paths, suite_of(benchmark).prediction_type)
        run = manifests[0]
        notes = _cautions(manifests)
        model = run.model
        rules: Rules | None = run.rules
        copy_id: str | None = run.benchmark_id
    else:
        submission, scope = _take_files(spool, paths, full, options)
        notes = list(submission.notes)
        model = submission.model or model_named_by(paths[0])
        rules = submission.rules
        copy_id = _copy_id_beside(paths)
    if spool.opaque.seen:
        scope = _within_copy(spool, scope, copy_id, notes)
        if not len(scope.rows):
            raise _other_benchmark(paths[0], benchmark)
        copy_rows = shareable_rows(benchmark)
        full = np.intersect1d(full, copy_rows)
        if len(copy_rows) < len(benchmark):
            notes.append(
                "Scored on the items of the participant copy, which leaves out those that reveal other answers."
            )
    changed = _note_changed(scope, notes)
    asked = scope.rows
    if splits:
        asked = np.intersect1d(asked, benchmark.index.rows(chosen_splits(benchmark, splits)))
    if not len(asked):
        raise InputError(paths[0], "covers no item of those splits")
    rows = asked
    if options.answered_only:
        rows = _answered(spool, asked, paths[0])
    return Predictions(
        benchmark,
        paths[0],
        spool.lines,
        rows,
        whole=np.array_equal(rows, full) and len(rows) == len(asked),
        model=model,
        run=run,
        notes=notes,
        changed=changed,
        rules=rules,
        left_out=len(asked) - len(rows),
    )
