"""Limits of API keys"""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("api_key", sa.Column("requests_per_hour_per_address", sa.Integer(), nullable=True))
    op.add_column("api_key", sa.Column("tokens_per_day", sa.BigInteger(), nullable=True))
    op.add_column("api_key", sa.Column("counted_day", sa.Date(), nullable=True))
    op.add_column("api_key", sa.Column("counted_tokens", sa.BigInteger(), nullable=False, server_default="0"))
