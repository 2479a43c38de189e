"""Transactions, written as plain functions and awaited.

    @writes
    def rename(db: Db, id: str, name: str) -> None: ...

    await rename(id, name)        # one transaction, on a thread
    rename.within(db, id, name)   # as part of another transaction

Such a function cannot await, so no transaction stays open across a network call. It is run again if it
loses a deadlock.
"""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

import pydantic_core
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlmodel import Session as Db

from aivax_app.core.errors import NotFound, StartupError
from aivax_app.core.settings import settings

Params = ParamSpec("Params")
Result = TypeVar("Result")
Row = TypeVar("Row")

SQLITE_FILE = "aivax.sqlite3"

_READERS = 4
_POSTGRES_WRITERS = 8
# SQLite gives up the GIL at each statement and row, and passing it back and forth is costly. So the loop
# stands aside for a transaction, but for no longer than Python lets any thread keep the GIL.
_HEAD_START_SECONDS = 0.005
_DEADLOCK = "40P01"
_DEADLOCK_RETRIES = 3
# Without these timeouts, a connection to a host that has vanished would hang.
_POSTGRES_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


@dataclass
class _Lane:
    """The readers' or the writers' threads, with a connection for each so that none waits for the pool."""

    engine: Engine
    threads: ThreadPoolExecutor
    finished: int = 0
    stuck_at: int = -1
    """`finished` when a head start last passed without any transaction ending."""

    async def run(self, work: Callable[[], Result]) -> Result:
        future = self.threads.submit(contextvars.copy_context().run, self._counted, work)
        if not is_postgres() and (before := self.finished) != self.stuck_at:
            with suppress(TimeoutError):
                future.exception(_HEAD_START_SECONDS)
            if self.finished == before:
                self.stuck_at = before
        return await asyncio.wrap_future(future)

    def _counted(self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        finally:
            self.finished += 1


class Transaction(Generic[Params, Result]):
    def __init__(self, function: Callable[Concatenate[Db, Params], Result], *, writing: bool) -> None:
        self.within = function
        self._writing = writing
        update_wrapper(self, function)

    async def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        loop = asyncio.get_running_loop()
        lane = _lane(self._writing)

        def run() -> Result:
            with lane.engine.begin() as connection, Db(connection, expire_on_commit=False) as db:
                result = self.within(db, *args, **kwargs)
                db.flush()
                for last_step in db.info.get("before_commit", ()):
                    last_step()
                    db.flush()
            for callback in db.info.get("after_commit", ()):
                loop.call_soon_threadsafe(callback)
            return result

        for _ in range(_DEADLOCK_RETRIES):
            try:
                return await lane.run(run)
            except OperationalError as error:
                # PostgreSQL chooses the order of a cascading delete, so some deadlocks cannot be avoided.
                if getattr(error.orig, "sqlstate", None) != _DEADLOCK:
                    raise
        return await lane.run(run)


class _Lookup(Transaction[Params, Result]):
    async def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        if is_postgres():
            return await super().__call__(*args, **kwargs)
        db = _on_the_loop()
        try:
            return self.within(db, *args, **kwargs)
        finally:
            # The next lookup must not find these rows in the session.
            if db.identity_map:
                db.expunge_all()


def looks_up(function: Callable[Concatenate[Db, Params], Result]) -> Transaction[Params, Result]:
    """As `reads`, for a few rows that prepared queries find by an index. They may not be of one snapshot.

    On SQLite it runs on the event loop: readers never wait for writers, and a thread would cost more.
    """
    return _Lookup(function, writing=False)


def reads(function: Callable[Concatenate[Db, Params], Result]) -> Transaction[Params, Result]:
    """A read-only transaction. All its queries see one snapshot."""
    return Transaction(function, writing=False)


def writes(function: Callable[Concatenate[Db, Params], Result]) -> Transaction[Params, Result]:
    """Serial on SQLite but concurrent on PostgreSQL, so lock the rows that you read in order to change."""
    return Transaction(function, writing=True)


def get_or_raise(db: Db, table: type[Row], key: Any, missing: str, *, lock: bool = False) -> Row:
    """The row with this key, or `NotFound` with the message `missing`.

    `lock` makes other writers of the row wait, but not those who only add rows that refer to it.
    """
    row = db.get(table, key, with_for_update={"key_share": True} if lock else None)
    if row is None:
        raise NotFound(missing)
    return row


def before_commit(db: Db, step: Callable[[], object]) -> None:
    """Runs `step` after the rest of the transaction. For a row that many change: its lock is held least."""
    db.info.setdefault("before_commit", []).append(step)


def after_commit(db: Db, callback: Callable[[], object]) -> None:
    """Runs `callback` on the event loop after the commit, and not at all after a rollback."""
    db.info.setdefault("after_commit", []).append(callback)


def lock_name(db: Db, name: str) -> None:
    """Takes an advisory lock until the transaction ends. For when there is no row to lock."""
    if is_postgres():
        db.scalar(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def insert(table: Any) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return (postgresql.insert if is_postgres() else sqlite.insert)(table)


def is_postgres() -> bool:
    return database_url().drivername != "sqlite"


@cache
def database_url() -> URL:
    given = settings().database_url
    if given is None:
        return URL.create("sqlite", database=str(settings().data_dir / SQLITE_FILE))
    refusal = StartupError("AIVAX_DATABASE_URL must look like postgresql://user:password@host/database.")
    try:
        url = make_url(given.strip())
    except (ArgumentError, ValueError):
        raise refusal from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise refusal


def unusable(error: DBAPIError) -> StartupError:
    return StartupError(f"Cannot use the database at {database_url()!r}: {error.orig}")


def writing_engine() -> Engine:
    return _lane(True).engine


@cache
def _on_the_loop() -> Db:
    return Db(_lane(False).engine.connect())


@cache
def _lane(writing: bool) -> _Lane:
    size = (_POSTGRES_WRITERS if is_postgres() else 1) if writing else _READERS
    options: dict[str, Any] = {
        "pool_size": size,
        "hide_parameters": True,
        "json_serializer": lambda value: pydantic_core.to_json(value).decode(),
        "json_deserializer": pydantic_core.from_json,
    }
    engine = _postgres_engine(writing, options) if is_postgres() else _sqlite_engine(writing, options)
    return _Lane(engine, ThreadPoolExecutor(size, "database"))


def _postgres_engine(writing: bool, options: dict[str, Any]) -> Engine:
    engine = create_engine(
        database_url(),
        isolation_level="READ COMMITTED" if writing else "REPEATABLE READ",
        pool_pre_ping=True,
        connect_args=_POSTGRES_PATIENCE,
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if writing:
            # Releases the row locks of a replica that has frozen or lost its network.
            connection.execute("SET idle_in_transaction_session_timeout = '15s'")
            connection.commit()

    return engine


def _sqlite_engine(writing: bool, options: dict[str, Any]) -> Engine:
    # We send BEGIN ourselves. sqlite3 would send it at the first write, after the reads that led to it.
    engine = create_engine(database_url(), connect_args={"isolation_level": None, "timeout": 30}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        if writing:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.connection.cursor().execute("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def close() -> None:
    if _on_the_loop.cache_info().currsize:
        cast(Connection, _on_the_loop().bind).close()
        _on_the_loop.cache_clear()
    for writing in (False, True):
        lane = _lane(writing)
        lane.threads.shutdown()
        lane.engine.dispose()
    _lane.cache_clear()
