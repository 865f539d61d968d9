"""Signing in with GitHub or by a link, and signing out."""

import os
import secrets

import httpx
from authlib.common.urls import add_params_to_uri
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from fastapi import APIRouter, HTTPException, Request, Response

from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board import accounts
from scenegauge.web.board.hosted import Leaderboard
from scenegauge.web.board.settings import SECRET_VARIABLE
from scenegauge.web.board.tables import User
from scenegauge.web.board.visitors import (
    SESSION_COOKIE,
    Here,
    TrustedForm,
    set_cookie,
    site_of,
)
from scenegauge.web.site import page, refuse_other_sites, see_other

routes = APIRouter()
_ATTEMPT_COOKIE = "scenegauge_sign_in"
_ATTEMPT_S = 600


def _welcome(request: Request, user: User) -> Response:
    if user.blocked:
        raise HTTPException(403, accounts.BLOCKED)
    response = see_other("/")
    with site_of(request).storage.session() as session:
        secret = accounts.issue(session, user, "session")
    set_cookie(request, response, SESSION_COOKIE, secret, accounts.LIFETIMES_S["session"])
    response.delete_cookie(_ATTEMPT_COOKIE)
    return response


def _state_and_verifier(attempt: str) -> tuple[str, str]:
    """Both follow from a secret in the browser's cookie, which ties them to that browser."""
    return accounts.digest(f"state:{attempt}"), accounts.digest(f"verifier:{attempt}")


@routes.get("/sign-in")
def sign_in(request: Request, site: Here) -> Response:
    settings = site.settings
    if not settings.github_client_id:
        return page(request, "sign_in.html", invited=None)
    attempt = secrets.token_urlsafe(32)
    state, verifier = _state_and_verifier(attempt)
    home = f"{settings.github_url.rstrip('/')}/login/oauth/authorize"
    callback = f"{site.address}/sign-in/github"
    address = prepare_grant_uri(home, settings.github_client_id, "code", callback, state=state)
    challenge = {
        "code_challenge": create_s256_code_challenge(verifier),
        "code_challenge_method": "S256",
    }
    response = see_other(add_params_to_uri(address, challenge))
    set_cookie(request, response, _ATTEMPT_COOKIE, attempt, _ATTEMPT_S)
    return response


def _github_profile(site: Leaderboard, code: str, verifier: str) -> JsonObject:
    """The access token is used once, here, and is not kept."""
    settings = site.settings
    fields = {
        "client_id": settings.github_client_id,
        "client_secret": os.environ[SECRET_VARIABLE],
        "code": code,
    }
    fields |= {"redirect_uri": f"{site.address}/sign-in/github", "code_verifier": verifier}
    try:
        with httpx.Client(headers={"Accept": "application/json"}, timeout=20) as github:
            grant = github.post(
                f"{settings.github_url.rstrip('/')}/login/oauth/access_token", data=fields
            ).json()
            if "error" in grant:  # such failures come with status 200
                raise HTTPException(
                    400, f"GitHub refused the sign-in ({grant['error']}). Please try again."
                )
            bearer = {"Authorization": f"Bearer {grant['access_token']}"}
            profile = (
                github.get(f"{settings.github_api_url.rstrip('/')}/user", headers=bearer)
                .raise_for_status()
                .json()
            )
        return {**profile, "id": int(profile["id"])}
    except (httpx.HTTPError, ValueError, KeyError, TypeError):
        raise HTTPException(502, "GitHub gave no usable answer. Please try again.") from None


@routes.get("/sign-in/github")
def github_callback(request: Request, site: Here, code: str = "", state: str = "") -> Response:
    attempt = request.cookies.get(_ATTEMPT_COOKIE)
    expected, verifier = _state_and_verifier(attempt or "")
    if not (
        attempt
        and site.settings.github_client_id
        and secrets.compare_digest(state.encode(), expected.encode())
    ):
        raise HTTPException(
            400, "This sign-in was not begun in this browser, or took too long. Please try again."
        )
    if not code:
        raise HTTPException(400, "The sign-in was declined.")
    profile = _github_profile(site, code, verifier)
    with site.storage.session() as session:
        user = accounts.github_user(session, profile)
    return _welcome(request, user)


@routes.api_route("/sign-in/link/{secret}", methods=["GET", "POST"])
def by_link(request: Request, site: Here, secret: str) -> Response:
    """Opening the link only asks, since mail and chat programs open links to preview them."""
    is_confirmed = request.method == "POST"
    if is_confirmed:
        refuse_other_sites(request, site.address)
    with site.storage.session() as session:
        user = (accounts.spend if is_confirmed else accounts.holder)(session, "link", secret)
    if user is None:
        raise HTTPException(
            404, "This link has been used, or is out of date. Ask the host for another."
        )
    if is_confirmed:
        return _welcome(request, user)
    return page(request, "sign_in.html", invited=user)


@routes.post("/sign-out")
def sign_out(request: Request, site: Here, _: TrustedForm) -> Response:
    with site.storage.session() as session:
        accounts.spend(session, "session", request.cookies[SESSION_COOKIE])
    response = see_other("/")
    response.delete_cookie(SESSION_COOKIE)
    return response
