"""What the quota and the deadline allow."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.orm import Session

from scenegauge.web.board.hosted import Board
from scenegauge.web.board.settings import BoardSettings
from scenegauge.web.board.tables import StoredSubmission, User

DAY_S = 86400
_TRIES_PER_QUOTA = 20  # failed uploads cost no quota, but they do cost disk


@dataclass(frozen=True, slots=True)
class Allowance:
    left: int
    next_s: float | None  # when another upload is allowed, if none is left


def moment(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _free_at_s(times_s: list[float], most: int) -> float:
    """When fewer than `most` of these, which ascend, lie within a day. Rounded up to the minute that pages show."""
    if len(times_s) < most:
        return 0
    return math.ceil((times_s[-most] + DAY_S) / 60) * 60


def allowance(session: Session, user: User, board: Board, settings: BoardSettings) -> Allowance:
    """Entries that were withdrawn, deleted or removed still count."""
    recent = select(StoredSubmission.created_s, StoredSubmission.counted).where(
        StoredSubmission.owner_id == user.id,
        StoredSubmission.board == board.key,
        StoredSubmission.created_s > time.time() - DAY_S,
    )
    rows = session.execute(recent.order_by(StoredSubmission.created_s)).all()
    every = [created_s for created_s, _ in rows]
    counted = [created_s for created_s, is_counted in rows if is_counted]
    most_tries = _TRIES_PER_QUOTA * settings.daily_quota
    left = min(settings.daily_quota - len(counted), most_tries - len(every))
    if left > 0:
        return Allowance(left, None)
    next_s = max(_free_at_s(counted, settings.daily_quota), _free_at_s(every, most_tries))
    return Allowance(0, next_s)


def fits_its_day(session: Session, submission: StoredSubmission, settings: BoardSettings) -> bool:
    """Whether an upload that failed, and so was free, would have been within the quota had it counted."""
    others = select(StoredSubmission.created_s).where(
        StoredSubmission.owner_id == submission.owner_id,
        StoredSubmission.board == submission.board,
        StoredSubmission.counted,
        StoredSubmission.created_s.between(
            submission.created_s - DAY_S, submission.created_s + DAY_S
        ),
    )
    times_s = sorted([submission.created_s, *session.scalars(others)])
    spans = zip(times_s, times_s[settings.daily_quota :], strict=False)
    return not any(
        first <= submission.created_s <= last and last - first < DAY_S for first, last in spans
    )


def when_next(next_s: float, settings: BoardSettings) -> str:
    if settings.deadline_s is not None and next_s > settings.deadline_s:
        return "No other upload is allowed before the deadline."
    return f"Your next upload is allowed from {moment(next_s)}."


def check_deadline(settings: BoardSettings) -> None:
    if settings.is_closed():
        raise HTTPException(403, f"The deadline, {settings.deadline}, has passed.")


def check_publishing(settings: BoardSettings) -> None:
    if not settings.may_publish():
        raise HTTPException(
            403,
            f"The deadline, {settings.deadline}, has passed, and nothing is published after it.",
        )


def check_open(session: Session, user: User, board: Board, settings: BoardSettings) -> None:
    check_deadline(settings)
    next_s = allowance(session, user, board, settings).next_s
    if next_s is not None:
        used = f"You have used this board's {settings.daily_quota} submissions for 24 hours."
        headers = {"Retry-After": str(math.ceil(next_s - time.time()))}
        raise HTTPException(429, f"{used} {when_next(next_s, settings)}", headers)
