"""Work that kept failing. It stays in its queue's table, so whatever erases a waiting row erases it too."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, exists, func, update
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from aivax_app.core.errors import NotFound
from aivax_app.jobs.queues import BY_NAME, Queue
from aivax_app.jobs.tables import Queued
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads, writes

KEPT = timedelta(days=7)

_OF_ITS_PAST = {"id", "due_at", "lease", "attempts", "failures", "error", "set_aside_at", "created_at"}


def count(db: Db, queue: Queue[Any]) -> int:
    return db.exec(select(func.count()).select_from(queue.table).where(*_pieces_of_work(queue))).one()


@reads
def total(db: Db) -> int:
    return sum(count(db, queue) for queue in BY_NAME.values())


def latest(db: Db, queue: Queue[Any], limit: int | None = None) -> list[Any]:
    """One row for each piece of work: the first of those that go together."""
    order = col(queue.table.set_aside_at).desc(), col(queue.table.id).desc()
    return list(db.exec(select(queue.table).where(*_pieces_of_work(queue)).order_by(*order).limit(limit)))


def retry(db: Db, queue: Queue[Any], row_id: int) -> None:
    """Requeues the work last in its key. In its old place it could run at the same time as a later row."""
    rows = _locked(db, queue, row_id)
    for row in rows:
        db.add(queue.table(**row.model_dump(exclude={*_OF_ITS_PAST, *queue.counters})))
        db.flush()
    for row in rows:
        db.delete(row)
    queue.wake(db)


def discard(db: Db, queue: Queue[Any], row_id: int) -> None:
    for row in _locked(db, queue, row_id):
        db.delete(row)


def all_queued(db: Db, cause: str, *, before: datetime, since: datetime | None = None) -> None:
    for queue in BY_NAME.values():
        queued_at = col(queue.table.created_at)
        these = [queued_at < before, col(queue.table.set_aside_at).is_(None), *queue.own()]
        these += [queued_at >= since] if since else []
        db.exec(update(queue.table).where(*these).values(set_aside_at=now(), lease="", error=cause))


@writes
def sweep_old(db: Db) -> None:
    for table in {queue.table for queue in BY_NAME.values()}:
        db.exec(delete(table).where(col(table.set_aside_at) < now() - KEPT))


def _pieces_of_work(queue: Queue[Any]) -> list[Any]:
    table, earlier = queue.table, aliased(queue.table)
    conditions = [col(table.set_aside_at).is_not(None), *queue.own()]
    if queue.together:
        same = (getattr(earlier, name) == getattr(table, name) for name in (queue.key, queue.together))
        conditions.append(~exists().where(*same, col(earlier.id) < table.id))
    return conditions


def _locked(db: Db, queue: Queue[Any], row_id: int) -> list[Queued]:
    table = queue.table
    aside = select(table).where(col(table.set_aside_at).is_not(None), *queue.own()).with_for_update()
    if (first := db.scalar(aside.where(table.id == row_id))) is None:
        raise NotFound("This work is no longer set aside.")
    return list(db.exec(aside.where(*queue.with_its_fellows(first)).order_by(col(table.id))))
