"""A server that many tests share. It is restored from a snapshot, so that files do not affect each other."""

import shutil
import sqlite3
from contextlib import closing

import psycopg
from sqlalchemy import create_engine, delete, insert, select
from sqlalchemy.exc import OperationalError

from aivax_app.store.rate_limits import RateEvent
from aivax_app.store.values import Value
from tests.support.pages.console import make_admin
from tests.support.servers.databases import engine_of
from tests.support.servers.server import eventually

# Tables whose rows affect later tests: they show on every page, limit callers, or call a closed double.
_INSTALLATION_WIDE = ("alert", "handoff", "integration", "job", "mail_recipient", "webhook")


class SharedServer:
    def __init__(self, server):
        self.server = server
        self.is_used = False
        # The API key and the admin are made once and cached, so they must be in the snapshot.
        assert server.key
        make_admin(server)
        # Keeps its connection, since it is used after every test.
        self._engine = create_engine(engine_of(server).url, pool_pre_ping=True)
        with self._engine.connect() as connection:
            self._settings = [row._asdict() for row in connection.execute(select(Value))]
        url = server.env.get("AIVAX_DATABASE_URL")
        self._copy = _PostgresCopy(url) if url else _SqliteCopy(server.data_dir / "aivax.sqlite3")

    def close(self):
        self._engine.dispose()

    def restore_everything(self):
        """Runs only between files, since a file's fixtures may keep records from test to test."""
        if self.is_used:
            self._copy.restore()
            for folder in (self.server.data_dir / "files").glob("*"):
                shutil.rmtree(folder, ignore_errors=True)
            self.is_used = False

    def restore_what_is_installation_wide(self):
        """Runs between tests."""
        eventually(self._try_to_clear)

    def _try_to_clear(self):
        try:
            self._clear()
        except OperationalError as error:
            # The server may still be writing about the last test.
            if not isinstance(error.orig, psycopg.errors.DeadlockDetected):
                raise
            return False
        return True

    def _clear(self):
        with self._engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
                connection.exec_driver_sql("PRAGMA busy_timeout = 30000")
            for table in _INSTALLATION_WIDE:
                connection.exec_driver_sql(f"DELETE FROM {table}")
            connection.execute(delete(RateEvent).where(RateEvent.key.startswith("login:")))
            connection.execute(delete(RateEvent).where(RateEvent.key.startswith("staff-mail:")))
            connection.execute(delete(Value))
            connection.execute(insert(Value), self._settings)


class _SqliteCopy:
    def __init__(self, path):
        self._path, self._kept = path, path.parent.with_name("at-first.sqlite3")
        self._copy(self._path, self._kept)

    def restore(self):
        self._copy(self._kept, self._path)

    @staticmethod
    def _copy(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new, sleep=0.02)


class _PostgresCopy:
    def __init__(self, url):
        self._url, self._rows = url, {}
        with psycopg.connect(url) as connection:
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            for (table,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                with connection.cursor().copy(f'COPY "{table}" TO STDOUT') as rows:
                    self._rows[table] = b"".join(rows)

    def restore(self):
        eventually(self._try_to_restore)

    def _try_to_restore(self):
        try:
            with psycopg.connect(self._url) as connection:
                # Switches foreign keys off, so that the tables can go in any order.
                connection.execute("SET session_replication_role = replica")
                names = ", ".join(f'"{table}"' for table in self._rows)
                # Times out before PostgreSQL would detect a deadlock and abort the server's transaction.
                connection.execute("SET lock_timeout = '200ms'")
                connection.execute(f"LOCK {names} IN EXCLUSIVE MODE")
                for table, content in self._rows.items():
                    connection.execute(f'DELETE FROM "{table}"')
                    with connection.cursor().copy(f'COPY "{table}" FROM STDIN') as rows:
                        rows.write(content)
        except psycopg.errors.LockNotAvailable:
            return False
        return True
