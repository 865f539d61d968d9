"""`scenegauge admin`."""

from typing import Annotated

from typer import Argument, Option, Typer

from scenegauge.cli import options as opt
from scenegauge.cli.printing import say

admin = Typer(help="Look after a leaderboard: sign-in links and rescoring.", no_args_is_help=True)


@admin.command()
def link(
    name: Annotated[str, Argument(help="The person; the same name signs in to the same account.")],
    data: opt.Data,
    database: opt.Database = None,
) -> None:
    """Print a sign-in link that works once, within a week."""
    from scenegauge.web import sign_in_link

    say(sign_in_link(name, data, database))


@admin.command()
def rescore(
    data: opt.Data,
    board: Annotated[str | None, Option(metavar="NAME")] = None,
    database: opt.Database = None,
) -> None:
    """Queue the kept uploads to be scored again."""
    from scenegauge.web import rescore as queue_again

    say(
        f"Queued {queue_again(data, board, database):,} submissions; `scenegauge serve` scores them."
    )
