"""`scenegauge compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import by_group, estimate_cell, print_json, say, table
from scenegauge.core.errors import ScenegaugeError

if TYPE_CHECKING:
    from scenegauge.benchmark.exhibits import Metric
    from scenegauge.pipeline.compare import ComparedRun, Comparison

_NEXT = {
    "markdown": "paste it into a README",
    "latex": "\\input it in a table, with \\usepackage{booktabs} in the preamble",
    "csv": "open it in a spreadsheet",
    "html": "open that page",
}


def compare(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="RUN...",
            help="Runs, or folders of them. A table also takes folders that `score -o` wrote.",
        ),
    ],
    to: Annotated[
        str | None,
        Option(metavar="markdown|latex|csv|html", help="Make a table, with a row for each model."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="For the table; its ending can stand for --to."
        ),
    ] = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Show 95% intervals in the table.")
    ] = False,
    breakdown: Annotated[
        bool,
        Option("--breakdown", help="A column for every task, in place of the paper's columns."),
    ] = False,
    name: Annotated[
        list[str] | None,
        Option(
            metavar="OLD=NEW", help="Rename a run, model or benchmark in the table; repeatable."
        ),
    ] = None,
    benchmark: opt.MovedBench = None,
    rules: opt.InheritedRules = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Paired differences from the first run, or a table for a paper."""
    from scenegauge.pipeline.compare import Comparison

    result = scenegauge.compare(
        runs,
        benchmark=benchmark,
        rules=rules,
        to=to,
        output=output,
        intervals=intervals,
        breakdown=breakdown,
        name=_new_names(name or []),
        overwrite=overwrite,
    )
    if as_json:
        print_json(result)
    elif isinstance(result, Comparison):
        _show(result)
    elif result.output is None:
        say(result.text.removesuffix("\n"))
    else:
        say(f"Wrote {result.output}")
        say(f"Next: {_NEXT[result.format]}")


def _new_names(pairs: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not old or not new:
            raise ScenegaugeError(f"--name needs OLD=NEW, not {pair!r}")
        if names.setdefault(old, new) != new:
            raise ScenegaugeError(f"--name gives {old!r} two names")
    return names


def _title(run: "ComparedRun") -> str:
    if run.partial:
        return f"{run.run} (partial)"
    return run.run


def _difference_cell(run: "ComparedRun", group: str, headline: "Metric") -> str:
    gaps = by_group(run.difference).get(group, {})
    cell = estimate_cell(gaps, headline.name, headline.decimals, True)
    gap = gaps.get(headline.name)
    if gap is None or gap.low is None or gap.high is None or gap.low <= 0 <= gap.high:
        return f"{cell}  "
    return f"{cell} *"


def _show_table(comparison: "Comparison", metric: "Metric") -> None:
    first, *others = comparison.runs
    header = [metric.name, _title(first)]
    for run in others:
        header += [_title(run), "difference (95%)"]
    groups = {group for run in comparison.runs for group in run.scores.groups}
    rows = []
    for group in [*sorted(groups, key=lambda group: ("/" in group, group)), "overall"]:
        rows.append([group])
        for run in comparison.runs:
            scores = by_group(run.scores).get(group)
            rows[-1].append(estimate_cell(scores, metric.name, metric.decimals))
            if run is not first:
                rows[-1].append(_difference_cell(run, group, metric))
    table(header, [row for row in rows if not metric.counts or any(map(str.strip, row[1:]))])


def _show(comparison: "Comparison") -> None:
    from scenegauge.benchmark.suite import suites

    headline, *others = suites.get(comparison.suite).metrics_under(comparison.rules)
    _show_table(comparison, headline)
    for metric in others:
        if metric.counts and any(metric.name in run.scores.metrics for run in comparison.runs):
            say()
            _show_table(comparison, metric)
    say(
        f"\nPaired on {comparison.n:,} items under the {comparison.rules} rules; * marks an interval that excludes 0."
    )
    for run in comparison.runs:
        if run.partial:
            say(
                f"{run.run} is partial: its scores and differences rest on {run.n:,} items at most."
            )
