"""Mark conversations that were handed off"""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("conversation", sa.Column("handed_off_at", sa.DateTime(timezone=True), nullable=True))
