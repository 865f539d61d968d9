"""`scenegauge serve`."""

from typing import Annotated

import click

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import say


def serve(
    benchmarks: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]BENCH...",
            help="Their answers stay here. NAME is the folder's by default.",
        ),
    ],
    data: opt.Data,
    port: Annotated[
        int, Option(type=click.IntRange(0, 65535), metavar="PORT", help="To listen on.")
    ] = 8000,
    host: Annotated[str, Option(help="Keep loopback, and put a proxy in front.")] = "127.0.0.1",
    database: opt.Database = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="The address that visitors use.")
    ] = None,
    quota: Annotated[
        int | None, Option(help="Submissions a day, for each person and board.  [default: 5]")
    ] = None,
    deadline: Annotated[
        str | None, Option(metavar="TIME", help="Such as 2027-06-01T12:00Z.")
    ] = None,
    config: opt.Config = None,
    sets: opt.Sets = None,
) -> None:
    """Host a leaderboard."""
    scenegauge.serve(
        benchmarks,
        data,
        port=port,
        host=host,
        database=database,
        public_url=public_url,
        quota=quota,
        deadline=deadline,
        config=config,
        settings=opt.changes(sets),
        on_ready=say,
    )
