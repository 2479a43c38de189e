"""Brings the database to the current schema. `scripts/migration` drafts a new step."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from aivax_app.errors import StartupError
from aivax_app.settings import settings
from aivax_app.store.database import database_url, is_postgres, writing_engine

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_POSTGRES_LOCK = 0x61697661


def upgrade() -> None:
    known = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    try:
        with _alone() as connection:
            current = _current(connection)
            if current and current not in known:
                raise StartupError(f"The database has schema {current}, from a newer release. Upgrade aivax.")
            if current != known[-1]:
                # Alembic is slow to import, and most starts have nothing for it to do.
                from alembic import command

                command.upgrade(alembic_config(connection), "head")
    except DBAPIError as error:
        raise StartupError(f"Cannot use the database at {database_url()!r}: {error.orig}") from None


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


@contextmanager
def _alone() -> Iterator[Connection]:
    """One transaction, for which any other process that is starting waits."""
    if is_postgres():
        with writing_engine().begin() as connection:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _POSTGRES_LOCK})
            yield connection
        return
    with FileLock(settings().data_dir / "setup.lock"), writing_engine().connect() as connection:
        # SQLite alters a table by copying and dropping it, which would cascade to the rows that refer to it.
        connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
        try:
            with connection.begin():
                yield connection
        finally:
            connection.connection.cursor().execute("PRAGMA foreign_keys = ON")


def _current(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))
