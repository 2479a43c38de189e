"""Builds and drops the indexes of `vector_graphs` in the background, while searches and writes go on.

A migration could not: it would lock the table, and keep the server from starting for many minutes.
"""

import asyncio
import logging
import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError
from sqlmodel import col, select

from aivax_app.core.settings import settings
from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.kinds import Kind
from aivax_app.jobs.queues import Failed
from aivax_app.jobs.tables import Job
from aivax_app.knowledge.index import vector_graphs
from aivax_app.knowledge.index.vector_graphs import SIGNS, Graph
from aivax_app.knowledge.tables import Collection, Passage
from aivax_app.providers import embeddings
from aivax_app.store.database import Db, lock_name, reads, writes, writing_engine

logger = logging.getLogger(__name__)

_KIND = "vector_index"
_RECOUNT_SECONDS = 3600
_WAIT_SECONDS = 2
_IS_BUILDING = sa.text(
    "SELECT count(*) > 0 FROM pg_stat_progress_create_index "
    "WHERE datname = current_database() AND relid = 'passage'::regclass"
)


class Watch:
    """Queues the job when an index is missing or no longer needed."""

    def __init__(self) -> None:
        self._settled_at: object = None

    async def check_graphs(self) -> None:
        # Passages are counted only after vectors were written, or now and then in case many were deleted.
        state = await _revisions(), time.monotonic() // _RECOUNT_SECONDS
        if state == self._settled_at or await _is_queued():
            return
        if await _next_statement():
            await _queue()
        else:
            self._settled_at = state


@reads
def _revisions(db: Db) -> tuple[Any, ...]:
    return tuple(db.exec(select(sa.func.count(), sa.func.sum(Collection.revision))).one())


@reads
def _is_queued(db: Db) -> bool:
    return db.scalar(select(Job.id).filter_by(kind=_KIND).limit(1)) is not None


@writes
def _queue(db: Db) -> None:
    lock_name(db, _KIND)
    if not _is_queued.within(db):
        JOBS.add(db, {}, key=_KIND)


@reads
def _next_statement(db: Db) -> str | None:
    enough, tag = settings().vector_index_from, embeddings.current.within(db).tag
    existing = vector_graphs.existing(db)
    space = col(Passage.collection_id), sa.func.length(SIGNS)
    counts = db.exec(select(*space, sa.func.count()).where(Passage.vector_model == tag).group_by(*space))
    sizes = {Graph(collection_id, tag, dimensions): count for collection_id, dimensions, count in counts}
    # Kept down to half the size, so that a collection near the line is not indexed again and again.
    kept = {graph.name for graph, size in sizes.items() if existing.get(graph.name) and size >= enough / 2}
    for name in existing.keys() - kept:
        return f"DROP INDEX CONCURRENTLY IF EXISTS {name}"
    for graph, size in sizes.items():
        if size >= enough and graph.name not in kept:
            return f"CREATE INDEX CONCURRENTLY {graph.definition(db.connection().dialect)}"
    return None


@reads
def _is_building(db: Db) -> bool:
    return db.connection().execute(_IS_BUILDING).scalar_one()


async def catch_up(_: object = None) -> None:
    while True:
        # A build outlives a replica that is killed, and looks like a failed one until it ends.
        while await _is_building():  # noqa: ASYNC110
            await asyncio.sleep(_WAIT_SECONDS)
        if not (statement := await _next_statement()):
            return
        logger.info("Updating the vector indexes: %s", statement)
        try:
            await _run(statement)
        except DBAPIError as error:
            raise Failed(f"PostgreSQL said: {str(error.orig).splitlines()[0]}") from None


async def _run(statement: str) -> None:
    """Outside a transaction, as CONCURRENTLY requires, and on a connection that no other work waits for."""
    connection = await asyncio.to_thread(writing_engine().connect)
    driver: Any = connection.connection.driver_connection

    def execute() -> None:
        with connection.execution_options(isolation_level="AUTOCOMMIT"):
            connection.exec_driver_sql(statement)

    try:
        await asyncio.to_thread(execute)
    except asyncio.CancelledError:
        await asyncio.to_thread(driver.cancel_safe)
        raise


JOBS = Kind(_KIND, catch_up, backoff=Backoff(first=10, longest=600))
