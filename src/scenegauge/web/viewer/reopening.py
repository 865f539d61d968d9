"""Keeping the viewer's pages true to folders that are built or run again while it is open."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from scenegauge.benchmark.folder import ANSWERS, ITEMS, MANIFEST
from scenegauge.benchmark.runs import PREDICTIONS
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.files import file_version
from scenegauge.pipeline.execution.made_from import record_path
from scenegauge.web.site import page
from scenegauge.web.viewer.flagging import CorrectionsFile

_WATCHED = (MANIFEST, ITEMS, ANSWERS, PREDICTIONS, "scene_metadata.json", "frame_metadata.json")
_RETRY_S = 2


@dataclass(frozen=True, slots=True)
class OpenedView:
    routers: Sequence[APIRouter]
    file: CorrectionsFile
    links: Sequence[tuple[str, str]]


def _state_of(folders: Sequence[Path]) -> list[int | None]:
    state: list[int | None] = []
    for folder in folders:
        for path in (record_path(folder), *(folder / name for name in _WATCHED)):
            try:
                state.append(file_version(path))
            except OSError:
                state.append(None)
    return state


class Reopening:
    """Opens a view, and again before any request that finds its folders changed."""

    def __init__(
        self, folders: Sequence[Path], open_view: Callable[[ExitStack], OpenedView]
    ) -> None:
        self._folders = folders
        self._open_view = open_view
        self._lock = Lock()
        self._stacks: list[ExitStack] = []
        self._state = _state_of(folders)
        self.view = self._opened()

    def _opened(self) -> OpenedView:
        with ExitStack() as stack:
            view = self._open_view(stack)
            self._stacks.append(stack.pop_all())
        # The one before stays, for requests that are still under way.
        while len(self._stacks) > 2:
            self._stacks.pop(0).close()
        return view

    def close(self) -> None:
        while self._stacks:
            self._stacks.pop().close()

    def attach(self, app: FastAPI) -> None:
        fixed = list(app.router.routes)

        def route() -> None:
            pages = APIRouter()
            for router in self.view.routers:
                pages.include_router(router)
            app.router.routes = [*fixed, *pages.routes]

        def catch_up() -> None:
            with self._lock:
                state = _state_of(self._folders)
                if state != self._state:
                    self.view = self._opened()
                    self._state = state
                    route()

        @app.middleware("http")
        async def reopen(
            request: Request, call_next: Callable[[Request], Awaitable[Response]]
        ) -> Response:
            try:
                if not request.url.path.startswith("/static/"):
                    await run_in_threadpool(catch_up)
            except (ScenegaugeError, OSError) as error:
                waiting = page(request, "waiting.html", 503, cause=str(error), retry_s=_RETRY_S)
                waiting.headers["Retry-After"] = str(_RETRY_S)
                return waiting
            return await call_next(request)

        route()
