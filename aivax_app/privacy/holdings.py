"""Which rows are a person's. Export and erasure both ask here, so a new table is covered by its columns.

A row is theirs if it has their `person_id`, or a cascading foreign key to a row of theirs.
"""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlmodel import SQLModel

PersonIds = Sequence[str]


def tables(person_ids: PersonIds) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """Each table that can hold something of theirs, parents first, with the condition for its rows."""
    found: dict[sa.Table, sa.ColumnElement[bool]] = {}
    for table in SQLModel.metadata.sorted_tables:
        owners = [
            key for key in table.foreign_keys if key.ondelete == "CASCADE" and key.column.table in found
        ]
        if table.name == "person":
            found[table] = table.c.id.in_(person_ids)
        elif "person_id" in table.c:
            found[table] = table.c.person_id.in_(person_ids)
        elif table.name == "rate_event":
            found[table] = sa.or_(sa.false(), *(table.c.key.endswith(f":{id}") for id in person_ids))
        elif owners:
            found[table] = sa.or_(
                *(key.parent.in_(sa.select(key.column).where(found[key.column.table])) for key in owners)
            )
    return found


def shared_texts(person_ids: PersonIds) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """Their texts that are stored once by hash, and so may be shared with other people."""
    own, named = tables(person_ids), SQLModel.metadata.tables
    return {
        named[texts]: named[texts].c[key].in_(sa.select(named[uses].c[key]).where(own[named[uses]]))
        for texts, uses, key in (
            ("context_text", "context_use", "hash"),
            ("media_text", "attachment", "digest"),
        )
    }


def corrections(person_ids: PersonIds) -> dict[sa.Table, sa.ColumnElement[bool]]:
    """The corrections that staff wrote for their questions."""
    document, origin = (SQLModel.metadata.tables[name] for name in ("document", "correction_origin"))
    theirs = sa.select(origin.c.document_id).where(origin.c.person_id.in_(person_ids))
    return {document: document.c.id.in_(theirs)}


def is_search_index(table: sa.Table) -> bool:
    return "terms" in table.c
