"""Putting a leaderboard together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from filelock import FileLock, Timeout

from scenegauge.core.errors import InputError, ScenegaugeError
from scenegauge.core.jsonio import JsonObject
from scenegauge.core.limits import spoken_size
from scenegauge.core.notices import warn
from scenegauge.pipeline.handouts import backed_up_in
from scenegauge.web.board import account_page, entries, sign_in, standings
from scenegauge.web.board.allowance import moment
from scenegauge.web.board.hosted import Leaderboard
from scenegauge.web.board.memory_limit import can_limit_memory
from scenegauge.web.board.naming import NamedFolder
from scenegauge.web.board.opening import open_boards
from scenegauge.web.board.scoring_queue import working
from scenegauge.web.board.settings import SECRET_VARIABLE, BoardSettings
from scenegauge.web.board.storage import Storage
from scenegauge.web.board.visitors import form_token, never_store_personal, site_of, visitor
from scenegauge.web.site import new_site

_NO_MEMORY_LIMIT = (
    "this system cannot limit the memory of a process, so scoring_memory_mb does not hold here, and a "
    "hostile upload may use up the machine's. The limits on an upload's size and on scoring time do hold"
)


def _context(request: Request) -> JsonObject:
    site = site_of(request)
    return {
        "site": site,
        "site_name": site.settings.title,
        "links": [(each.title, f"/boards/{each.name}") for each in site.boards.values()][:6],
        "user": visitor(request),
        "csrf": form_token(request),
        "is_closed": site.settings.is_closed(),
        "moment": moment,
        "size": spoken_size,
    }


@contextmanager
def leaderboard(
    folders: Sequence[NamedFolder],
    data: Path,
    settings: BoardSettings,
    database: str | None,
    address: str,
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
            with backed_up_in(storage.folder / "participants.sqlite"):
                boards = open_boards(folders, storage)
            if not can_limit_memory():
                warn(_NO_MEMORY_LIMIT)
            site = Leaderboard(
                boards, storage, settings, (settings.public_url or address).rstrip("/")
            )
            storage.record_address(site.address)
            app = new_site(_context)
            app.state.site = site
            app.middleware("http")(never_store_personal)
            for part in (standings, entries, sign_in, account_page):
                app.include_router(part.routes)
            with working(site):
                yield app
