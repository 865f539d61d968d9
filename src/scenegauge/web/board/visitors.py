"""Who is asking, and whether their request can be believed."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from starlette.datastructures import FormData

from scenegauge.web.board import accounts
from scenegauge.web.board.hosted import Board, Leaderboard
from scenegauge.web.board.tables import User
from scenegauge.web.board.uploads import limited_form
from scenegauge.web.site import refuse_other_sites

SESSION_COOKIE = "scenegauge_session"


def site_of(request: Request) -> Leaderboard:
    site: Leaderboard = request.app.state.site
    return site


def board_of(request: Request, board: str) -> Board:
    found = site_of(request).board_called(board)
    if found is None:
        raise HTTPException(404, "There is no such board.")
    return found


def visitor(request: Request) -> User | None:
    """Pages go by the session cookie. The API goes by a bearer token alone, so no other site can use it."""
    if not hasattr(request.state, "user"):
        is_api = request.url.path.startswith("/api/")
        secret = (
            request.headers.get("authorization", "").partition(" ")[2]
            if is_api
            else request.cookies.get(SESSION_COOKIE)
        )
        with site_of(request).storage.session() as session:
            request.state.user = None
            if secret:
                request.state.user = accounts.holder(
                    session, "token" if is_api else "session", secret
                )
    user: User | None = request.state.user
    return user


def signed_in(request: Request) -> User:
    user = visitor(request)
    if user is None:
        is_api = request.url.path.startswith("/api/")
        raise HTTPException(
            401, "Give a valid token from your account page." if is_api else "Please sign in first."
        )
    if request.method == "POST":
        refuse_other_sites(request, site_of(request).address)
    return user


def form_token(request: Request) -> str:
    return accounts.digest(f"form:{request.cookies.get(SESSION_COOKIE)}")


def check_form_token(request: Request, form: FormData) -> None:
    if not secrets.compare_digest(str(form.get("csrf", "")).encode(), form_token(request).encode()):
        raise HTTPException(403, "This form is out of date. Reload the page.")


async def _trusted_form(
    request: Request, _: Annotated[User, Depends(signed_in)]
) -> AsyncIterator[FormData]:
    async with limited_form(request) as form:
        check_form_token(request, form)
        yield form


async def never_store_personal(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    """So that the Back button shows nothing of an account after it has signed out."""
    response = await call_next(request)
    path = request.url.path
    is_personal = SESSION_COOKIE in request.cookies or "authorization" in request.headers
    if (is_personal and not path.startswith("/static/")) or path.startswith("/sign-in"):
        response.headers["Cache-Control"] = "private, no-store"
    return response


def set_cookie(
    request: Request, response: Response, name: str, value: str, lifetime_s: int | None
) -> None:
    is_secure = site_of(request).address.startswith("https://")
    response.set_cookie(
        name, value, max_age=lifetime_s, httponly=True, samesite="lax", secure=is_secure
    )


Here = Annotated[Leaderboard, Depends(site_of)]
ChosenBoard = Annotated[Board, Depends(board_of)]
Visitor = Annotated[User | None, Depends(visitor)]
Member = Annotated[User, Depends(signed_in)]
TrustedForm = Annotated[FormData, Depends(_trusted_form)]
