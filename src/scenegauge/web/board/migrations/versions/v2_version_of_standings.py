"""A standing says which version of its board gave it."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.drop_index("ranking", "standings")
    op.add_column("standings", sa.Column("version", sa.String))
    op.execute(
        "UPDATE standings SET version ="
        " (SELECT version FROM submissions WHERE submissions.id = standings.submission_id)"
    )
    with op.batch_alter_table("standings") as table:
        table.alter_column("version", existing_type=sa.String, nullable=False)
    op.create_index(
        "ranking",
        "standings",
        ["board", "version", "family", "metric", "tier", "cost", "created_s"],
    )
