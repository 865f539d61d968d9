"""`scenegauge score`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import by_group, estimate_cell, exit_for, print_json, say, table

if TYPE_CHECKING:
    from scenegauge.benchmark.exhibits import Metric
    from scenegauge.benchmark.report import Report


def score(
    benchmark: opt.Bench,
    predictions: Annotated[
        list[Path],
        Argument(
            metavar="PREDICTIONS...", help="A run, submission files, or another tool's results."
        ),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="For the report; by default, the run.")
    ] = None,
    split: opt.Split = None,
    answered_only: Annotated[
        bool, Option("--answered-only", help="Leave out the items that have no prediction.")
    ] = False,
    reader: Annotated[
        str | None,
        Option(metavar="MODEL", help="A chat model that reads the unreadable replies."),
    ] = None,
    base_url: opt.BaseUrl = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Score predictions and write a report."""
    from scenegauge.pipeline.score import report_folder

    report = scenegauge.score(
        benchmark,
        predictions,
        output=output,
        split=split,
        answered_only=answered_only,
        reader=reader,
        base_url=base_url,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        workers=workers,
        scheduler=scheduler,
    )
    if as_json:
        print_json(report)
    else:
        _show(report)
        _say_next(report_folder(predictions, output), is_in_run=output is None)
    if report.second_reader:
        exit_for(report.second_reader.failures)


def _say_next(folder: Path | None, is_in_run: bool) -> None:
    from scenegauge.pipeline.common import command_line

    if folder is None:
        say("Next: add -o DIR to write report.json and report.html")
        return
    say(f"Wrote {folder / 'report.json'} and {folder / 'report.html'}")
    if is_in_run:
        say(f"Next: open that page, or {command_line('view', folder)}")
    else:
        say("Next: open that page")


def _show_table(report: "Report", shown: "Metric", others: Sequence["Metric"]) -> None:
    name = shown.name
    decimals = shown.decimals
    beside = {
        "blind": report.blind,
        "gain": report.blind and report.blind.gain,
        **report.other_readings,
    }
    rows = [
        [group, f"{own[name].n:,}", estimate_cell(own, name, decimals, True)]
        + [estimate_cell(by_group(each).get(group), name, decimals) for each in beside.values()]
        + [estimate_cell(own, metric.name, metric.decimals) for metric in others]
        for group, own in by_group(report).items()
        if name in own
    ]
    counted = shown.counts or "items"
    table(["", counted, f"{name} (95%)", *beside, *(metric.name for metric in others)], rows)


def _show(report: "Report") -> None:
    from scenegauge.benchmark.pages import shown_metrics
    from scenegauge.benchmark.suite import suites

    headline, *others = shown_metrics(report, suites.get(report.suite).metrics_under(report.rules))
    say(f"{report.model} on {report.suite}, {report.rules} rules")
    _show_table(report, headline, [metric for metric in others if not metric.counts])
    for metric in others:
        if metric.counts:
            say()
            _show_table(report, metric, [])
    say(
        "\n"
        + ", ".join(
            f"{count:,} {status.replace('_', ' ')}"
            for status, count in report.statuses.items()
            if count
        )
    )
    if report.blind and report.blind.entrant:
        say(f"The blind floor is set by baseline:{report.blind.entrant}.")
    for note in report.notes:
        say(note)
    if report.paper.compares:
        say("Compares with the paper's figures.")
    else:
        say("Does not compare with the paper's figures:")
    for aspect, text in report.paper.differences.items():
        say(f"  {aspect}: {text}")
