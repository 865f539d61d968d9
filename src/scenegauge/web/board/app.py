"""Putting a leaderboard together."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from fastapi import FastAPI, Request
from filelock import FileLock, Timeout

from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.limits import spoken_size
from scenegauge.pipeline.handouts import backed_up_in
from scenegauge.web.board import entries, sign_in, standings
from scenegauge.web.board.hosted import Board, Leaderboard
from scenegauge.web.board.scoring_queue import working
from scenegauge.web.board.settings import SECRET_VARIABLE, BoardSettings
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.visitors import form_token, site_of, visitor
from scenegauge.web.site import new_site


def _moment(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _context(request: Request) -> JsonObject:
    site = site_of(request)
    deadline_s = site.settings.deadline_s
    return {
        "site": site,
        "site_name": site.settings.title,
        "links": [(name, f"/boards/{name}") for name in list(site.boards)[:6]],
        "user": visitor(request),
        "csrf": form_token(request),
        "is_closed": deadline_s is not None and time.time() > deadline_s,
        "moment": _moment,
        "size": spoken_size,
    }


@contextmanager
def leaderboard(
    folders: Sequence[Path], data: Path, settings: BoardSettings, database: str | None, address: str
) -> Iterator[FastAPI]:
    """The application, with its scoring at work. `address` serves where the settings name no public one."""
    if settings.github_client_id and not os.environ.get(SECRET_VARIABLE):
        raise ScenegaugeError(
            f"github_client_id is set, so {SECRET_VARIABLE} must hold the application's secret"
        )
    with Storage(data, database) as storage:
        try:
            lock = FileLock(storage.folder / "serve.lock").acquire(timeout=0)
        except Timeout:
            raise InputError(data, "another `scenegauge serve` is using this folder") from None
        with lock:
            boards: dict[str, Board] = {}
            with backed_up_in(storage.folder / "participants.sqlite"):
                for folder in folders:
                    board = Board(folder, storage)
                    if boards.setdefault(board.name, board) is not board:
                        raise InputError(
                            folder,
                            f"a board is named after its folder, and {board.name!r} is taken",
                        )
            site = Leaderboard(
                boards, storage, settings, (settings.public_url or address).rstrip("/")
            )
            storage.record_address(site.address)
            app = new_site(_context)
            app.state.site = site
            for part in (standings, entries, sign_in):
                app.include_router(part.routes)
            with working(site):
                yield app
