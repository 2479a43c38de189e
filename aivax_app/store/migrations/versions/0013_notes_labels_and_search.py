"""Notes, labels and search for conversations"""

import sqlalchemy as sa
from aivax_app.store.search_terms import terms
from alembic import op
from sqlalchemy.dialects import postgresql

from aivax_app.store.migrations import text_index

revision = "0013"
down_revision = "0012"

_MAX_INDEXED_BYTES = 400_000


def upgrade() -> None:
    op.create_table(
        "conversation_label",
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_conversation_label_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation_id", "name", name=op.f("pk_conversation_label")),
    )
    with op.batch_alter_table("conversation_label", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_conversation_label_name_conversation_id"),
            ["name", "conversation_id"],
            unique=False,
        )

    op.create_table(
        "conversation_note",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversation.id"],
            name=op.f("fk_conversation_note_conversation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_conversation_note")),
    )
    with op.batch_alter_table("conversation_note", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_conversation_note_conversation_id"), ["conversation_id"], unique=False
        )

    op.create_table(
        "conversation_text",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text().with_variant(postgresql.TSVECTOR(), "postgresql"), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"],
            ["conversation.id"],
            name=op.f("fk_conversation_text_source_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_conversation_text")),
        sa.UniqueConstraint("source_id", name=op.f("uq_conversation_text_source_id")),
    )
    with op.batch_alter_table("conversation_text", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_conversation_text_owner"), ["owner"], unique=False)

    with op.batch_alter_table("conversation", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reviewed_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("reviewed_by", sa.Text(), nullable=True))

    text_index.create("conversation_text")
    _index_what_is_logged()


def _index_what_is_logged() -> None:
    connection = op.get_bind()
    said = sa.text(
        "SELECT text FROM log_entry "
        "WHERE conversation_id = :id AND (role IS NULL OR role IN ('user', 'assistant')) ORDER BY id"
    )
    add = sa.text("INSERT INTO conversation_text (source_id, owner, terms) VALUES (:id, '', :terms)")
    for id, tag in connection.execute(sa.text("SELECT id, external_user_id FROM conversation")).all():
        texts = [tag or "", *connection.scalars(said, {"id": id})]
        words = " ".join(dict.fromkeys(word for text in texts for word in terms(text)))
        if len(words.encode()) > _MAX_INDEXED_BYTES:
            words = words.encode()[:_MAX_INDEXED_BYTES].rpartition(b" ")[0].decode()
        if connection.dialect.name == "postgresql":
            words = " ".join(f"'{word}'" for word in words.split())
        connection.execute(add, {"id": id, "terms": words})
