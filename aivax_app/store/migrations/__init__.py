"""Brings the database to the current schema. `scripts/migration` drafts a new step."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.store.database import is_postgres, unusable, writing_engine

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_POSTGRES_LOCK = 0x61697661


def _known() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def newest() -> str:
    return _known()[-1]


def expect_known(schema: str | None) -> None:
    if schema and schema not in _known():
        raise StartupError(f"The database has schema {schema}, from a newer release. Upgrade aivax.")


def upgrade() -> None:
    try:
        with alone() as connection:
            expect_known(schema := current(connection))
            if schema != newest():
                # Alembic is slow to import, and most starts have nothing for it to do.
                from alembic import command

                command.upgrade(alembic_config(connection), "head")
    except DBAPIError as error:
        raise unusable(error) from None


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


@contextmanager
def alone() -> Iterator[Connection]:
    """An exclusive transaction. Any other process that is starting waits for it."""
    if is_postgres():
        with writing_engine().begin() as connection:
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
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


def current(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))
