"""The database. A change here needs a migration under `migrations/versions`. Times are seconds since 1970."""

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from scenegauge.core.jsonio import JsonObject


class Base(DeclarativeBase):
    type_annotation_map = {float: Double, JsonObject: JSON}


class User(Base):
    __tablename__ = "users"
    id: Mapped[int] = mapped_column(primary_key=True)
    # None: invited by a link.
    github_id: Mapped[int | None] = mapped_column(BigInteger, unique=True)
    name: Mapped[str]
    picture_url: Mapped[str | None]
    email: Mapped[str | None]


class Credential(Base):
    """A browser session, an API token or a sign-in link. Only its digest is kept."""

    __tablename__ = "credentials"
    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    label: Mapped[str]
    created_s: Mapped[float]
    expires_s: Mapped[float | None]


class StoredSubmission(Base):
    """`status` is queued, scoring, scored or failed, and is that of the latest try: `result` outlasts a failure.

    A deleted one stays as a blank row, for the quota's sake.
    """

    __tablename__ = "submissions"
    __table_args__ = (
        Index("queue", "status", "created_s"),
        Index("by_owner", "owner_id", "created_s"),
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    board: Mapped[str]
    version: Mapped[str]  # of the board that gave `result`, or else that last tried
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
