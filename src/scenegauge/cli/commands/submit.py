"""`scenegauge submit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import show_result


def submit(
    paths: Annotated[
        list[Path], Argument(metavar="RUN_OR_FILE...", help="A run, or submission files.")
    ],
    server: Annotated[str, Option(metavar="URL", help="The leaderboard's address.")],
    token: Annotated[
        str | None, Option(envvar="SCENEGAUGE_TOKEN", help="From your account page there.")
    ] = None,
    board: Annotated[
        str | None, Option(metavar="NAME", help="Needed only if it cannot be told.")
    ] = None,
    name: Annotated[str | None, Option(help="The entry's name; by default, the model's.")] = None,
    publish: Annotated[
        bool, Option("--publish", help="Show it on the board once it is scored.")
    ] = False,
    wait: Annotated[bool, Option(help="Wait for the score.")] = True,
    as_json: opt.Json = False,
) -> None:
    """Send predictions to a leaderboard."""
    show_result(
        scenegauge.submit(
            paths, server, token=token, board=board, name=name, publish=publish, wait=wait
        ),
        as_json,
    )
