"""Boards have a record apart from their names, an upload knows its edition, and an account can be blocked."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "boards",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("former_names", sa.JSON, nullable=False),
        sa.Column("folder", sa.String),
    )
    op.execute(
        "INSERT INTO boards (key, name, former_names)"
        " SELECT board, board, '[]' FROM submissions GROUP BY board"
    )
    op.create_table(
        "editions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("board", sa.String, sa.ForeignKey("boards.key"), nullable=False),
        sa.Column("content", sa.String, nullable=False),
        sa.Column("copy_id", sa.String, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
    )
    op.add_column("submissions", sa.Column("edition", sa.Integer))
    op.add_column("submissions", sa.Column("host_error", sa.String))
    op.add_column(
        "users", sa.Column("blocked", sa.Boolean, nullable=False, server_default=sa.false())
    )
