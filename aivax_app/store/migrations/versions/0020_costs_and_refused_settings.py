"""Costs of model calls, and refused settings"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "model_usage",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("gateway_id", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("unpriced_calls", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("reasoning_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("day", "gateway_id", "model", "purpose", name=op.f("pk_model_usage")),
    )
    op.create_table(
        "refused_setting",
        sa.Column("upstream", sa.Text(), nullable=False),
        sa.Column("setting", sa.Text(), nullable=False),
        sa.Column("condition", sa.JSON(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("refused_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("upstream", "setting", name=op.f("pk_refused_setting")),
    )
    for name, kind in (
        ("priced_cost", sa.Float),
        ("priced_answers", sa.BigInteger),
        ("unpriced_calls", sa.BigInteger),
    ):
        op.add_column("conversation", sa.Column(name, kind(), nullable=False, server_default="0"))
    # Earlier answers were not priced, so a conversation that goes on has only a partial cost.
    op.execute("UPDATE conversation SET unpriced_calls = 1 WHERE input_tokens + output_tokens > 0")
