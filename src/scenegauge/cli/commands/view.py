"""`scenegauge view`."""

from pathlib import Path
from typing import Annotated

import click

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import say


def view(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Scenes, a benchmark, or one or two runs.")
    ],
    port: Annotated[
        int | None,
        Option(
            type=click.IntRange(0, 65535),
            metavar="PORT",
            help="By default 8765, or any that is free.",
        ),
    ] = None,
    benchmark: opt.MovedBench = None,
    corrections: Annotated[
        Path | None, Option(metavar="FILE.json", help="Where flags and labels are written.")
    ] = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
) -> None:
    """Look inside scenes, a benchmark or runs, in a browser."""
    scenegauge.view(
        paths,
        port=port,
        benchmark=benchmark,
        corrections=corrections,
        media=media,
        rules=rules,
        on_ready=say,
    )
