"""What the viewer and the leaderboard share: pages, errors, protective headers and the server."""

import socket
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode, urlsplit

import uvicorn
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from scenegauge.benchmark.pages import environment
from scenegauge.core.errors import ScenegaugeError

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: https://avatars.githubusercontent.com; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
Context = Callable[[Request], Mapping[str, Any]]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10_000_000)]


def link(path: str, **query: object) -> str:
    """An address with the query values that are set."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    if not given:
        return path
    return f"{path}?{urlencode(given)}"


def see_other(address: str) -> Response:
    return RedirectResponse(address, status_code=303)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    shared = request.app.state.context(request)
    html = (
        environment("scenegauge.web")
        .get_template(template)
        .render({"link": link, **shared, **values})
    )
    return HTMLResponse(html, status)


def refuse_other_sites(request: Request, *own_addresses: str) -> None:
    """Browsers say where a request comes from; one from another site must change nothing here."""
    origin = request.headers.get("origin")
    hosts = {request.headers.get("host"), *(urlsplit(each).netloc for each in own_addresses)}
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or (origin is not None and origin.partition("://")[2] not in hosts):
        raise HTTPException(403, "This request came from another site.")


def new_site(context: Context) -> FastAPI:
    """`context` gives every page its `site_name`, `links` and anything else that it shares."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    app.state.context = context
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    def refusal(request: Request, error: Exception) -> Response:
        status = 400
        message = str(error)
        headers = None
        if isinstance(error, HTTPException):
            status = error.status_code
            message = error.detail
            headers = error.headers
        elif isinstance(error, RequestValidationError):
            message = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        wants_json = "application/json" in request.headers.get("accept", "")
        if wants_json or request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status, headers)
        return page(request, "refusal.html", status, message=message, code=status)

    for kind in (HTTPException, RequestValidationError, ScenegaugeError):
        app.add_exception_handler(kind, refusal)

    @app.middleware("http")
    async def protect(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        is_sound = "\0" not in request.scope["path"] and b"%00" not in request.scope["query_string"]
        if is_sound:
            response = await call_next(request)
        else:
            response = JSONResponse({"error": "The address holds a null."}, 400)
        response.headers.update(_HEADERS)
        return response

    return app


@contextmanager
def listen(host: str, *ports: int) -> Iterator[socket.socket]:
    """A socket on the first of `ports` that is free."""
    for port in ports:
        with suppress(OSError):
            server = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
            )
            break
    else:
        raise ScenegaugeError(
            f"cannot listen on {host}:{ports[0]}; is it in use? Choose another with --port"
        )
    with server:
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield server


def run_site(app: FastAPI, server: socket.socket) -> None:
    # No access log: sign-in links and codes travel in addresses.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([server])
