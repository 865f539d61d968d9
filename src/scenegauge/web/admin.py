"""The functions behind `scenegauge admin`. They work while the site runs, and import the `server` extra late."""

from pathlib import Path
from typing import TYPE_CHECKING

from scenegauge.core.notices import warn
from scenegauge.pipeline.common import PathLike
from scenegauge.web.extra import require_server

if TYPE_CHECKING:
    from scenegauge.web.board.administration import ListedEntry
    from scenegauge.web.board.storage import Storage


def _opened(data: PathLike, database: str | None) -> "Storage":
    require_server()
    from scenegauge.web.board.storage import Storage

    return Storage.existing(Path(data), database)


def sign_in_link(name: str, data: PathLike, database: str | None = None) -> str:
    """A link that signs `name` in once."""
    with _opened(data, database) as storage, storage.session() as session:
        from scenegauge.web.board.accounts import issue_link

        return f"{storage.address}/sign-in/link/{issue_link(session, name)}"


def rescore(data: PathLike, board: str | None = None, database: str | None = None) -> int:
    """Queue the kept uploads of one board, or of all, and return their number."""
    with _opened(data, database) as storage, storage.session() as session:
        from scenegauge.web.board.administration import board_keys
        from scenegauge.web.board.submissions import queue_again

        keys = None
        if board:
            keys = board_keys(session, board)
            if not keys:
                warn(f"{data} has no board called {board!r}")
        return queue_again(session, keys)


def entries(
    data: PathLike, board: str | None = None, failed: bool = False, database: str | None = None
) -> list["ListedEntry"]:
    """All entries, private ones too, or with `failed` those whose latest scoring failed."""
    with _opened(data, database) as storage, storage.session() as session:
        from scenegauge.web.board.administration import listed_entries

        return listed_entries(session, board, failed)


def remove_entry(entry: str, data: PathLike, reason: str = "", database: str | None = None) -> str:
    """Take an entry off its board and delete its files. `entry` is its id or address. Returns its name."""
    with _opened(data, database) as storage:
        from scenegauge.web.board import administration

        with storage.session() as session:
            removed = administration.remove_entry(session, entry, reason)
        storage.drop_uploads(removed.id)
    return removed.name


def block(
    account: str, data: PathLike, remove_entries: bool = False, database: str | None = None
) -> int:
    """Sign an account out everywhere, end its tokens and keep it out. Returns the number of its entries."""
    with _opened(data, database) as storage:
        from scenegauge.web.board import administration

        with storage.session() as session:
            user = administration.find_user(session, account)
            administration.block(session, user)
            theirs = administration.entries_of(session, user)
    if remove_entries:
        for entry in theirs:
            remove_entry(entry, data, database=database)
    return len(theirs)


def unblock(account: str, data: PathLike, database: str | None = None) -> None:
    """Let an account sign in again."""
    with _opened(data, database) as storage, storage.session() as session:
        from scenegauge.web.board.administration import find_user

        find_user(session, account).blocked = False


def new_round(board: str, data: PathLike, database: str | None = None) -> None:
    """From the next start of `serve`, score all the items of the board's benchmark."""
    with _opened(data, database) as storage, storage.session() as session:
        from scenegauge.web.board.administration import known_board_keys
        from scenegauge.web.board.contest import retire_editions

        for key in known_board_keys(session, board):
            retire_editions(session, key)
