"""The account page, with its entries and API tokens."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import delete, select

from scenegauge.web.board import accounts
from scenegauge.web.board.hosted import Leaderboard
from scenegauge.web.board.tables import Credential, StoredSubmission, User
from scenegauge.web.board.visitors import Here, Member, TrustedForm, set_cookie
from scenegauge.web.site import PageNumber, page, see_other

routes = APIRouter()
_MOST_TOKENS = 20
_PAGE_SIZE = 50
# It carries a new token to the one page that shows it, since the site keeps only its digest.
_TOKEN_COOKIE = "scenegauge_new_token"
_TOKEN_COOKIE_S = 60


def _tokens(site: Leaderboard, user: User) -> list[Credential]:
    theirs = select(Credential).where(Credential.user_id == user.id, Credential.kind == "token")
    with site.storage.session() as session:
        return list(session.scalars(theirs.order_by(Credential.created_s)))


@routes.get("/account")
def account(request: Request, site: Here, user: Member, number: PageNumber = 1) -> Response:
    theirs = select(StoredSubmission).where(
        StoredSubmission.owner_id == user.id, StoredSubmission.status != "deleted"
    )
    with site.storage.session() as session:
        newest = (
            theirs.order_by(StoredSubmission.created_s.desc())
            .offset((number - 1) * _PAGE_SIZE)
            .limit(_PAGE_SIZE + 1)
        )
        entries = list(session.scalars(newest))
    paging = {"number": number, "pages": number + (len(entries) > _PAGE_SIZE)}
    tokens = _tokens(site, user)
    secret = request.cookies.get(_TOKEN_COOKIE, "")
    is_theirs = accounts.digest(secret) in {token.digest for token in tokens}
    response = page(
        request,
        "account.html",
        entries=entries[:_PAGE_SIZE],
        tokens=tokens,
        new_token=secret if is_theirs else None,
        **paging,
    )
    if secret:
        response.delete_cookie(_TOKEN_COOKIE)
    return response


@routes.post("/account/tokens")
def new_token(request: Request, site: Here, user: Member, form: TrustedForm) -> Response:
    if len(_tokens(site, user)) >= _MOST_TOKENS:
        raise HTTPException(400, f"You have {_MOST_TOKENS} tokens. Revoke one first.")
    with site.storage.session() as session:
        secret = accounts.issue(
            session, user, "token", accounts.clean_name(str(form.get("label") or "token"))
        )
    # The redirect makes a reload harmless. A program that does not follow it finds the token in the body.
    response = PlainTextResponse(secret, 303, {"Location": "/account"})
    set_cookie(request, response, _TOKEN_COOKIE, secret, _TOKEN_COOKIE_S)
    return response


@routes.post("/account/tokens/{digest}/revoke")
def revoke_token(site: Here, user: Member, _: TrustedForm, digest: str) -> Response:
    with site.storage.session() as session:
        session.execute(
            delete(Credential).where(Credential.digest == digest, Credential.user_id == user.id)
        )
    return see_other("/account")
