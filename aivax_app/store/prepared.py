"""The fast way to run a statement: compiled by SQLAlchemy once, then given straight to the driver.

Only for statements that every answer runs, where it saves about a third of a turn's CPU, or that an idle
server repeats. Use `db.exec` for the rest. `Prepared` returns tuples; `Records` and `get`, ORM objects.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar, cast

from sqlalchemy import Connection, Dialect, Select, bindparam, insert, inspect, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import class_mapper, make_transient_to_detached

from aivax_app.store.database import Db

Record = TypeVar("Record")
Values = Mapping[str, Any]


class Prepared:
    """Decorates a function that builds the statement. It is called on first use, when the dialect is known.

    Unlike `db.exec`, this flushes no pending changes and fills in no column's default.
    """

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def first(self, db: Db, values: Values) -> tuple[Any, ...] | None:
        return next(iter(self.all(db, values)), None)

    def all(self, db: Db, values: Values) -> list[tuple[Any, ...]]:
        return self._execute(db, [values])

    def run(self, db: Db, *each: Values) -> None:
        """Runs once for each set of values. All sets must have the same names."""
        self._execute(db, each)

    def _execute(self, db: Db, each: Sequence[Values]) -> list[tuple[Any, ...]]:
        connection = cast(Connection, db.bind)
        dialect = connection.dialect
        compiled = self._compiled.get(key := (dialect.name, *each[0]))
        if compiled is None:
            compiled = self._compiled[key] = _Compiled(self._build(), dialect, list(each[0]))
        try:
            cursor = connection.connection.cursor()
            if len(each) > 1:
                cursor.executemany(compiled.sql, [compiled.bound(values) for values in each])
                return []
            cursor.execute(compiled.sql, compiled.bound(each[0]))
            return compiled.read(cursor.fetchall()) if cursor.description else []
        except dialect.loaded_dbapi.Error as error:
            raise DBAPIError.instance(compiled.sql, None, error, dialect.loaded_dbapi.Error) from error


class Records(Generic[Record]):
    """A query for one table's whole rows. Its values are named by `bindparam`, and none may be a list.

    As with `db.exec`, pending changes are flushed first, and changes to a loaded record are saved.
    """

    def __init__(self, query: Select[Record]) -> None:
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


def flush_last(db: Db, *tables: Any) -> None:
    """`db.flush` for the rows of these tables, as a transaction's last step. They leave the session.

    Every column of a new row must have its value, and the rows that it refers to must be stored.
    """
    if db.deleted:
        return
    for record in [*db.dirty, *db.new]:
        if type(record) not in tables:
            continue
        table, state = type(record), inspect(record)
        columns, key = _names(table)
        if state.pending:
            _insertion(table).run(db, {name: getattr(record, name) for name in columns})
        elif changed := tuple(name for name in columns if name in state.committed_state):
            found_by = {f"key_{name}": value for name, value in zip(key, state.identity, strict=True)}
            values = {f"new_{name}": getattr(record, name) for name in changed}
            _update(table, changed).run(db, found_by | values)
        db.expunge(record)


@cache
def _insertion(table: Any) -> Prepared:
    return Prepared(lambda: insert(table))


@lru_cache(maxsize=256)
def _update(table: Any, changed: tuple[str, ...]) -> Prepared:
    row = (column == bindparam(f"key_{column.name}") for column in table.__table__.primary_key)
    statement = update(table).where(*row).values({name: bindparam(f"new_{name}") for name in changed})
    return Prepared(lambda: statement)


@cache
def _by_key(table: Any) -> Records[Any]:
    (key,) = class_mapper(table).primary_key
    return Records(select(table).where(key == bindparam("key")))


def _attached(db: Db, table: Any, row: tuple[Any, ...]) -> Any:
    """The session's own object for this row, which is added to the session if it has none yet."""
    columns, key = _names(table)
    values = dict(zip(columns, row, strict=True))
    record = db.identity_map.get((table, tuple(values[name] for name in key), None))
    if record is None:
        record = class_mapper(table).class_manager.new_instance()
        vars(record).update(values)
        make_transient_to_detached(record)
        db.add(record)
    return record


@cache
def _names(table: Any) -> tuple[list[str], list[str]]:
    return table.__table__.columns.keys(), table.__table__.primary_key.columns.keys()


def shared_record(table: type[Record], row: tuple[Any, ...]) -> Record:
    """A whole row as an object of its table. It is cached and shared between requests: do not change it."""
    return _record(cast(Any, table), row)


@lru_cache(maxsize=256)
def _record(table: Any, row: tuple[Any, ...]) -> Any:
    return table(**dict(zip(table.__table__.columns.keys(), row, strict=True)))


class _Compiled:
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
