"""The part of a `TextIndex` that Alembic cannot draft. Old migrations call `create`: do not change it."""

import re

from alembic import op


def create(table: str) -> None:
    fts = f"{table}_fts"
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE INDEX {fts} ON {table} USING gin (terms)")
        return
    op.execute(
        f"CREATE VIRTUAL TABLE {fts} "
        f"USING fts5(owner, terms, content={table}, content_rowid=id, tokenize=ascii)"
    )
    add = f"INSERT INTO {fts}(rowid, owner, terms) VALUES (new.id, new.owner, new.terms);"
    remove = f"INSERT INTO {fts}({fts}, rowid, owner, terms) VALUES ('delete', old.id, old.owner, old.terms);"
    for event, steps in (("insert", add), ("delete", remove), ("update", remove + add)):
        op.execute(f"CREATE TRIGGER {fts}_{event} AFTER {event} ON {table} BEGIN {steps} END")


def is_drafted(name: str | None, *_: object) -> bool:
    """Alembic's `include_name`. Stops it proposing to drop the objects of text and vector search."""
    return not re.search(r"_text_fts(_|$)|vector_signs$|^passage_hnsw_", name or "")
