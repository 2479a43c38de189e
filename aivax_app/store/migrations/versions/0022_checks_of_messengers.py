"""Checks of messengers"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    for column in (
        sa.Column("was_registered", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("trouble", sa.Text(), nullable=False, server_default=""),
        sa.Column("trouble_advice", sa.Text(), nullable=False, server_default=""),
        sa.Column(
            "check_due_at", sa.DateTime(timezone=True), nullable=False, server_default="2000-01-01 00:00:00"
        ),
    ):
        op.add_column("integration", column)
