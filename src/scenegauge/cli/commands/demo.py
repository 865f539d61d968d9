"""`scenegauge demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import by_group, estimate_cell, exit_for, print_json, say, table

if TYPE_CHECKING:
    from scenegauge.pipeline.demo import DemoResult


def demo(
    suite: Annotated[str, Argument(help="Any suite.")] = "indoor",
    output: opt.Output = Path("demo"),
    model: Annotated[
        str | None, Option(metavar="MODEL", help="Run this beside the baselines.")
    ] = None,
    count: Annotated[int | None, Option(help="How many scenes.")] = None,
    limit: opt.Limit = None,
    base_url: opt.BaseUrl = None,
    seed: opt.Seed = 0,
    rules: opt.Rules = "corrected",
    sets: opt.Sets = None,
    workers: opt.Workers = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Generate scenes, build, run, score and report; no download."""
    from scenegauge.pipeline.common import command_line

    result = scenegauge.demo(
        suite,
        output,
        model=model,
        count=count,
        limit=limit,
        seed=seed,
        base_url=base_url,
        rules=rules,
        settings=opt.changes(sets),
        workers=workers,
        overwrite=overwrite,
    )
    if as_json:
        print_json(result)
    else:
        _show(result)
        say(f"\nWrote {result.report}")
        say(
            f"Next: open that page, or {command_line('run', result.benchmark, '--model', 'MODEL', '-o', 'run')}"
        )
    exit_for(result.failures)


def _show(result: "DemoResult") -> None:
    from scenegauge.benchmark.suite import suites

    rules = next(iter(result.reports.values())).rules
    headline = suites.get(result.suite).metrics_under(rules)[0]
    columns = [by_group(report) for report in result.reports.values()]
    groups = [
        group
        for group in dict.fromkeys(name for each in columns for name in each)
        if "/" not in group
    ]
    groups = [group for group in groups if headline.name in columns[0].get(group, {})]
    groups.sort(key=lambda group: group == "overall")
    rows = (
        [
            group,
            *(estimate_cell(each.get(group), headline.name, headline.decimals) for each in columns),
        ]
        for group in groups
    )
    table([headline.name, *(name.removeprefix("baseline:") for name in result.reports)], rows)
