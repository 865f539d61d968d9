"""Uploading a submission, and what its owner can do with it."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from scenegauge.benchmark.exhibits import Metric
from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board import submissions
from scenegauge.web.board.accounts import clean_name
from scenegauge.web.board.allowance import check_open
from scenegauge.web.board.hosted import ALL, Board, Leaderboard
from scenegauge.web.board.notes import entry_notes
from scenegauge.web.board.tables import GONE, StoredSubmission, User
from scenegauge.web.board.uploads import limited_form, take_upload
from scenegauge.web.board.visitors import (
    ChosenBoard,
    Here,
    Member,
    TrustedForm,
    Visitor,
    check_form_token,
)
from scenegauge.web.site import page, see_other

routes = APIRouter()
# Also for another's private one, so that its existence stays private.
_NOT_FOUND = "There is no such submission."


def _visible(site: Leaderboard, user: User | None, submission_id: str) -> StoredSubmission:
    with site.storage.session() as session:
        submission = session.get(StoredSubmission, submission_id)
    if submission is None or submission.status == "deleted":
        raise HTTPException(404, _NOT_FOUND)
    if not (submission.public and submission.result) and (
        user is None or user.id != submission.owner_id
    ):
        raise HTTPException(404, _NOT_FOUND)
    return submission


def _is_earlier(site: Leaderboard, submission: StoredSubmission) -> bool:
    board = site.by_key.get(submission.board)
    if board is None or submission.result is None:
        return False
    return submission.version != board.version


def _shown_metrics(board: Board | None, submission: StoredSubmission) -> list[Metric]:
    """Those that it was scored by, which under an earlier scorer need not be the board's."""
    if submission.result is None:
        return []
    known = {metric.name: metric for metric in (board.metrics if board else ())}
    return [known.get(name, Metric(name, "")) for name in submission.result["signs"]]


def _as_json(site: Leaderboard, submission: StoredSubmission) -> JsonObject:
    result = submission.result or {"families": {}, "groups": {}}
    plain = {
        key: getattr(submission, key)
        for key in ("id", "board", "name", "status", "public", "error", "created_s")
    }
    if board := site.by_key.get(submission.board):
        plain["board"] = board.name
    plain["earlier_scorer"] = _is_earlier(site, submission)
    overall = result["families"].get(ALL, {"metrics": {}, "statuses": {}, "partial": None})
    statuses = Counter(overall["statuses"])
    plain["notes"] = entry_notes(
        scored=statuses.total(),
        missing=statuses["missing"],
        not_asked=result.get("not_asked", 0),
        surplus=result.get("surplus", 0),
        failed=statuses["failed"],
    )
    return {**plain, **overall, "families": result["families"], "groups": result["groups"]}


def _check_open(site: Leaderboard, user: User, board: Board) -> None:
    with site.storage.session() as session:
        check_open(session, user, board, site.settings)


@routes.post("/boards/{board}/submissions")
@routes.post("/api/boards/{board}/submissions")
async def upload(request: Request, site: Here, board: ChosenBoard, user: Member) -> Response:
    is_api = request.url.path.startswith("/api/")
    await run_in_threadpool(_check_open, site, user, board)
    async with limited_form(request, site.settings.max_upload_bytes) as form:
        if not is_api:
            check_form_token(request, form)
        submission, notes = await run_in_threadpool(take_upload, site, board, user, form)
    if is_api or "application/json" in request.headers.get("accept", ""):
        return JSONResponse(_as_json(site, submission) | {"notes": notes}, 201)
    return see_other(f"/submissions/{submission.id}")


@routes.get("/submissions/{submission_id}")
def submission_page(request: Request, site: Here, user: Visitor, submission_id: str) -> Response:
    submission = _visible(site, user, submission_id)
    is_owner = user is not None and user.id == submission.owner_id
    board = site.by_key.get(submission.board)
    return page(
        request,
        "submission.html",
        entry=_as_json(site, submission),
        owner=submission.owner,
        board=board,
        metrics=_shown_metrics(board, submission),
        is_owner=is_owner,
    )


@routes.get("/api/submissions/{submission_id}")
def submission_json(site: Here, user: Visitor, submission_id: str) -> JsonObject:
    return _as_json(site, _visible(site, user, submission_id))


@routes.get("/api/me")
def me(user: Member) -> JsonObject:
    return {"name": user.name}


@routes.post("/submissions/{submission_id}/{action}")
def change(
    site: Here,
    user: Member,
    form: TrustedForm,
    submission_id: str,
    action: Literal["publish", "withdraw", "requeue", "rename", "delete"],
) -> Response:
    with site.storage.session() as session:
        submission = submissions.locked(session, submission_id)
        if submission is None or submission.owner_id != user.id or submission.status == "deleted":
            raise HTTPException(404, _NOT_FOUND)
        if action == "delete":
            submissions.erase(session, submission)
        elif submission.status in GONE:
            raise HTTPException(403, "The host has removed this entry.")
        elif action == "rename":
            submission.name = clean_name(str(form.get("name", "")))
        elif action == "publish":
            submissions.publish(session, submission, site.settings)
        elif action == "requeue":
            submissions.requeue(submission, site.settings)
        else:
            submissions.withdraw(session, submission)
    if action == "delete":
        site.storage.drop_uploads(submission.id)
    return see_other("/account" if action == "delete" else f"/submissions/{submission.id}")
