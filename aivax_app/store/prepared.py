"""Statements that every answer runs: compiled by SQLAlchemy once, then given straight to the driver.

That costs a fifth of the CPU. Unlike `db.exec`, it flushes nothing and fills in no column's default.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast

from sqlalchemy import Connection, Dialect
from sqlalchemy.exc import DBAPIError

from aivax_app.store.database import Db

Record = TypeVar("Record")
Values = Mapping[str, Any]


class Prepared:
    """Decorates a function that builds the statement, which is called once the database is known."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        self._forms: dict[tuple[str, ...], _Form] = {}

    def first(self, db: Db, values: Values) -> tuple[Any, ...] | None:
        return next(iter(self.all(db, values)), None)

    def all(self, db: Db, values: Values) -> list[tuple[Any, ...]]:
        return self._execute(db, [values])

    def run(self, db: Db, *each: Values) -> None:
        """Once for each set of values. They all have the same names."""
        self._execute(db, each)

    def _execute(self, db: Db, each: Sequence[Values]) -> list[tuple[Any, ...]]:
        connection = cast(Connection, db.bind)
        dialect = connection.dialect
        form = self._forms.get(key := (dialect.name, *each[0]))
        if form is None:
            form = self._forms[key] = _Form(self._build(), dialect, list(each[0]))
        try:
            cursor = connection.connection.cursor()
            if len(each) > 1:
                cursor.executemany(form.sql, [form.bound(values) for values in each])
                return []
            cursor.execute(form.sql, form.bound(each[0]))
            return form.read(cursor.fetchall()) if cursor.description else []
        except dialect.loaded_dbapi.Error as error:
            raise DBAPIError.instance(form.sql, None, error, dialect.loaded_dbapi.Error) from error


def shared_record(table: type[Record], row: tuple[Any, ...]) -> Record:
    """A whole row as its table's class. Requests share it, so it is only for reading."""
    return _record(cast(Any, table), row)


@lru_cache(maxsize=256)
def _record(table: Any, row: tuple[Any, ...]) -> Any:
    return table(**dict(zip(table.__table__.columns.keys(), row, strict=True)))


class _Form:
    def __init__(self, statement: Any, dialect: Dialect, given: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=given if statement.is_insert else None)
        self.sql: str = compiled.string
        self._is_positional = dialect.positional
        self._names = compiled.positiontup if dialect.positional else list(compiled.params)
        binds = [compiled.binds[name] for name in self._names]
        self._constants = {
            name: bind.value for name, bind in zip(self._names, binds, strict=True) if name not in given
        }
        assert None not in self._constants.values(), f"Give every one of {list(self._constants)}."
        self._writers = [bind.type.dialect_impl(dialect).bind_processor(dialect) for bind in binds]
        self._readers = [
            column.type.dialect_impl(dialect).result_processor(dialect, None)
            for column in statement.exported_columns
        ]

    def bound(self, values: Values) -> Any:
        every = {**self._constants, **values} if self._constants else values
        written = [
            write(every[name]) if write else every[name]
            for name, write in zip(self._names, self._writers, strict=True)
        ]
        return written if self._is_positional else dict(zip(self._names, written, strict=True))

    def read(self, rows: Sequence[Any]) -> list[tuple[Any, ...]]:
        if not any(self._readers):
            return list(rows)
        return [
            tuple(read(value) if read else value for read, value in zip(self._readers, row, strict=True))
            for row in rows
        ]
