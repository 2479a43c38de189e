"""Claims of sources on documents"""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    claims = op.create_table(
        "document_claim",
        sa.Column("document_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("collection_id", sa.Text(), nullable=False),
        sa.Column("import_id", sa.Text(), nullable=True),
        sa.Column("page", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["document_id"], ["document.id"], name=op.f("fk_document_claim_document_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("document_id", "source", name=op.f("pk_document_claim")),
    )
    op.create_index(
        op.f("ix_document_claim_collection_id_source_import_id"),
        "document_claim",
        ["collection_id", "source", "import_id"],
    )
    op.bulk_insert(claims, _claims(op.get_bind()))
    # An unfinished import begins again, and now adds to its counts instead of resetting them.
    op.execute(
        "UPDATE import_job SET added = 0, updated = 0, unchanged = 0 WHERE state IN ('queued', 'running')"
    )


def _claims(connection: sa.Connection) -> list[dict[str, str | None]]:
    """Only a document's last source was stored, but its name begins with the file or page that made it."""
    jobs = connection.execute(sa.text("SELECT collection_id, source, id, state FROM import_job"))
    imports = {(job.collection_id, job.source): job.id if job.state == "done" else None for job in jobs}
    rows = []
    imported = sa.text("SELECT id, collection_id, name, source FROM document WHERE source IS NOT NULL")
    for document_id, collection_id, name, last in connection.execute(imported).all():
        origin = name.partition(" › ")[0]
        for source in {last, origin if (collection_id, origin) in imports else last}:
            rows.append(
                {
                    "document_id": document_id,
                    "source": source,
                    "collection_id": collection_id,
                    "import_id": imports.get((collection_id, source)),
                    "page": origin if "://" in source else None,
                }
            )
    return rows
