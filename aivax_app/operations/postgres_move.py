"""Copies a SQLite database into an empty PostgreSQL one: all of it, or nothing."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlalchemy.exc import DBAPIError
from sqlmodel import SQLModel

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.operations import sqlite_file
from aivax_app.operations.schema import declare_every_table
from aivax_app.store import migrations, occupancy
from aivax_app.store.database import database_url, is_postgres
from aivax_app.store.search.text_search import as_tsvector
from aivax_app.store.secrets import KEY_FILE

_ROWS_AT_ONCE = 500
# A document can be megabytes long.
_CHARACTERS_AT_ONCE = 8_000_000


def move(path: Path, report: Callable[[str, int], None]) -> None:
    """Does not change the SQLite database. `report` is called with each table's name and row count."""
    if not is_postgres():
        raise StartupError("Set AIVAX_DATABASE_URL to the empty PostgreSQL database to move into.")
    if not path.is_file():
        raise StartupError(f"There is no database at {path}. Check AIVAX_DATA_DIR, or give --from.")
    declare_every_table()
    with _explained("the database"), occupancy.alone():
        _check_source(path)
        with migrations.alone() as target:
            _expect_empty(target)
        migrations.upgrade()
        engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)
        # A replica that starts meanwhile waits for this transaction, as for a migration.
        with engine.connect() as source, migrations.alone() as target:
            _expect_empty(target)
            _expect_declared(source)
            for table in SQLModel.metadata.sorted_tables:
                with _explained(f"the table {table.name}"):
                    report(table.name, _copy(table, source, target))


def _check_source(path: Path) -> None:
    with sqlite_file.connected(path) as source:
        migrations.expect_known(schema := sqlite_file.schema(source))
        if schema != migrations.newest():
            raise StartupError(f"{path} is from an earlier release. First start this release on it once.")
        if not sqlite_file.was_made_with(source, settings().secret_key or ""):
            raise StartupError(
                "Set AIVAX_SECRET_KEY to the key that the SQLite database was made with. "
                f"Unless you chose one, it is the text in {settings().data_dir / KEY_FILE}."
            )


def _expect_empty(target: sa.Connection) -> None:
    for name in sorted(SQLModel.metadata.tables.keys() & sa.inspect(target).get_table_names()):
        if target.scalar(sa.select(sa.exists().select_from(sa.table(name)))):
            raise StartupError(f"The database at {database_url()!r} is in use already. Give an empty one.")


def _expect_declared(source: sa.Connection) -> None:
    stored = {name for name in sa.inspect(source).get_table_names() if "_text_fts" not in name}
    if unknown := stored - SQLModel.metadata.tables.keys() - {"alembic_version"}:
        raise StartupError(
            f"Nothing was moved, since these tables are unknown: {', '.join(sorted(unknown))}."
        )


def _copy(table: sa.Table, source: sa.Connection, target: sa.Connection) -> int:
    searched = [one.name for one in table.c if isinstance(one.type.dialect_impl(target.dialect), TSVECTOR)]
    for rows in _batches(source.execute(table.select().order_by(*table.primary_key))):
        for row in rows:
            row.update({name: as_tsvector(row[name].split()) for name in searched})
        target.execute(table.insert(), rows)
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    target.exec_driver_sql(f'ANALYZE "{table.name}"')
    return target.scalar(sa.select(sa.func.count()).select_from(table)) or 0


def _batches(result: sa.Result[Any]) -> Iterator[list[dict[str, Any]]]:
    rows, size = [], 0
    for row in result.mappings():
        rows.append(dict(row))
        size += sum(len(value) for value in row.values() if isinstance(value, str))
        if len(rows) == _ROWS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error, OSError) as error:
        raise StartupError(
            f"Nothing was moved. Cannot copy {what}: {getattr(error, 'orig', error)}"
        ) from None
