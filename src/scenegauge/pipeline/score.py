"""`score`: a report from predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from scenegauge.benchmark import runs
from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.line_index import ABSENT, scan_blocks
from scenegauge.benchmark.pages import figure, report_page
from scenegauge.benchmark.records import Outcome
from scenegauge.benchmark.report import Comparability, Report, SecondReader
from scenegauge.benchmark.statistics import Estimates
from scenegauge.benchmark.suite import open_benchmark, suite_of
from scenegauge.benchmark.writing import lines_of
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.jsonio import to_plain, write_json
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.bulk_scoring import tally_in_bulk
from scenegauge.pipeline.common import (
    Changes,
    Names,
    PathLike,
    Paths,
    existing_paths,
    name_list,
    optional_path,
    setting_changes,
)
from scenegauge.pipeline.examples import ExampleChoice
from scenegauge.pipeline.execution.staleness import mark_stale, record_sources
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.outcomes import Scoring, scoring
from scenegauge.pipeline.tallies import Tallies

_OUTCOMES = "outcomes.jsonl"
# Beyond this share, a score says more about the budget than about the model.
_MOST_CUT_OFF = 0.05


def _stored_outcomes(path: Path) -> Iterator[Outcome]:
    return chain.from_iterable(block.decoded(Outcome, path) for block in scan_blocks(path))


def _notes(work: Scoring, summary: Summary, edited: Sequence[str], missing: int) -> Iterator[str]:
    scored = len(work.predictions.rows)
    if scored < len(work.benchmark):
        yield f"Scored on a part of the benchmark: {scored:,} of its {len(work.benchmark):,} items."
    if left_out := work.predictions.left_out:
        yield f"Only the answered items were scored (--answered-only): {left_out:,} with no prediction are left out."
    twins = work.benchmark.twins[work.predictions.rows]
    if lone := int(np.isin(twins[twins != ABSENT], work.predictions.rows, invert=True).sum()):
        yield f"{lone:,} items are scored without their twins, and so count in no pair."
    yield from work.predictions.notes
    yield from summary.notes
    for name in edited:
        yield f"The benchmark's {name} was edited after it was made."
    if missing:
        yield f"{missing:,} items have no prediction and count against the model; --answered-only leaves them out."


def _reading_notes(
    work: Scoring,
    tallies: Tallies,
    own: Estimates,
    read_in_full: Estimates | None,
    second_reader: SecondReader | None,
) -> Iterator[str]:
    headline = work.metrics[0]

    def shown(estimates: Estimates) -> str:
        return figure(estimates.metrics[headline.name].value, headline.decimals)

    if read_in_full is not None:
        yield (
            f"The published scorer gives {shown(own)}. Read in full, under the corrected rules, "
            f"the same replies give {shown(read_in_full)}."
        )
    if second_reader is None or second_reader.without is None:
        return
    yield (
        f"{second_reader.model} read {second_reader.read:,} of the {second_reader.asked:,} replies "
        f"that the rules could not. By the rules alone, the {headline.name} is "
        f"{shown(second_reader.without)}."
    )
    if tallies.has_read_in_full:
        yield "Its readings count in reading in full, and never in the published scorer's figure."
    if second_reader.failures:
        yield f"It failed on {len(second_reader.failures):,} replies; the same command asks for those again."


def _comparability(work: Scoring, edited: Sequence[str], tallies: Tallies) -> Comparability:
    statuses = tallies.statuses
    differences = work.suite.differences_from_paper(work.benchmark, work.job)

    def add(aspect: str, text: str) -> None:
        differences[aspect] = "; ".join(filter(None, [differences.get(aspect), text]))

    if work.predictions.left_out:
        add("items", "only the answered items were scored")
    if not work.predictions.whole:
        differences.setdefault("items", "only a part of the benchmark was run")
    for name in edited:
        differences.setdefault("items", f"{name} was edited")
    unanswered = statuses["missing"] + statuses["failed"]
    if unanswered:
        differences.setdefault("items", f"some items failed or have no prediction ({unanswered:,})")
    cut_share = statuses["cut_off"] / statuses.total()
    if cut_share > _MOST_CUT_OFF:
        add("decoding", f"{cut_share:.0%} of the replies were cut off")
    second = work.second_reader
    if second and second.read and not tallies.has_read_in_full:
        add("scorer", f"{second.model} read {second.read:,} of the replies")
    return Comparability(not differences, differences)


def _tally_each(
    work: Scoring, workers: Workers | None, examples: ExampleChoice | None
) -> tuple[Tallies, Callable[[], Summary]]:
    tallies = Tallies(work)
    tallies.floor.run_entrants(work.predictions.rows, workers)
    with (work.scratch / _OUTCOMES).open("wb") as stream:
        for scene, rows, scored in work.scenes(workers):
            outcomes = tallies.floor.regrouped(rows, scored)
            stream.write(lines_of(outcomes))
            tallies.add(scene, rows, outcomes)
            if examples:
                examples.add(outcomes)
    stored = partial(_stored_outcomes, work.scratch / _OUTCOMES)
    return tallies, partial(work.suite.summarise, work.benchmark, stored, work.job)


def _tally_in_bulk(
    work: Scoring, examples: ExampleChoice | None
) -> tuple[Tallies, Callable[[], Summary]] | None:
    scorer = work.suite.bulk_scorer(work.benchmark, work.job)
    if scorer is None:
        return None
    tallies = Tallies(work)
    shortlist = tally_in_bulk(work, scorer, tallies)
    if shortlist is None:
        return None
    if examples:
        few = replace(work, predictions=replace(work.predictions, rows=shortlist))
        examples.add(list(few.outcomes()))
    return tallies, scorer.summary


@rare_collections()
def measure(
    work: Scoring, workers: Workers | None = None, examples: ExampleChoice | None = None
) -> tuple[Report, Summary]:
    benchmark = work.benchmark
    predictions = work.predictions
    tallies, summarise = _tally_in_bulk(work, examples) or _tally_each(work, workers, examples)
    found = work.estimates(tallies.own)
    if not found.metrics:
        raise InputError(
            predictions.source, "there is nothing to score: none of its items has a right answer"
        )
    summary = summarise()
    edited = benchmark.edited_files()
    scenes = benchmark.index.scene.counts(predictions.rows)
    second_reader = work.second_reader
    if second_reader is not None:
        without = tallies.without_second_reader()
        second_reader = msgspec.structs.replace(second_reader, without=without)
    read_in_full = tallies.read_in_full(found)
    notes = [
        *_reading_notes(work, tallies, found, read_in_full, second_reader),
        *_notes(work, summary, edited, tallies.statuses["missing"]),
        *tallies.floor.notes,
    ]
    report = Report(
        suite=work.suite.name,
        rules=work.job.rules,
        model=predictions.model,
        benchmark_id=benchmark.id,
        n=len(predictions.rows),
        n_benchmark=len(benchmark),
        n_changed=predictions.changed,
        partial=not predictions.whole,
        scenes=len(scenes),
        places=len(set(map(benchmark.place_of, scenes))),
        scorer_version=work.suite.scorer_version,
        reader_version=work.suite.reader_version(work.job),
        statuses=dict(tallies.statuses),
        metrics=found.metrics,
        groups=found.groups,
        published=tallies.published(found),
        read_in_full=read_in_full,
        second_reader=second_reader,
        blind=tallies.floor.result(),
        paper=_comparability(work, edited, tallies),
        settings=to_plain(work.job.settings),
        notes=notes,
        details=to_plain(summary.details),
    )
    return report, summary


def report_folder(predictions: Sequence[Path], output: PathLike | None) -> Path | None:
    """Where a report goes: the folder asked for, or else the one run that is scored."""
    if output is not None:
        return Path(output)
    if len(predictions) == 1 and runs.is_run(predictions[0]):
        return predictions[0]
    return None


@checked
def score(
    benchmark: PathLike,
    predictions: Paths,
    *,
    output: PathLike | None = None,
    split: Names = None,
    answered_only: bool = False,
    reader: str | None = None,
    base_url: str | None = None,
    media: PathLike | None = None,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Score a run, or files in any submission format of the suite.

    `report.json` and `report.html` go into the run, or into `output`. `rules` defaults to the run's.
    `answered_only` leaves out the items that have no prediction, which otherwise count against the model.
    `reader` is a chat model, at `base_url` if it is an endpoint, that reads the unreadable replies.
    """
    paths = existing_paths(predictions)
    media = optional_path(media)
    if media is None and paths and runs.is_run(paths[0]):
        media = runs.read_run_manifest(paths[0]).media
    opened = open_benchmark(benchmark, media)
    folder = report_folder(paths, output)
    sources = [opened.folder, *filter(runs.is_run, paths)]
    pool = Workers(workers, scheduler)
    if not suite_of(opened).costly_scoring:
        pool.warn_unused(
            f"scoring the {opened.manifest.suite} suite is quick, and is done in this process"
        )
    changes = setting_changes(config, settings)
    model = None
    if reader is not None:
        # It loads all of the question suites' code, which other suites do not need.
        from scenegauge.pipeline.second_reading import reader_model, with_second_readings

        model, changes = reader_model(suite_of(opened), reader, base_url, changes)
    elif base_url is not None:
        raise ScenegaugeError("--base-url is the address of a --reader model, and none is given")
    with scoring(
        opened, paths, rules, name_list(split), changes, answered_only=answered_only
    ) as by_rules:
        work = by_rules
        if model is not None:
            work = with_second_readings(by_rules, model, paths)
        examples = ExampleChoice(work)
        report, summary = measure(work, pool, examples)
        if folder is not None:
            page = report_page(
                report,
                work.metrics,
                summary,
                list(examples.drawn()),
                work.job.run_folder,
                folder,
            )
            write_json(folder / "report.json", report)
            write_text(folder / "report.html", page)
            record_sources(folder, "report", sources)
    mark_stale(*sources)
    return report
