"""Users, credentials, submissions and standings."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _needed(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("github_id", sa.BigInteger, unique=True),
        *_needed(name=sa.String),
        sa.Column("picture_url", sa.String),
        sa.Column("email", sa.String),
    )
    op.create_table(
        "credentials",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("users.id"), nullable=False, index=True),
        *_needed(kind=sa.String, label=sa.String, created_s=sa.Double),
        sa.Column("expires_s", sa.Double),
    )
    op.create_table(
        "submissions",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("owner_id", sa.Integer, sa.ForeignKey("users.id")),
        *_needed(board=sa.String, version=sa.String, name=sa.String, status=sa.String),
        *_needed(public=sa.Boolean, counted=sa.Boolean, created_s=sa.Double, attempts=sa.Integer),
        sa.Column("claim", sa.String),
        sa.Column("error", sa.String),
        sa.Column("result", sa.JSON),
    )
    op.create_index("queue", "submissions", ["status", "created_s"])
    op.create_index("by_owner", "submissions", ["owner_id", "created_s"])
    op.create_table(
        "standings",
        sa.Column("submission_id", sa.String, sa.ForeignKey("submissions.id"), primary_key=True),
        sa.Column("family", sa.String, primary_key=True),
        sa.Column("metric", sa.String, primary_key=True),
        *_needed(board=sa.String, tier=sa.Integer, cost=sa.Double, created_s=sa.Double),
    )
    op.create_index(
        "ranking", "standings", ["board", "family", "metric", "tier", "cost", "created_s"]
    )
