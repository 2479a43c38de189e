"""Works through `Inbound` or `Outbound`: each chat's rows in order, and each row by one process at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import exists, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from aivax_app import background, load
from aivax_app.channels.tables import Queued
from aivax_app.store import live
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

Row = TypeVar("Row", bound=Queued)

LEASE = timedelta(seconds=15)

_RENEWAL_SECONDS = 3
_LOOK_AGAIN_SECONDS = 2
_AT_ONCE = 100
_MOST_STALLED = 2000


def wake(db: Db, queue: type[Queued]) -> None:
    live.publish_on_commit(db, _topic(queue), {"type": "changed"})


def held(db: Db, claimed: Row) -> Row | None:
    """The row, locked, if it is still this worker's. Every write about a row begins here."""
    query = select(type(claimed)).filter_by(id=claimed.id, lease=claimed.lease)
    return db.scalar(query.with_for_update())


async def serve(queue: type[Row], work: Callable[[Row], Coroutine[Any, Any, None]]) -> None:
    """`work` deletes or postpones its row. If it does neither, the lease lapses and it is tried again."""
    working: set[asyncio.Task[None]] = set()
    with live.subscribe(_topic(queue)) as changes:

        def finished(task: asyncio.Task[None]) -> None:
            working.discard(task)
            changes.deliver({})

        while True:
            seconds: float = _LOOK_AGAIN_SECONDS
            # Chats that wait for a silent provider must not keep the others waiting.
            stalled = min(load.stalled_by_gateway().total(), _MOST_STALLED)
            for row_id, due_at in await _heads(queue, max(0, _AT_ONCE + stalled - len(working))):
                if (left := (due_at - now()).total_seconds()) > 0:
                    seconds = min(seconds, left)
                elif row := await _claim(queue, row_id):
                    working.add(task := background.spawn(while_leased(work(row), partial(_renew, row))))
                    task.add_done_callback(finished)
            await changes.take(seconds)


async def while_leased(work: Coroutine[Any, Any, None], renew: Callable[[], Awaitable[bool]]) -> None:
    task = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([task], timeout=_RENEWAL_SECONDS))[0]:
            with suppress(OperationalError):
                if not await renew():
                    return
        task.result()
    finally:
        task.cancel()


def _topic(queue: type[Queued]) -> str:
    return f"queue:{queue.__name__}"


@reads
def _heads(db: Db, queue: type[Queued], limit: int) -> list[tuple[Any, datetime]]:
    earlier = aliased(queue)
    is_first = ~exists().where(col(earlier.chat_id) == queue.chat_id, col(earlier.id) < queue.id)
    query = select(col(queue.id), col(queue.due_at)).where(is_first).order_by(col(queue.due_at))
    return list(db.exec(query.limit(limit)))


@writes
def _claim(db: Db, queue: type[Row], row_id: int) -> Row | None:
    due = select(queue).where(queue.id == row_id, queue.due_at <= now())
    if row := db.scalar(due.with_for_update(skip_locked=True)):
        row.lease, row.due_at, row.attempts = new_id(), now() + LEASE, row.attempts + 1
    return row


@writes
def _renew(db: Db, row: Queued) -> bool:
    ours = update(type(row)).filter_by(id=row.id, lease=row.lease)
    return db.exec(ours.values(due_at=now() + LEASE)).rowcount > 0
