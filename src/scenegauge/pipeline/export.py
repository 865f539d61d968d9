"""`export`: a benchmark or a run in another tool's format."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.jobs import Exporter, ExportJob
from scenegauge.benchmark.records import Case, Outcome
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.core.errors import InputError, ScenegaugeError, unknown_name
from scenegauge.core.notices import warn
from scenegauge.core.settings import check_rules
from scenegauge.formats.tables.spreadsheet import as_cell
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import (
    Changes,
    Names,
    PathLike,
    Result,
    existing_paths,
    gathered_changes,
    name_list,
    optional_path,
)
from scenegauge.pipeline.execution.export_target import staged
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
    "participant": Exporter(
        write_participant_copy,
        "a copy with no answers, no seed and opaque ids",
        takes_settings=False,
        follows_rules=False,
    ),
    "csv": Exporter(_write_csv, "one row of results for each item", needs_run=True, takes_settings=False),
}


def _refuse_unused(exporter: Exporter, to: str, changes: Mapping[str, Any], other_rules: bool) -> None:
    if changes and not exporter.takes_settings:
        raise ScenegaugeError(f"no setting {next(iter(changes))!r}: --to {to} has no settings")
    if other_rules and not exporter.follows_rules:
        raise ScenegaugeError(f"--rules has no effect on --to {to}; leave it out")


@checked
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
    media = optional_path(media)
    if run is not None:
        opened = open_benchmark(benchmark or runs.benchmark_of(folder), media or run.media)
    elif benchmark is not None:
        raise InputError(folder, "is no run, and --bench names the benchmark of a run; leave it out")
    else:
        opened = open_benchmark(folder, media)
    suite = suites.get(opened.manifest.suite)
    exporters = {**_EVERY_SUITE, **suite.exporters()}
    if to not in exporters:
        raise unknown_name(f"export format for {suite.name}", to, exporters)
    if exporters[to].needs_run and run is None:
        raise InputError(folder, f"is a benchmark, but {to} is made from a run")
    target, splits = Path(output).resolve(), name_list(split)
    chosen = check_rules(rules or (run or opened.manifest).rules)
    changes = gathered_changes(config, settings)
    _refuse_unused(exporters[to], to, changes, chosen != (run or opened.manifest).rules)
    with ExitStack() as stack:
        scratch = stack.enter_context(staged(target, overwrite, [folder, opened.folder]))
        if run is None:
            work, rows = None, opened.index.rows(chosen_splits(opened, splits) if splits else [])
        else:
            work = stack.enter_context(scoring(opened, [folder], chosen, splits, needs_answers=False))
            rows = work.predictions.rows
            for note in work.predictions.notes if work.predictions.changed else ():
                warn(note)
        heeded = not splits

        def cases() -> Iterator[list[Case[Any, Any, Any]]]:
            nonlocal heeded
            heeded = True
            for _, each in chunks(opened, np.asarray(rows)):
                if work is not None:
                    yield work.predictions.cases(each)
                else:
                    pairs = zip(opened.items_at(each), opened.answers_at(each), strict=True)
                    yield [Case(item, answer, None) for item, answer in pairs]

        def outcomes() -> Iterator[Outcome]:
            nonlocal heeded
            heeded = True
            opened.require_answers()
            return work.outcomes() if work else iter(())

        job = ExportJob(opened, scratch, target, chosen, changes, cases, outcomes, run, folder if run else None)
        count = exporters[to].write(job)
        if not heeded:
            raise ScenegaugeError(f"--to {to} writes the whole benchmark, so it cannot keep to --split")
    return Result(command="export", output=str(output), counts={"records": count}, notes=[exporters[to].description])
