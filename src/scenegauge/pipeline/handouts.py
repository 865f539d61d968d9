"""The host's file: the secret behind opaque ids, and the items of every participant copy that was handed out.

It lies outside any benchmark, so that the ids survive a rebuild, and a copy's answers are still known after one.
"""

import os
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenegauge.core.errors import InputError
from scenegauge.pipeline.item_digests import ItemDigests

FILE_VARIABLE = "SCENEGAUGE_SECRET_FILE"
_TABLES = """
create table if not exists secret (one integer primary key, value blob not null);
create table if not exists copies (number integer primary key, copy_id text, benchmark_id text, content text unique);
create table if not exists items (
    opaque_id text, copy integer, item_id text, text_digest integer, media_digest integer,
    primary key (copy, opaque_id)
) without rowid;
"""


@dataclass(frozen=True, slots=True)
class Handout:
    """One participant copy. The three sequences run along its items."""

    copy_id: str
    benchmark_id: str
    opaque_ids: Sequence[str]
    item_ids: Sequence[str]
    digests: ItemDigests  # of the items behind them


def secret_file() -> Path:
    home = os.environ.get("XDG_DATA_HOME") or Path("~/.local/share").expanduser()
    return Path(os.environ.get(FILE_VARIABLE) or Path(home, "scenegauge", "participants.sqlite"))


@contextmanager
def _opened(path: Path, to_write: bool) -> Iterator[sqlite3.Connection]:
    try:
        if to_write:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=120)) as database:
            database.executescript(_TABLES)
            with database:
                yield database
    except (sqlite3.Error, OSError) as error:
        cause = f"the secret of participant copies cannot be kept here ({error}); name a file in {FILE_VARIABLE}"
        raise InputError(path, cause) from error


def secret() -> bytes:
    """Made when it is first needed."""
    with _opened(secret_file(), to_write=True) as database:
        database.execute("insert or ignore into secret values (1, ?)", (secrets.token_bytes(32),))
        return bytes(database.execute("select value from secret").fetchone()[0])


def remember(handout: Handout, content: str) -> None:
    """A copy whose `content` is known already becomes the latest."""
    digests = handout.digests.text.tolist(), handout.digests.media.tolist()
    with _opened(secret_file(), to_write=True) as database:
        database.execute(
            "delete from items where copy in (select number from copies where content = ?)",
            (content,),
        )
        database.execute("delete from copies where content = ?", (content,))
        named = handout.copy_id, handout.benchmark_id, content
        number = database.execute("insert into copies values (null, ?, ?, ?)", named).lastrowid
        rows = zip(handout.opaque_ids, handout.item_ids, *digests, strict=True)
        database.executemany(f"insert into items values (?, {number}, ?, ?, ?)", rows)


def handouts_with(opaque_id: str) -> list[Handout]:
    """The copies that hold this id, the latest last."""
    if not secret_file().is_file():
        return []
    holding = "select number, copy_id, benchmark_id from copies where exists (select 1 from items"
    holding += " where copy = number and opaque_id = ?) order by number"
    listing = "select opaque_id, item_id, text_digest, media_digest from items where copy = ?"
    found = []
    with _opened(secret_file(), to_write=False) as database:
        for number, copy_id, benchmark_id in database.execute(holding, (opaque_id,)).fetchall():
            opaque_ids, item_ids, text, media = zip(
                *database.execute(listing, (number,)), strict=True
            )
            digests = ItemDigests(np.array(text, np.int64), np.array(media, np.int64))
            found.append(Handout(copy_id, benchmark_id, opaque_ids, item_ids, digests))
    return found


def _merge(source: Path, target: Path) -> None:
    """Add the copies that `target` lacks, and the secret if it has none."""
    lacking = "select * from other.copies where content not in (select content from copies) order by number"
    items = "insert into items select opaque_id, ?, item_id, text_digest, media_digest from other.items where copy = ?"
    with _opened(target, to_write=True) as database:
        database.execute("attach ? as other", (str(source),))
        database.execute("insert or ignore into secret select * from other.secret")
        for old_number, *named in database.execute(lacking).fetchall():
            number = database.execute("insert into copies values (null, ?, ?, ?)", named).lastrowid
            database.execute(items, (number, old_number))


@contextmanager
def backed_up_in(spare: Path) -> Iterator[None]:
    """For a leaderboard, whose data folder may outlive its machine: take from `spare` first, and add to it after."""
    is_other_file = spare.resolve() != secret_file().resolve()
    if is_other_file and spare.is_file():
        _merge(spare, secret_file())
    yield
    if is_other_file and secret_file().is_file():
        _merge(secret_file(), spare)
