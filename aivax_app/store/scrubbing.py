"""Takes deleted text out of SQLite's files. PostgreSQL leaves that to its own vacuum."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import closing

from aivax_app.store.database import Db, is_postgres, writes, writing_engine

logger = logging.getLogger(__name__)

_PAGES_AT_ONCE = 200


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
    await asyncio.to_thread(_empty_wal)


@writes
def _merge(db: Db, fts: str, pages: int) -> bool:
    """Whether there was anything to do."""
    run = db.connection().exec_driver_sql
    before = run("SELECT total_changes()").scalar_one()
    run(f"INSERT INTO {fts}({fts}, rank) VALUES ('merge', ?)", (pages,))
    return run("SELECT total_changes()").scalar_one() - before >= 2


def _empty_wal() -> None:
    with closing(writing_engine().raw_connection()) as connection, closing(connection.cursor()) as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if cursor.fetchall()[0][0]:
            logger.warning("Another program is reading the database, so its WAL keeps erased text.")
