"""Deletes anonymous people once nothing of theirs is left. Nobody can come back as one."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, exists
from sqlmodel import SQLModel, col, select

from aivax_app.people.people import Person
from aivax_app.store.database import Db, reads, writes

_AT_ONCE = 200


async def sweep() -> None:
    after = ""
    while ids := await _find(after):
        await _delete(ids)
        after = ids[-1]


def _with_nothing() -> Any:
    tables = (table for table in SQLModel.metadata.sorted_tables if "person_id" in table.c)
    nothing = (~exists().where(table.c.person_id == Person.id) for table in tables)
    return select(Person.id).where(col(Person.external_id).is_(None), *nothing)


@reads
def _find(db: Db, after: str) -> Sequence[str]:
    """Apart from the deleting, so that a long search holds up no writer."""
    return db.exec(_with_nothing().where(Person.id > after).order_by(Person.id).limit(_AT_ONCE)).all()


@writes
def _delete(db: Db, ids: Sequence[str]) -> None:
    still = _with_nothing().where(col(Person.id).in_(ids)).with_for_update(skip_locked=True)
    db.exec(delete(Person).where(col(Person.id).in_(db.exec(still).all())))
