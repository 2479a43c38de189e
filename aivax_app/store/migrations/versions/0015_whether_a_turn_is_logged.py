"""Whether a turn is logged"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    with op.batch_alter_table("turn", schema=None) as batch_op:
        batch_op.add_column(sa.Column("logged", sa.Boolean(), nullable=False, server_default=sa.true()))
