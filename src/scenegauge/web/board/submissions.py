"""The life of a submission: accepted, scored, published, deleted. Each function is part of one transaction."""

import secrets
import time
from collections.abc import Iterator, Sequence

from fastapi import HTTPException
from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from scenegauge.benchmark.pages import figure
from scenegauge.core.jsonio import JsonObject
from scenegauge.web.board.accounts import BLOCKED
from scenegauge.web.board.allowance import check_deadline, check_open, check_publishing
from scenegauge.web.board.hosted import Board
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.board.tables import (
    FULL,
    GONE,
    PARTIAL,
    WAITING,
    Standing,
    StoredSubmission,
    User,
    standing_name,
)


def new_submission(board: Board, owner: User | None, name: str, public: bool) -> StoredSubmission:
    return StoredSubmission(
        id=secrets.token_hex(12),
        board=board.key,
        version=board.version,
        edition=board.contest.served[-1].number,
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
    if session.scalar(select(User.blocked).where(User.id == user.id)):
        raise HTTPException(403, BLOCKED)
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


def _costs(result: JsonObject, family: str) -> Iterator[tuple[str, float]]:
    """Each figure as a page shows it, so that those which look equal share a rank."""
    figures = result["families"][family]
    for task, metrics in {**figures.get("groups", {}), "": figures["metrics"]}.items():
        for metric, sign in result["signs"].items():
            if metric in metrics:
                value = float(metrics[metric]["value"])
                if "decimals" in result:  # a result of release 0.1.0 has none, and no rank
                    value = float(figure(value, result["decimals"][metric]))
                yield standing_name(metric, task), sign * value


def post_standings(session: Session, submission: StoredSubmission) -> None:
    """Make the boards show what the submission's state says."""
    session.execute(delete(Standing).where(Standing.submission_id == submission.id))
    if not submission.public or submission.owner_id is None or submission.result is None:
        return
    for family, entry in submission.result["families"].items():
        for metric, cost in _costs(submission.result, family):
            standing = Standing(
                submission_id=submission.id,
                board=submission.board,
                version=submission.version,
                family=family,
                metric=metric,
                tier=PARTIAL if entry["partial"] else FULL,
                cost=cost,
                created_s=submission.created_s,
            )
            session.add(standing)


def requeue(submission: StoredSubmission, settings: BoardSettings) -> None:
    """Undo a withdrawal from the queue. It has counted toward the quota already."""
    if submission.status == "withdrawn":
        check_deadline(settings)
        submission.status = "queued"


def publish(session: Session, submission: StoredSubmission, settings: BoardSettings) -> None:
    if not submission.public:
        check_publishing(settings)
    requeue(submission, settings)
    submission.public = True
    post_standings(session, submission)


def withdraw(session: Session, submission: StoredSubmission) -> None:
    """From the board, and from the queue if it has no figures yet."""
    if submission.status in WAITING and submission.result is None:
        submission.status = "withdrawn"
        submission.claim = None
    submission.public = False
    post_standings(session, submission)


def record_result(
    session: Session, submission: StoredSubmission, result: JsonObject, version: str
) -> None:
    if submission.result is None:
        submission.counted = True  # even if an earlier try failed, and was free
    submission.status = "scored"
    submission.claim = submission.error = submission.host_error = None
    submission.result = result
    submission.version = version
    post_standings(session, submission)


def record_failure(
    submission: StoredSubmission, error: str, version: str, for_host: str = ""
) -> None:
    """Figures from before stay, under the version that gave them."""
    if submission.result is None:
        is_first_try = submission.error is None
        if is_first_try:
            submission.counted = False
        submission.version = version
    submission.status = "failed"
    submission.claim = None
    submission.error = error
    submission.host_error = for_host or None


def erase(session: Session, submission: StoredSubmission) -> None:
    submission.status = "deleted"
    submission.name = ""
    submission.public = False
    submission.result = submission.error = submission.host_error = submission.claim = None
    post_standings(session, submission)


def remove(session: Session, submission: StoredSubmission, reason: str) -> None:
    """By the host. Its owner can still see its name, and why."""
    name = submission.name
    erase(session, submission)
    submission.status = "removed"
    submission.name = name
    submission.error = f"The host has removed this entry. {reason}".strip()


def queue_again(
    session: Session, boards: Sequence[str] | None = None, unless_version: str | None = None
) -> int:
    """Of the boards with these keys, or of all. Earlier scores stay on show until the new ones are in."""
    chosen: list[ColumnElement[bool]] = [StoredSubmission.status.not_in((*GONE, "withdrawn"))]
    if boards is not None:
        chosen.append(StoredSubmission.board.in_(boards))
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
