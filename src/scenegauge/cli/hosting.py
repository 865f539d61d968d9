"""Commands for the viewer and the leaderboard."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import scenegauge
from scenegauge.cli import options as opt
from scenegauge.cli.printing import say, show_result

Data = Annotated[Path, Option(metavar="DIR", help="Where the leaderboard keeps its database and uploads.")]
Database = Annotated[
    str | None, Option(metavar="URL", envvar="SCENEGAUGE_DATABASE_URL", help="PostgreSQL; by default, SQLite in DIR.")
]
admin = Typer(help="Look after a leaderboard: sign-in links and rescoring.", no_args_is_help=True)


def view(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Scenes, a benchmark, or one or two runs.")],
    port: Annotated[int | None, Option(min=0, max=65535, help="By default 8765, or any that is free.")] = None,
    benchmark: opt.MovedBench = None,
    corrections: Annotated[Path | None, Option(metavar="FILE.json", help="Where flags and labels are written.")] = None,
    media: opt.Media = None,
    rules: opt.InheritedRules = None,
) -> None:
    """Look inside scenes, a benchmark or runs, in a browser."""
    scenegauge.view(
        paths, port=port, benchmark=benchmark, corrections=corrections, media=media, rules=rules, on_ready=say
    )


def serve(
    benchmarks: Annotated[list[Path], Argument(metavar="BENCH...", help="With their answers, which stay here.")],
    data: Data,
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    host: Annotated[str, Option(help="Keep loopback, and put a proxy in front.")] = "127.0.0.1",
    database: Database = None,
    public_url: Annotated[str | None, Option(metavar="URL", help="The address that visitors use.")] = None,
    quota: Annotated[int | None, Option(help="Submissions a day, for each person and board.  [default: 5]")] = None,
    deadline: Annotated[str | None, Option(metavar="TIME", help="Such as 2027-06-01T12:00Z.")] = None,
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


def submit(
    paths: Annotated[list[Path], Argument(metavar="RUN_OR_FILE...", help="A run, or submission files.")],
    server: Annotated[str, Option(metavar="URL", help="The leaderboard's address.")],
    token: Annotated[str | None, Option(envvar="SCENEGAUGE_TOKEN", help="From your account page there.")] = None,
    board: Annotated[str | None, Option(metavar="NAME", help="Needed only if it cannot be told.")] = None,
    name: Annotated[str | None, Option(help="The entry's name; by default, the model's.")] = None,
    publish: Annotated[bool, Option("--publish", help="Show it on the board once it is scored.")] = False,
    wait: Annotated[bool, Option(help="Wait for the score.")] = True,
    as_json: opt.Json = False,
) -> None:
    """Send predictions to a leaderboard."""
    show_result(
        scenegauge.submit(paths, server, token=token, board=board, name=name, publish=publish, wait=wait), as_json
    )


@admin.command()
def link(
    name: Annotated[str, Argument(help="The person; the same name signs in to the same account.")],
    data: Data,
    database: Database = None,
) -> None:
    """Print a sign-in link that works once, within a week."""
    from scenegauge.web import sign_in_link

    say(sign_in_link(name, data, database))


@admin.command()
def rescore(data: Data, board: Annotated[str | None, Option(metavar="NAME")] = None, database: Database = None) -> None:
    """Queue the kept uploads to be scored again."""
    from scenegauge.web import rescore as queue_again

    say(f"Queued {queue_again(data, board, database):,} submissions; `scenegauge serve` scores them.")
