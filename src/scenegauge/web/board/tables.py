"""The database. A change here needs a migration under `migrations/versions`. Times are seconds since 1970."""

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from scenegauge.core.jsonio import JsonObject


class Base(DeclarativeBase):
    type_annotation_map = {float: Double, JsonObject: JSON, list[str]: JSON}


class User(Base):
    __tablename__ = "users"
    id: Mapped[int] = mapped_column(primary_key=True)
    # None: invited by a link.
    github_id: Mapped[int | None] = mapped_column(BigInteger, unique=True)
    name: Mapped[str]
    picture_url: Mapped[str | None]
    email: Mapped[str | None]
    blocked: Mapped[bool] = mapped_column(default=False, server_default=false())


class Credential(Base):
    """A browser session, an API token or a sign-in link. Only its digest is kept."""

    __tablename__ = "credentials"
    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    label: Mapped[str]
    created_s: Mapped[float]
    expires_s: Mapped[float | None]


class StoredBoard(Base):
    """The other tables name a board by its `key`, which outlasts a change of name."""

    __tablename__ = "boards"
    key: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    former_names: Mapped[list[str]]
    # Where its benchmark last lay. None for a board of an earlier schema, until it is served.
    folder: Mapped[str | None]


class StoredEdition(Base):
    """A board served these items from some start of the site until its next edition."""

    __tablename__ = "editions"
    number: Mapped[int] = mapped_column(primary_key=True)
    board: Mapped[str] = mapped_column(ForeignKey("boards.key"))
    content: Mapped[str]  # its folder under `editions/`
    copy_id: Mapped[str]
    retired: Mapped[bool]  # of an earlier round, so that it no longer limits what is scored


class StoredSubmission(Base):
    """`status` is queued, scoring, scored or failed, and is that of the latest try: `result` outlasts a failure.

    One that is withdrawn was taken out of the queue before it had figures. One that its owner deleted, or that
    the host removed, stays as a row without figures or files, for the quota's sake.
    """

    __tablename__ = "submissions"
    __table_args__ = (
        Index("queue", "status", "created_s"),
        Index("by_owner", "owner_id", "created_s"),
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    board: Mapped[str]
    version: Mapped[str]  # of the board that gave `result`, or else that last tried
    edition: Mapped[int | None]  # the number of the one that was served when it came in
    # None: one of the host's baselines.
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    status: Mapped[str]
    public: Mapped[bool]
    counted: Mapped[bool]  # toward the quota
    created_s: Mapped[float]
    attempts: Mapped[int]
    claim: Mapped[str | None]  # the worker's, while it is scoring
    error: Mapped[str | None]
    host_error: Mapped[str | None]  # the whole cause, where `error` may not have it
    result: Mapped[JsonObject | None]
    owner: Mapped[User | None] = relationship(lazy="joined")


class Standing(Base):
    """One figure of one published submission, so that any board is read from an index."""

    __tablename__ = "standings"
    __table_args__ = (
        Index("ranking", "board", "version", "family", "metric", "tier", "cost", "created_s"),
    )
    submission_id: Mapped[str] = mapped_column(ForeignKey("submissions.id"), primary_key=True)
    family: Mapped[str] = mapped_column(primary_key=True)
    metric: Mapped[str] = mapped_column(primary_key=True)
    board: Mapped[str]
    version: Mapped[str]  # the submission's
    tier: Mapped[int]  # FULL or PARTIAL
    cost: Mapped[float]  # lower is better
    created_s: Mapped[float]


FULL = 0
PARTIAL = 1
WAITING = ("queued", "scoring")
GONE = ("deleted", "removed")
# Conditions on submissions. The host's baselines are not entries.
IS_ENTRY = StoredSubmission.owner_id.is_not(None)
IS_LIVE_ENTRY = IS_ENTRY & StoredSubmission.status.not_in(GONE)


def standing_name(metric: str, task: str) -> str:
    """`Standing.metric` for a figure over one task, or with no task over all."""
    if not task:
        return metric
    return f"{task}:{metric}"
