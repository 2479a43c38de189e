"""Loads the records that every turn needs through `Prepared`, which spares the ORM's work on each query.

As with `db.scalars`, pending changes are flushed first, and changes to a loaded record are saved.
"""

from functools import cache
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import class_mapper, make_transient_to_detached

from aivax_app.store.database import Db
from aivax_app.store.prepared import Prepared

Record = TypeVar("Record")


class Records(Generic[Record]):
    def __init__(self, query: Select[Record]) -> None:
        """`query` selects one table's whole rows. Its values are named by `bindparam`, and none is a list."""
        self._prepared = Prepared(lambda: query)
        self._table = query.column_descriptions[0]["entity"]

    def first(self, db: Db, **values: Any) -> Record | None:
        return next(iter(self.all(db, **values)), None)

    def all(self, db: Db, **values: Any) -> list[Record]:
        if db.autoflush:
            db.flush()
        return [_attached(db, self._table, row) for row in self._prepared.all(db, values)]


def get(db: Db, table: type[Record], key: str) -> Record | None:
    """`db.get`, for a table whose key is one column."""
    return db.identity_map.get((table, (key,), None)) or _by_key(table).first(db, key=key)


def get_one(db: Db, table: type[Record], key: str) -> Record:
    return get(db, table, key) or db.get_one(table, key)


@cache
def _by_key(table: Any) -> Records[Any]:
    (key,) = class_mapper(table).primary_key
    return Records(select(table).where(key == bindparam("key")))


@cache
def _names(table: Any) -> tuple[list[str], list[str]]:
    return table.__table__.columns.keys(), table.__table__.primary_key.columns.keys()


def _attached(db: Db, table: Any, row: tuple[Any, ...]) -> Any:
    columns, key = _names(table)
    values = dict(zip(columns, row, strict=True))
    record = db.identity_map.get((table, tuple(values[name] for name in key), None))
    if record is None:
        record = class_mapper(table).class_manager.new_instance()
        vars(record).update(values)
        make_transient_to_detached(record)
        db.add(record)
    return record
