"""What rows are called, read without the rest of them, for tables whose key is `id`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import null
from sqlmodel import select

from aivax_app.store.database import Db, reads


class Source(NamedTuple):
    """A table, and which of its columns hold a row's name, its owner's id and the id to find it by."""

    table: Any
    name: str = ""
    owner: str = ""
    key: str = "id"


class Named(NamedTuple):
    id: str
    name: str | None
    owner_id: str | None


@reads
def newest(db: Db, sources: Sequence[Source], limit: int) -> list[list[Named]]:
    """Up to `limit` rows of each source."""
    return [[Named(*row) for row in db.exec(_newest_first(source).limit(limit))] for source in sources]


@reads
def find(db: Db, sources: Sequence[Source], wanted_id: str) -> tuple[Source, Named] | None:
    for source in sources:
        matches = getattr(source.table, source.key) == wanted_id
        if row := db.exec(_newest_first(source).where(matches).limit(1)).first():
            return source, Named(*row)
    return None


def _newest_first(source: Source) -> Any:
    name, owner = (getattr(source.table, one) if one else null() for one in (source.name, source.owner))
    return select(source.table.id, name, owner).order_by(source.table.id.desc())
