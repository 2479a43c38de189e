"""Sites that lost their pages"""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    op.add_column("import_job", sa.Column("shrunk_at", sa.DateTime(timezone=True), nullable=True))
