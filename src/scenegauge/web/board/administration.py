"""What `scenegauge admin` does to a leaderboard. Each function is part of one transaction."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from scenegauge.core.errors import ScenegaugeError, unknown_name
from scenegauge.web.board import submissions
from scenegauge.web.board.tables import (
    GONE,
    IS_ENTRY,
    Credential,
    StoredBoard,
    StoredSubmission,
    User,
)

_BY_NUMBER = "id:"


@dataclass(frozen=True, slots=True)
class ListedEntry:
    id: str
    board: str
    name: str
    owner: str | None  # None: a baseline
    owner_id: int | None
    is_blocked: bool
    status: str
    public: bool
    created_s: float
    error: str | None


def board_keys(session: Session, name: str) -> list[str]:
    """Of the boards with that name, or else of those that had it."""
    boards = list(session.scalars(select(StoredBoard)))
    called = [each.key for each in boards if each.name == name]
    return called or [each.key for each in boards if name in each.former_names]


def known_board_keys(session: Session, name: str) -> list[str]:
    keys = board_keys(session, name)
    if not keys:
        raise unknown_name("board", name, session.scalars(select(StoredBoard.name)))
    return keys


def listed_entries(session: Session, board: str | None, only_failed: bool) -> list[ListedEntry]:
    """The oldest first. A baseline is listed only if it failed."""
    has_failed = StoredSubmission.status == "failed"
    chosen = (
        select(StoredSubmission, StoredBoard.name)
        .join(StoredBoard, StoredBoard.key == StoredSubmission.board)
        .where(StoredSubmission.status != "deleted")
        .where(IS_ENTRY | has_failed)
        .order_by(StoredSubmission.created_s)
    )
    if board is not None:
        chosen = chosen.where(StoredSubmission.board.in_(known_board_keys(session, board)))
    if only_failed:
        chosen = chosen.where(has_failed)
    return [
        ListedEntry(
            id=each.id,
            board=board_name,
            name=each.name,
            owner=each.owner.name if each.owner else None,
            owner_id=each.owner_id,
            is_blocked=each.owner is not None and each.owner.blocked,
            status=each.status,
            public=each.public,
            created_s=each.created_s,
            error=each.host_error or each.error,
        )
        for each, board_name in session.execute(chosen)
    ]


def remove_entry(session: Session, entry: str, reason: str) -> StoredSubmission:
    """`entry` is its id or its address."""
    submission_id = entry.strip().rstrip("/").rpartition("/")[2]
    submission = submissions.locked(session, submission_id)
    if submission is None or submission.status in GONE:
        raise ScenegaugeError(f"there is no entry {submission_id!r}; `admin entries` lists them")
    if submission.owner_id is None:
        raise ScenegaugeError(f"{submission.name} is one of the board's baselines, not an entry")
    submissions.remove(session, submission, reason)
    return submission


def find_user(session: Session, account: str) -> User:
    """`account` is a name, or `id:NUMBER`. A GitHub login and an invited name can be the same."""
    users = list(session.scalars(select(User).order_by(User.id)))
    found = [each for each in users if account == f"{_BY_NUMBER}{each.id}"]
    found = found or [each for each in users if each.name == account]
    if not found:
        raise unknown_name("account", account, (each.name for each in users))
    if len(found) > 1:
        choices = [
            f"{_BY_NUMBER}{each.id} ({'invited' if each.github_id is None else 'GitHub'})"
            for each in found
        ]
        raise ScenegaugeError(
            f"several accounts are called {account!r}; give {' or '.join(choices)}"
        )
    return found[0]


def block(session: Session, user: User) -> None:
    user.blocked = True
    session.execute(delete(Credential).where(Credential.user_id == user.id))


def entries_of(session: Session, user: User) -> list[str]:
    theirs = select(StoredSubmission.id).where(
        StoredSubmission.owner_id == user.id, StoredSubmission.status.not_in(GONE)
    )
    return list(session.scalars(theirs))
