"""`export`: a benchmark or a run in another tool's format."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.benchmark.records import Case, Outcome
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.atomic import atomic_path
from scenegauge.core.errors import InputError, unknown_name
from scenegauge.core.settings import check_rules
from scenegauge.formats.spreadsheet import as_cell
from scenegauge.pipeline.common import Changes, Names, PathLike, Result, existing_paths, gathered_changes, name_list
from scenegauge.pipeline.outcomes import scoring
from scenegauge.pipeline.participant import write_participant_copy
from scenegauge.pipeline.scope import chosen_splits, chunks


def _write_csv(job: ExportJob) -> int:
    metrics = [metric.name for metric in suites.get(job.benchmark.manifest.suite).metrics]
    cases = (case for scene in job.cases() for case in scene)
    count = 0
    with job.output.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(
            ["id", "scene", "task", "split", "question", "answer", "response", "reading", "status", *metrics]
        )
        for case, outcome in zip(cases, job.outcomes(), strict=True):
            item, truth = case.item, case.answer.answer
            texts = [getattr(item, "question", None), truth if isinstance(truth, str | int | float) else None]
            texts += [getattr(case.prediction, "response", None), outcome.reading, outcome.status]
            cells = [item.id, item.scene, item.task, item.split, *texts, *map(outcome.values.get, metrics)]
            writer.writerow(map(as_cell, cells))
            count += 1
    return count


_EVERY_SUITE = {
    "participant": Exporter(write_participant_copy, "a copy with no answers, no seed and opaque ids"),
    "csv": Exporter(_write_csv, "one row of results for each item", needs_run=True),
}


def _check_target(target: Path, overwrite: bool, reads: list[Path]) -> None:
    if any(path.resolve().is_relative_to(target) for path in (*reads, Path.cwd())):
        raise InputError(target, "holds the source or the working directory; write the export somewhere else")
    if target.exists() and not overwrite and (target.is_file() or any(target.iterdir())):
        raise InputError(target, "already exists; choose another path, or add --overwrite")


def export(
    source: PathLike,
    to: str,
    output: PathLike,
    *,
    benchmark: PathLike | None = None,
    split: Names = None,
    media: PathLike | None = None,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    overwrite: bool = False,
) -> Result:
    """Write a benchmark or a run as `to`. `benchmark` finds a run's benchmark if that has moved."""
    (folder,) = existing_paths(source)
    run = runs.read_run_manifest(folder) if runs.is_run(folder) else None
    opened = (
        open_benchmark(benchmark or runs.benchmark_of(folder), media or run.media)
        if run
        else open_benchmark(folder, media)
    )
    suite = suites.get(opened.manifest.suite)
    exporters = {**_EVERY_SUITE, **suite.exporters()}
    if to not in exporters:
        raise unknown_name(f"export format for {suite.name}", to, exporters)
    if exporters[to].needs_run and run is None:
        raise InputError(folder, f"is a benchmark, but {to} is made from a run")
    target, splits = Path(output).resolve(), name_list(split)
    _check_target(target, overwrite, [folder, opened.folder])
    chosen = check_rules(rules or (run or opened.manifest).rules)
    changes = gathered_changes(config, settings)
    with ExitStack() as stack:
        if run is None:
            work, rows = None, opened.index.rows(chosen_splits(opened, splits) if splits else [])
        else:
            work = stack.enter_context(scoring(opened, [folder], chosen, splits, needs_answers=False))
            rows = work.predictions.rows

        def cases() -> Iterator[list[Case[Any, Any, Any]]]:
            for _, each in chunks(opened, np.asarray(rows)):
                if work is not None:
                    yield work.predictions.cases(each)
                else:
                    pairs = zip(opened.items_at(each), opened.answers_at(each), strict=True)
                    yield [Case(item, answer, None) for item, answer in pairs]

        def outcomes() -> Iterator[Outcome]:
            opened.require_answers()
            return work.outcomes() if work else iter(())

        with atomic_path(target) as scratch:
            job = ExportJob(opened, scratch, target, chosen, changes, cases, outcomes, run, folder if run else None)
            count = exporters[to].write(job)
            if scratch.is_file() and target.is_dir():
                raise InputError(target, f"is a folder, but {to} is a single file")
    return Result(command="export", output=str(output), counts={"records": count}, notes=[exporters[to].description])
