"""The reply behind each cached verdict, and the batches that wait at a provider."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("kappaloop_verdict", sa.Column("reply", sa.String(), nullable=True))
    op.create_table(
        "kappaloop_batch",
        sa.Column("scope", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("body", sa.String(), nullable=False),
    )
