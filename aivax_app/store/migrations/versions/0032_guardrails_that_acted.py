"""Guardrails that acted in a conversation"""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    op.add_column("conversation", sa.Column("rule_bits", sa.BigInteger(), nullable=False, server_default="0"))
