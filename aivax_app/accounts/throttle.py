"""Slows down the guessing of passwords."""

import math
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlmodel import SQLModel, col, select

from aivax_app.core.errors import RateLimited
from aivax_app.store.columns import created, now, primary_id, text
from aivax_app.store.database import Db, lock_name, writes
from aivax_app.store.secrets import derive

_WINDOW = timedelta(minutes=15)
_MAX_FOR_ONE_EMAIL = 10
_MAX_FOR_ALL_EMAILS = 100


class Attempt(SQLModel, table=True):
    __tablename__ = "login_attempt"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    key: str = text(index=True)
    created_at: datetime = created(index=True)


@writes
def count(db: Db, source: str, email: str) -> None:
    """Call before the check, so that guesses sent side by side count too.

    Nothing is counted by email alone: a stranger could then lock a member out.
    """
    lock_name(db, _key(source))
    db.exec(delete(Attempt).where(col(Attempt.created_at) < now() - _WINDOW))
    moment = now()
    for key, most in ((_key(source, email), _MAX_FOR_ONE_EMAIL), (_key(source), _MAX_FOR_ALL_EMAILS)):
        times = list(db.exec(select(col(Attempt.created_at)).where(Attempt.key == key)))
        if len(times) >= most:
            seconds = math.ceil((min(times) + _WINDOW - moment).total_seconds())
            message = f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min."
            raise RateLimited(message, retry_after=seconds)
        db.add(Attempt(key=key, created_at=moment))


@writes
def forgive(db: Db, source: str, email: str) -> None:
    """Forgets the attempts at this email. The source's attempts at others still count."""
    lock_name(db, _key(source))
    own = Attempt.key == _key(source, email)
    times = list(db.exec(select(col(Attempt.created_at)).where(own)))
    keys = [_key(source), _key(source, email)]
    db.exec(delete(Attempt).where(col(Attempt.key).in_(keys), col(Attempt.created_at).in_(times)))


def _key(*parts: str) -> str:
    return derive("login", " ".join(parts)).hex()
