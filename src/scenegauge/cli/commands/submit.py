"""`scenegauge submit`."""

from pathlib import Path
from typing import Annotated

import click

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import say, show_result


def submit(
    paths: Annotated[
        list[Path],
        Argument(metavar="RUN_OR_FILE...", help="A run, a zip of one, or submission files."),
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
    wait: Annotated[bool, Option("--wait/--no-wait", help="Wait for the score.")] = True,
    as_json: opt.Json = False,
) -> None:
    """Send predictions to a leaderboard."""

    def announce(address: str) -> None:
        if as_json:
            click.echo(f"Accepted: {address}", err=True)
        else:
            say(f"Accepted: {address}")

    result = scenegauge.submit(
        paths,
        server,
        token=token,
        board=board,
        name=name,
        publish=publish,
        wait=wait,
        on_accepted=announce,
    )
    show_result(result, as_json)
