"""The rate limiter: a sliding window of events for each key, kept in the database so that replicas agree."""

import math
from datetime import datetime, timedelta

from sqlalchemy import Executable, Index, bindparam, delete
from sqlmodel import SQLModel, col, select

from aivax_app.store.columns import created, now, serial_id, text
from aivax_app.store.database import Db, insert, writes
from aivax_app.store.prepared import Prepared

LONGEST_WINDOW = timedelta(hours=1)


class RateEvent(SQLModel, table=True):
    """A key that ends in `:<person id>` is exported and erased with that person."""

    __tablename__ = "rate_event"  # pyright: ignore[reportAssignmentType]
    __table_args__ = (Index(None, "key", "at"),)

    id: int | None = serial_id()
    key: str = text()
    at: datetime = created()


def count(db: Db, key: str, limit: int, window: timedelta, at: datetime | None = None) -> int:
    """Counts an event and returns 0 or, at the limit, counts nothing and returns the seconds to wait.

    The caller holds a lock that covers `key`: a row's, or `lock_name`.
    """
    assert window <= LONGEST_WINDOW, "Older events are deleted."
    at = at or now()
    if oldest := _nth_newest.first(db, {"key": key, "since": at - window, "skipped": limit - 1}):
        return math.ceil((oldest[0] + window - at).total_seconds())
    _new_event.run(db, {"key": key, "at": at})
    return 0


@Prepared
def _nth_newest() -> Executable:
    return (
        select(col(RateEvent.at))
        .where(RateEvent.key == bindparam("key"), RateEvent.at > bindparam("since"))
        .order_by(col(RateEvent.at).desc())
        .offset(bindparam("skipped"))
        .limit(1)
    )


@Prepared
def _new_event() -> Executable:
    return insert(RateEvent).inline()


@writes
def forget_old_events(db: Db) -> None:
    db.exec(delete(RateEvent).where(col(RateEvent.at) < now() - LONGEST_WINDOW))
