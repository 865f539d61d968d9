"""`scenegauge compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import by_group, estimate_cell, print_json, say, table

if TYPE_CHECKING:
    from scenegauge.pipeline.compare import Comparison


def compare(
    runs: Annotated[
        list[Path], Argument(metavar="RUN RUN...", help="Each is compared with the first.")
    ],
    benchmark: opt.MovedBench = None,
    rules: opt.InheritedRules = None,
    as_json: opt.Json = False,
) -> None:
    """Paired differences between runs, with intervals."""
    comparison = scenegauge.compare(runs, benchmark=benchmark, rules=rules)
    if as_json:
        print_json(comparison)
    else:
        _show(comparison)


def _show(comparison: "Comparison") -> None:
    from scenegauge.benchmark.suite import suites

    headline = suites.get(comparison.suite).metrics_under(comparison.rules)[0]
    name = headline.name
    decimals = headline.decimals
    (first, *others) = comparison.runs
    header = [name, first.run] + [
        title for run in others for title in (run.run, "difference (95%)")
    ]
    rows = []
    for group, base in by_group(first.scores).items():
        rows.append([group, estimate_cell(base, name, decimals)])
        for run in others:
            gap = by_group(run.difference).get(group, {}).get(name)
            clear = (
                gap is not None
                and gap.low is not None
                and gap.high is not None
                and not gap.low <= 0 <= gap.high
            )
            rows[-1].append(estimate_cell(by_group(run.scores).get(group), name, decimals))
            star = " *" if clear else "  "
            rows[-1].append(
                estimate_cell(by_group(run.difference).get(group), name, decimals, True) + star
            )
    table(header, rows)
    say(
        f"\nPaired on {comparison.n:,} items under the {comparison.rules} rules; * marks an interval that excludes 0."
    )
