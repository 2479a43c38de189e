"""Choices offered in messengers"""

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    with op.batch_alter_table("messenger_chat", schema=None) as batch_op:
        batch_op.add_column(sa.Column("offered", sa.JSON(), nullable=False, server_default="{}"))
