"""Digests of files, remembered for as long as the file system says that the files are untouched."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenegauge.core.cache import cache_folder

_CLOCK_GRAIN_NS = 2_000_000_000  # a file this fresh could change again without its times showing it
_SAVE_EVERY_S = 5.0
_TABLE = "create table if not exists files (key integer primary key, state, settled, modified, digest, stamp)"


class FileDigest(NamedTuple):
    digest: str
    stamp: str  # changes when the file is written to, and survives a copy that keeps its times


class _CachedDigest(NamedTuple):
    state: int
    is_settled: bool
    modified_ns: int
    digest: str
    stamp: str


def _number(*parts: object) -> int:
    return int.from_bytes(
        hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True
    )


class DigestCache:
    """It only saves time, so a database that is locked, damaged or on a full disk is passed over."""

    def __init__(self) -> None:
        self._unsaved: dict[int, _CachedDigest] = {}
        self._saved_at = time.monotonic()
        self._database = sqlite3.connect(":memory:")
        with suppress(sqlite3.Error, OSError):
            self._database = sqlite3.connect(cache_folder() / "digests.sqlite", timeout=0.5)
            self._database.execute("pragma synchronous = off")
            self._database.execute(_TABLE)

    def digest(self, path: Path, status: os.stat_result, read: Callable[[Path], str]) -> FileDigest:
        """`read(path)`, or what it gave when the file last had this size, inode and both times."""
        key = _number(str(path), read.__name__)
        state = _number(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
        known = self._row(key)
        if known and known.state == state and known.is_settled:
            return FileDigest(known.digest, known.stamp)
        stamp = str(status.st_mtime_ns)
        if known and known.state == state:
            stamp = known.stamp
        elif known and known.modified_ns == status.st_mtime_ns:
            stamp += f":{status.st_ctime_ns}"  # something touched the file and put its time back
        is_settled = (
            abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) > _CLOCK_GRAIN_NS
        )
        row = self._unsaved[key] = _CachedDigest(
            state, is_settled, status.st_mtime_ns, read(path), stamp
        )
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self._save()
        return FileDigest(row.digest, stamp)

    def close(self) -> None:
        self._save()
        self._database.close()

    def _row(self, key: int) -> _CachedDigest | None:
        with suppress(sqlite3.Error):
            for _, *fields in self._database.execute(
                "select * from files where key = ?", (key,)
            ).fetchall():
                return _CachedDigest(*fields)
        return None

    def _save(self) -> None:
        rows = [(key, *row) for key, row in self._unsaved.items()]
        self._unsaved = {}
        self._saved_at = time.monotonic()
        with suppress(sqlite3.Error), self._database:
            self._database.executemany(
                "insert or replace into files values (?, ?, ?, ?, ?, ?)", rows
            )
