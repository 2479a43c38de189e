"""Sites that are crawled and refreshed"""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.create_table(
        "import_page",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("listed_as", sa.Text(), nullable=False),
        sa.Column("conditions", sa.JSON(), nullable=False),
        sa.Column("document_ids", sa.JSON(), nullable=False),
        sa.Column("outline", sa.LargeBinary(), nullable=False),
        sa.Column("read_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collection.id"],
            name=op.f("fk_import_page_collection_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_page")),
    )
    with op.batch_alter_table("import_page", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_import_page_collection_id"), ["collection_id"], unique=False)

    with op.batch_alter_table("import_job", schema=None) as batch_op:
        batch_op.add_column(
            sa.Column("follow_links", sa.Boolean(), nullable=False, server_default=sa.false())
        )
        batch_op.add_column(sa.Column("max_pages", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("exclude", sa.JSON(), nullable=False, server_default="[]"))
        batch_op.add_column(sa.Column("refresh_hours", sa.Float(), nullable=True))
        batch_op.add_column(sa.Column("refresh_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("refresh_id", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("refreshed_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("changes", sa.JSON(), nullable=False, server_default="{}"))
        batch_op.add_column(sa.Column("failed", sa.BigInteger(), nullable=False, server_default="0"))
        batch_op.add_column(sa.Column("failed_pages", sa.JSON(), nullable=False, server_default="[]"))
        batch_op.create_index(batch_op.f("ix_import_job_refresh_at"), ["refresh_at"], unique=False)
