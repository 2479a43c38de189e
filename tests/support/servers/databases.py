"""Fresh databases, and direct access to them for what no API offers, such as moving a timestamp."""

import os
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache

import sqlalchemy as sa

import aivax_app.store.columns  # noqa: F401 (for reflecting pgvector's type)
from tests.support.servers.needs import missing

POSTGRES_URL = os.environ.get("AIVAX_TEST_POSTGRES_URL")


@cache
def _engine(url):
    return sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)


@contextmanager
def fresh_database(kind):
    """Yields the settings that point a server at it."""
    if kind == "sqlite":
        yield {}
        return
    if not POSTGRES_URL:
        missing("AIVAX_TEST_POSTGRES_URL is not set")
    name = f"aivax_{uuid.uuid4().hex}"
    admin = _engine(POSTGRES_URL).execution_options(isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        url = sa.make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        yield {"AIVAX_DATABASE_URL": url, "AIVAX_SECRET_KEY": "a secret key for the tests"}
    finally:
        with admin.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def engine_of(server):
    return _engine(server.env.get("AIVAX_DATABASE_URL") or f"sqlite:///{server.data_dir}/aivax.sqlite3")


@contextmanager
def refusing_connections(server):
    """Takes away this server's PostgreSQL database, and no other."""
    name = sa.make_url(server.env["AIVAX_DATABASE_URL"]).database
    with _engine(POSTGRES_URL).execution_options(isolation_level="AUTOCOMMIT").connect() as admin:
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        yield
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def set_time(server, table, column, seconds_from_now, **where):
    """Returns how many rows it changed."""
    target = sa.table(table, sa.column(column, sa.DateTime(timezone=True)), *map(sa.column, where))
    moment = datetime.now(UTC) + timedelta(seconds=seconds_from_now)
    with engine_of(server).begin() as connection:
        return connection.execute(target.update().filter_by(**where).values({column: moment})).rowcount


def stored_text(server):
    """Everything in the database, for showing that something is not there."""
    tables = sa.MetaData()
    with engine_of(server).connect() as connection:
        tables.reflect(connection)
        return "\n".join(
            str(row) for table in tables.tables.values() for row in connection.execute(table.select())
        )
