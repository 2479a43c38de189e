"""Terms for the codes that are written in groups, and the built-in models that were in use"""

import sqlalchemy as sa
from alembic import op

from aivax_app.store.search.spaced_codes import in_entry

revision = "0029"
down_revision = "0028"

_AT_ONCE = 500
_TEXTS = {
    "passage": "(SELECT CASE WHEN coalesce(d.title, '') = '' THEN d.name ELSE '' END "
    "FROM document d WHERE d.id = s.document_id), s.heading, s.content",
    "memory": "s.content",
}


def upgrade() -> None:
    db = op.get_bind()
    for table, texts in _TEXTS.items():
        _add_codes(db, table, texts)
    # A new installation has none of these yet.
    keep = sa.text(
        "INSERT INTO installation_value (name, value) SELECT CAST(:name AS TEXT), CAST(:value AS TEXT) "
        "WHERE EXISTS (SELECT 1 FROM gateway) OR EXISTS (SELECT 1 FROM collection) "
        "OR EXISTS (SELECT 1 FROM memory)"
    )
    db.execute(keep, {"name": "built_in_embedder", "value": "paraphrase-multilingual-MiniLM-L12-v2"})
    db.execute(keep, {"name": "built_in_chat_model", "value": "HuggingFaceTB/SmolLM2-1.7B-Instruct"})


def _add_codes(db: sa.Connection, table: str, texts: str) -> None:
    page = sa.text(
        f"SELECT t.id, {texts} FROM {table}_text t JOIN {table} s ON s.id = t.source_id "
        f"WHERE t.id > :last ORDER BY t.id LIMIT {_AT_ONCE}"
    )
    more = "CAST(:terms AS tsvector)" if db.dialect.name == "postgresql" else "' ' || :terms"
    add = sa.text(f"UPDATE {table}_text SET terms = terms || {more} WHERE id = :id")
    last = 0
    while rows := db.execute(page, {"last": last}).all():
        found = ((entry_id, in_entry("\n".join(parts))) for entry_id, *parts in rows)
        if changes := [{"id": entry_id, "terms": " ".join(terms)} for entry_id, terms in found if terms]:
            db.execute(add, changes)
        last = rows[-1][0]
