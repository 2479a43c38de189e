"""Pauses all outgoing work after a restore, since the restored queues may hold work that was already done."""

from datetime import datetime

from sqlalchemy import delete

from aivax_app.store import values
from aivax_app.store.database import Db, reads

STORED_AS = "outgoing_work_held_since"


@reads
def since(db: Db) -> datetime | None:
    stored = values.get.within(db, STORED_AS)
    return datetime.fromisoformat(stored) if stored else None


def begin(db: Db, moment: datetime) -> None:
    values.put.within(db, STORED_AS, moment.isoformat())


def end(db: Db) -> bool:
    """Returns False if there was no hold to end."""
    return db.exec(delete(values.Value).filter_by(name=STORED_AS)).rowcount > 0
