"""`scenegauge export`."""

from pathlib import Path
from typing import Annotated

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import show_result


def export(
    source: Annotated[Path, Argument(metavar="BENCH_OR_RUN", help="The folder to export.")],
    to: Annotated[
        str,
        Option(metavar="FORMAT", help="participant, csv, or a format of the suite, such as trl."),
    ],
    output: opt.Output,
    benchmark: opt.MovedBench = None,
    split: opt.Split = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Write a benchmark or a run in another tool's format."""
    result = scenegauge.export(
        source,
        to,
        output,
        benchmark=benchmark,
        split=split,
        media=media,
        rules=rules,
        config=config,
        settings=opt.changes(sets),
        overwrite=overwrite,
    )
    show_result(result, as_json)
