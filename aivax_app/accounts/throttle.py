"""Slows down the guessing of passwords."""

import math
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlmodel import SQLModel, col, select

from aivax_app.core.errors import RateLimited
from aivax_app.store import rate_limits
from aivax_app.store.columns import created, now, primary_id, text
from aivax_app.store.database import Db, lock_name, writes
from aivax_app.store.rate_limits import RateEvent
from aivax_app.store.secrets import derive

_WINDOW = timedelta(minutes=15)
_MAX_FOR_ONE_EMAIL = 10
_MAX_FOR_ALL_EMAILS = 100


class Attempt(SQLModel, table=True):
    """No longer written. The table stays for replicas that still run an earlier release."""

    __tablename__ = "login_attempt"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    key: str = text(index=True)
    created_at: datetime = created(index=True)


@writes
def count(db: Db, source: str, email: str) -> None:
    """Call before checking the password, so that concurrent guesses count too.

    Nothing is counted by email alone: a stranger could then lock a member out.
    """
    lock_name(db, _key(source))
    moment = now()
    for key, most in ((_key(source, email), _MAX_FOR_ONE_EMAIL), (_key(source), _MAX_FOR_ALL_EMAILS)):
        if seconds := rate_limits.count(db, key, most, _WINDOW, moment):
            message = f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min."
            raise RateLimited(message, retry_after=seconds)


@writes
def forgive(db: Db, source: str, email: str) -> None:
    """Forgets the attempts at this email. The source's attempts at others still count."""
    lock_name(db, _key(source))
    # Each attempt is an event under both keys, with the same time.
    times = db.exec(select(RateEvent.at).where(RateEvent.key == _key(source, email))).all()
    keys = [_key(source), _key(source, email)]
    db.exec(delete(RateEvent).where(col(RateEvent.key).in_(keys), col(RateEvent.at).in_(times)))


def _key(*parts: str) -> str:
    return "login:" + derive("login", " ".join(parts)).hex()
