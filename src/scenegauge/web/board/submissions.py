"""The life of a submission: accepted, scored, published, deleted. Each function is part of one transaction."""

import secrets
import time

from fastapi import HTTPException
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board.hosted import Board
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.board.tables import FULL, PARTIAL, Standing, StoredSubmission, User

DAY_S = 86400
_TRIES_PER_QUOTA = 20  # failed uploads cost no quota, but they do cost disk


def _made_today(session: Session, user: User, board: Board) -> tuple[int, int]:
    """Submissions that count toward the quota, and all of them."""
    recent = (
        StoredSubmission.owner_id == user.id,
        StoredSubmission.board == board.name,
        StoredSubmission.created_s > time.time() - DAY_S,
    )
    counted, every = session.execute(
        select(func.count().filter(StoredSubmission.counted), func.count()).where(*recent)
    ).one()
    return counted, every


def left_today(session: Session, user: User, board: Board, settings: BoardSettings) -> int:
    counted, every = _made_today(session, user, board)
    return max(
        0, min(settings.daily_quota - counted, _TRIES_PER_QUOTA * settings.daily_quota - every)
    )


def check_open(session: Session, user: User, board: Board, settings: BoardSettings) -> None:
    if settings.deadline_s is not None and time.time() > settings.deadline_s:
        raise HTTPException(403, f"The deadline, {settings.deadline}, has passed.")
    if not left_today(session, user, board, settings):
        raise HTTPException(
            429, f"You have used this board's {settings.daily_quota} submissions for 24 hours."
        )


def new_submission(board: Board, owner: User | None, name: str, public: bool) -> StoredSubmission:
    return StoredSubmission(
        id=secrets.token_hex(12),
        board=board.name,
        version=board.version,
        owner_id=owner.id if owner else None,
        name=name,
        status="queued",
        public=public,
        counted=True,
        created_s=time.time(),
        attempts=0,
    )


def accept(
    session: Session,
    submission: StoredSubmission,
    user: User,
    board: Board,
    settings: BoardSettings,
) -> None:
    # Writing to the user's row makes their uploads take turns, so that none slips past the quota beside another.
    session.execute(update(User).where(User.id == user.id).values(id=User.id))
    check_open(session, user, board, settings)
    session.add(submission)


def locked(session: Session, submission_id: str) -> StoredSubmission | None:
    """The submission as it is now, held against other writers until the transaction ends."""
    session.execute(
        update(StoredSubmission)
        .where(StoredSubmission.id == submission_id)
        .values(attempts=StoredSubmission.attempts)
    )
    return session.get(StoredSubmission, submission_id, populate_existing=True)


def post_standings(session: Session, submission: StoredSubmission) -> None:
    """Make the boards show what the submission's state says."""
    session.execute(delete(Standing).where(Standing.submission_id == submission.id))
    if not submission.public or submission.owner_id is None or submission.result is None:
        return
    for family, entry in submission.result["families"].items():
        for metric, sign in submission.result["signs"].items():
            if metric in entry["metrics"]:
                place = {
                    "submission_id": submission.id,
                    "board": submission.board,
                    "version": submission.version,
                    "family": family,
                    "metric": metric,
                }
                cost = sign * entry["metrics"][metric]["value"]
                tier = PARTIAL if entry["partial"] else FULL
                session.add(Standing(**place, tier=tier, cost=cost, created_s=submission.created_s))


def record_result(
    session: Session, submission: StoredSubmission, result: JsonObject, version: str
) -> None:
    submission.status = "scored"
    submission.claim = submission.error = None
    submission.result = result
    submission.version = version
    post_standings(session, submission)


def record_failure(submission: StoredSubmission, error: str, version: str) -> None:
    """Figures from before stay, under the version that gave them."""
    if submission.result is None:
        is_first_try = submission.error is None
        if is_first_try:
            submission.counted = False
        submission.version = version
    submission.status = "failed"
    submission.claim = None
    submission.error = error


def erase(session: Session, submission: StoredSubmission) -> None:
    submission.status = "deleted"
    submission.name = ""
    submission.public = False
    submission.result = submission.error = submission.claim = None
    post_standings(session, submission)


def queue_again(
    session: Session, board: str | None = None, unless_version: str | None = None
) -> int:
    """Earlier scores stay on show until the new ones are in."""
    chosen = [StoredSubmission.status != "deleted"]
    if board:
        chosen.append(StoredSubmission.board == board)
    if unless_version:
        chosen.append(StoredSubmission.version != unless_version)
    again = (
        update(StoredSubmission)
        .where(*chosen)
        .values(status="queued", attempts=0, claim=None)
        .returning(StoredSubmission.id)
    )
    return len(session.scalars(again).all())


def retry_failures(session: Session, board: str) -> None:
    """Queue the failures that are the site's own: baselines, and uploads that were scored before."""
    failed = select(StoredSubmission).where(
        StoredSubmission.board == board, StoredSubmission.status == "failed"
    )
    for submission in session.scalars(failed):
        if submission.result is not None or submission.owner_id is None:
            submission.status = "queued"
            submission.attempts = 0
