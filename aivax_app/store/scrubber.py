"""Overwrites deleted text in SQLite's files. On PostgreSQL, that is left to vacuum."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import closing

from aivax_app.core import background
from aivax_app.store.database import Db, is_postgres, writes, writing_engine

logger = logging.getLogger(__name__)

_PAGES_AT_ONCE = 200
_PATIENCE_SECONDS = 5
_SECONDS_BETWEEN_TRIES = 1


async def scrub(text_indexes: Iterable[str]) -> None:
    """`secure_delete` has zeroed the rows. Their words remain in old index segments, and in the WAL."""
    if is_postgres():
        return
    for name in text_indexes:
        # A negative count begins a merge of all segments, and a positive one continues it.
        # https://sqlite.org/fts5.html#the_merge_command
        pages = -_PAGES_AT_ONCE
        while await _merge(f"{name}_fts", pages):
            pages = _PAGES_AT_ONCE
    if not (await asyncio.wait([background.spawn(_empty_wal())], timeout=_PATIENCE_SECONDS))[0]:
        logger.warning("Another program is reading the database. Its WAL keeps erased text until that ends.")


@writes
def _merge(db: Db, fts: str, pages: int) -> bool:
    """Merges some FTS5 segments. False when there was nothing left to merge."""
    run = db.connection().exec_driver_sql
    before = run("SELECT total_changes()").scalar_one()
    run(f"INSERT INTO {fts}({fts}, rank) VALUES ('merge', ?)", (pages,))
    return run("SELECT total_changes()").scalar_one() - before >= 2


async def _empty_wal() -> None:
    while not await asyncio.to_thread(_truncate_wal):  # noqa: ASYNC110
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


def _truncate_wal() -> bool:
    """Writers are blocked while the checkpoint waits for readers, so its timeout is short."""
    with closing(writing_engine().raw_connection()) as connection, closing(connection.cursor()) as cursor:
        connection.detach()
        cursor.execute("PRAGMA busy_timeout = 200")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchall()[0][0]
