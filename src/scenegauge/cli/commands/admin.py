"""`scenegauge admin`."""

from collections.abc import Callable
from typing import Annotated

from scenegauge.cli import options as opt
from scenegauge.cli.parameters import Argument, Option
from scenegauge.cli.printing import say, table

Account = Annotated[str, Argument(help="Its name, or id:NUMBER as `admin entries` shows it.")]


def link(
    name: Annotated[str, Argument(help="The person; the same name signs in to the same account.")],
    data: opt.Data,
    database: opt.Database = None,
) -> None:
    """Print a sign-in link that works once, within a week."""
    from scenegauge.web import sign_in_link

    say(sign_in_link(name, data, database))


def rescore(
    data: opt.Data,
    board: Annotated[str | None, Option(metavar="NAME", help="Only this board.")] = None,
    database: opt.Database = None,
) -> None:
    """Queue the kept uploads to be scored again."""
    from scenegauge.pipeline.common import command_line
    from scenegauge.web import rescore as queue_again

    say(
        f"Queued {queue_again(data, board, database):,} submissions; `scenegauge serve` scores them."
    )
    say(f"Next: {command_line('admin', 'entries', '--failed', '--data', data)}")


def entries(
    data: opt.Data,
    board: Annotated[str | None, Option(metavar="NAME", help="Only this board.")] = None,
    failed: Annotated[
        bool, Option("--failed", help="Only those whose latest scoring failed.")
    ] = False,
    database: opt.Database = None,
) -> None:
    """List the entries, private ones too, with the cause of any failure."""
    from scenegauge.web.admin import entries as listed

    rows = []
    for each in listed(data, board, failed, database):
        owner = ""
        if each.owner is not None:
            owner = f"{each.owner} (id:{each.owner_id}{', blocked' if each.is_blocked else ''})"
        shown = "public" if each.public else "private"
        rows.append((each.id, each.board, each.name, owner, each.status, shown, each.error or ""))
    if rows:
        table(("entry", "board", "name", "account", "status", "shown", "cause"), rows)
    else:
        say("No scoring has failed." if failed else "There is no entry.")


def remove(
    entry: Annotated[str, Argument(help="Its id, or its address.")],
    data: opt.Data,
    reason: Annotated[str, Option(help="Shown to its owner.")] = "",
    database: opt.Database = None,
) -> None:
    """Take an entry off its board, and delete its files. It still counts toward the quota."""
    from scenegauge.web.admin import remove_entry

    say(f"Removed {remove_entry(entry, data, reason, database)!r}.")


def block(
    account: Account,
    data: opt.Data,
    remove_entries: Annotated[
        bool, Option("--remove-entries", help="Remove all its entries too.")
    ] = False,
    database: opt.Database = None,
) -> None:
    """Shut an account out: end its sessions and tokens, and refuse its sign-in."""
    from scenegauge.web.admin import block as shut_out

    count = shut_out(account, data, remove_entries, database)
    say(f"Blocked {account}.")
    if remove_entries:
        say(f"Its entries ({count:,}) are removed.")
    elif count:
        say(f"Its entries ({count:,}) stay; --remove-entries removes them.")


def unblock(account: Account, data: opt.Data, database: opt.Database = None) -> None:
    """Let a blocked account sign in again."""
    from scenegauge.web.admin import unblock as let_in

    let_in(account, data, database)
    say(f"{account} may sign in again, and needs a new token.")


def new_round(
    board: Annotated[str, Argument(help="The board's name.")],
    data: opt.Data,
    database: opt.Database = None,
) -> None:
    """Score all items of a rebuilt benchmark. Entries that were not asked them all become partial."""
    from scenegauge.web.admin import new_round as begin

    begin(board, data, database)
    say(f"From the next start of `scenegauge serve`, {board} scores all its items.")


COMMANDS: list[Callable[..., None]] = [link, rescore, entries, remove, block, unblock, new_round]
