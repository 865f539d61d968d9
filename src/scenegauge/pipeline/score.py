"""`score`: a report from predictions."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import msgspec

from scenegauge.benchmark import runs
from scenegauge.benchmark.exhibits import Summary
from scenegauge.benchmark.pages import ReportExample, report_page
from scenegauge.benchmark.predictor import Predictor
from scenegauge.benchmark.records import Case, Outcome, Status
from scenegauge.benchmark.report import BlindFloor, Comparability, Report
from scenegauge.benchmark.statistics import Tally
from scenegauge.benchmark.suite import open_benchmark, suites
from scenegauge.benchmark.writing import lines_of
from scenegauge.core.atomic import write_text
from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.garbage_collection import rare_collections
from scenegauge.core.jsonio import to_plain, write_json
from scenegauge.core.notices import warn
from scenegauge.pipeline.arguments import checked
from scenegauge.pipeline.common import Changes, Names, PathLike, Paths, existing_paths, name_list, optional_path
from scenegauge.pipeline.execution.staleness import mark_stale, record_sources
from scenegauge.pipeline.execution.workers import Workers
from scenegauge.pipeline.outcomes import Scoring, score_cases, scoring

_MOST_EXAMPLES = 28
_WORST_EXAMPLES = 4


def floor_outcomes(work: Scoring, floor: Predictor[Any, Any], rows: Sequence[int]) -> list[Outcome]:
    items = work.benchmark.items_at(rows)
    guesses = {guess.id: guess for batch in floor.batches(items) for guess in floor.predict(batch)}
    answers = work.benchmark.answers_at(rows)
    cases = [Case(item, answer, guesses.get(item.id)) for item, answer in zip(items, answers, strict=True)]
    return score_cases(work.benchmark, work.job, cases)


def difference(first: Outcome, second: Outcome) -> dict[str, float]:
    """First minus second, for the metrics that both have."""
    return {name: value - second.values[name] for name, value in first.values.items() if name in second.values}


def stored_outcomes(work: Scoring) -> Iterator[Outcome]:
    """The outcomes that `measure` left in the scratch folder."""
    decode = msgspec.json.Decoder(Outcome).decode
    with (work.scratch / "outcomes.jsonl").open("rb") as stream:
        yield from map(decode, stream)


@rare_collections()
def measure(work: Scoring, workers: Workers | None = None) -> tuple[Report, Summary]:
    suite, benchmark, job, predictions = work.suite, work.benchmark, work.job, work.predictions
    own, published, blind, gain = Tally(), Tally(), Tally(), Tally()
    statuses: Counter[str] = Counter(dict.fromkeys(get_args(Status), 0))
    signs = {metric.name: 1 if metric.higher_is_better else -1 for metric in suite.metrics}
    floor, scorers_differ = suite.floor(benchmark, job), False
    with (work.scratch / "outcomes.jsonl").open("wb") as stream:
        for scene, rows, outcomes in work.scenes(workers):
            stream.write(lines_of(outcomes))
            for outcome in outcomes:
                statuses[outcome.status] += 1
                own.add(scene, outcome.stratum, outcome.groups, outcome.values)
                if outcome.published is not None:
                    published.add(scene, outcome.stratum, outcome.groups, outcome.published)
                    scorers_differ = True
            if floor is not None:
                for outcome, guess in zip(outcomes, floor_outcomes(work, floor, rows), strict=True):
                    blind.add(scene, outcome.stratum, outcome.groups, guess.values)
                    gains = {name: signs.get(name, 1) * gap for name, gap in difference(outcome, guess).items()}
                    gain.add(scene, outcome.stratum, outcome.groups, gains)
    order, weights = [metric.name for metric in suite.metrics], partial(suite.weights, job=job)
    found, theirs = own.estimates(weights, order), None
    if not found.metrics:
        raise InputError(predictions.source, "there is nothing to score: none of its items has a right answer")
    if scorers_differ:
        as_published = type(job)(suite.score_settings("published"), "published", job.run, job.run_folder)
        theirs = published.estimates(partial(suite.weights, job=as_published), order)
        if all(abs(each.value - found.metrics.get(name, each).value) < 1e-9 for name, each in theirs.metrics.items()):
            theirs = None
    guessed = blind.estimates(weights, order)
    summary = suite.summarise(benchmark, partial(stored_outcomes, work), job)
    differences, notes = suite.differences_from_paper(benchmark, job), [*predictions.notes, *summary.notes]
    n = len(predictions.rows)
    if n < len(benchmark):
        notes.insert(0, f"Scored on a part of the benchmark: {n:,} of its {len(benchmark):,} items.")
    if not predictions.whole:
        differences.setdefault("items", "only a part of the benchmark was run")
    for name in benchmark.edited_files():
        notes.append(f"The benchmark's {name} was edited after it was made.")
        differences.setdefault("items", f"{name} was edited")
    if statuses["missing"]:
        notes.append(f"{statuses['missing']:,} items have no prediction and count against the model.")
    report = Report(
        suite=suite.name,
        rules=job.rules,
        model=predictions.model,
        benchmark_id=benchmark.id,
        n=n,
        n_benchmark=len(benchmark),
        n_changed=predictions.changed,
        partial=not predictions.whole,
        scenes=len(benchmark.index.scene.counts(predictions.rows)),
        statuses=dict(statuses),
        metrics=found.metrics,
        groups=found.groups,
        published=theirs,
        blind=BlindFloor(guessed.metrics, guessed.groups, gain.estimates(weights, order)) if floor else None,
        paper=Comparability(not differences, differences),
        settings=to_plain(job.settings),
        notes=notes,
        details=to_plain(summary.details),
    )
    return report, summary


def _examples(work: Scoring) -> Iterator[ReportExample]:
    """One item from each main group, spread over the scenes, and the worst cases of an error metric."""
    headline, index = work.suite.metrics[0], work.benchmark.index
    chosen: dict[str, tuple[str, Outcome]] = {}
    for outcome in stored_outcomes(work):
        group = outcome.groups[0] if outcome.groups else "example"
        rank = outcome.id[::-1]  # ids end in a digest or a counter, so this favours no scene
        if group not in chosen or rank < chosen[group][0]:
            chosen[group] = rank, outcome
    titled = [(group, chosen[group][1]) for group in sorted(chosen)][:_MOST_EXAMPLES]
    if not headline.higher_is_better:
        errors = heapq.nlargest(_WORST_EXAMPLES, stored_outcomes(work), lambda each: each.values.get(headline.name, 0))
        titled += [("among the worst", outcome) for outcome in errors]
    for title, outcome in titled:
        (case,) = work.predictions.cases([index.row_of[outcome.id]])
        try:
            exhibit = work.suite.draw(work.benchmark, case.item, case.answer, case.prediction, work.job)
        except ScenegaugeError as error:
            warn(f"item {outcome.id} is not drawn in the report: {error}")
        else:
            yield ReportExample(title, case.item.scene, outcome, exhibit)


def report_folder(predictions: Sequence[Path], output: PathLike | None) -> Path | None:
    """Where a report goes: the folder asked for, or else the one run that is scored."""
    if output is not None:
        return Path(output)
    return predictions[0] if len(predictions) == 1 and runs.is_run(predictions[0]) else None


@checked
def score(
    benchmark: PathLike,
    predictions: Paths,
    *,
    output: PathLike | None = None,
    split: Names = None,
    media: PathLike | None = None,
    rules: str | None = None,
    config: PathLike | None = None,
    settings: Changes = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Score a run, or files in any submission format of the suite.

    `report.json` and `report.html` go into the run, or into `output`. `rules` defaults to the run's.
    """
    paths = existing_paths(predictions)
    media = optional_path(media)
    if media is None and paths and runs.is_run(paths[0]):
        media = runs.read_run_manifest(paths[0]).media
    opened = open_benchmark(benchmark, media)
    folder, sources = report_folder(paths, output), [opened.folder, *filter(runs.is_run, paths)]
    pool = Workers(workers, scheduler)
    if not suites.get(opened.manifest.suite).costly_scoring:
        pool.warn_unused(f"scoring the {opened.manifest.suite} suite is quick, and is done in this process")
    with scoring(opened, paths, rules, name_list(split), optional_path(config), settings) as work:
        report, summary = measure(work, pool)
        if folder is not None:
            page = report_page(report, work.suite.metrics, summary, list(_examples(work)), work.job.run_folder, folder)
            write_json(folder / "report.json", report)
            write_text(folder / "report.html", page)
            record_sources(folder, "report", sources)
    mark_stale(*sources)
    return report
