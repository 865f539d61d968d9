"""`scenegauge view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import say


def view(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Scenes, a benchmark, or one or two runs.")
    ],
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8765, or any that is free.")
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
