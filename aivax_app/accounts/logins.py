"""Console logins. The browser holds a random token, and the database only its hash."""

import math
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlmodel import SQLModel, col, select

from aivax_app.accounts import passwords, staff
from aivax_app.accounts.staff import Account, Member
from aivax_app.errors import NotAuthenticated, RateLimited
from aivax_app.store.columns import created, now, owned_by, primary_id, text
from aivax_app.store.database import Db, lock_name, reads, writes
from aivax_app.store.secrets import derive, fingerprint, random_token

LIFETIME = timedelta(days=14)
_MAX_ATTEMPTS = 10
_ATTEMPT_WINDOW = timedelta(minutes=15)


class Login(SQLModel, table=True):
    __tablename__ = "staff_login"  # pyright: ignore[reportAssignmentType]

    fingerprint: str = text(primary_key=True)
    account_id: str = owned_by("staff_account", index=True)
    created_at: datetime = created()


class Attempt(SQLModel, table=True):
    __tablename__ = "login_attempt"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    key: str = text(index=True)
    created_at: datetime = created(index=True)


async def sign_in(email: str, password: str, address: str) -> str:
    # Counted by address too, so that a stranger cannot lock a member out.
    key = derive("login", f"{address} {staff.plain_email(email)}").hex()
    await _count_attempt(key)
    account = await staff.with_email(email)
    if not await passwords.matches(password, account.password_hash if account else None) or not account:
        raise NotAuthenticated("The email or the password is wrong.")
    await _forget_attempts(key)
    return await start(account.member)


@writes
def start(db: Db, member: Member) -> str:
    db.exec(delete(Login).where(col(Login.created_at) < now() - LIFETIME))
    token = random_token()
    db.add(Login(fingerprint=fingerprint(token), account_id=member.id))
    return token


@reads
def member_for(db: Db, token: str) -> Member | None:
    query = select(Account).join(Login).where(Login.fingerprint == fingerprint(token))
    account = db.scalar(query.where(Login.created_at > now() - LIFETIME))
    return account.member if account else None


@writes
def end(db: Db, token: str) -> None:
    db.exec(delete(Login).where(col(Login.fingerprint) == fingerprint(token)))


@writes
def _count_attempt(db: Db, key: str) -> None:
    lock_name(db, key)
    db.exec(delete(Attempt).where(col(Attempt.created_at) < now() - _ATTEMPT_WINDOW))
    times = list(db.exec(select(col(Attempt.created_at)).where(Attempt.key == key)))
    if len(times) >= _MAX_ATTEMPTS:
        seconds = math.ceil((min(times) + _ATTEMPT_WINDOW - now()).total_seconds())
        message = f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min."
        raise RateLimited(message, retry_after=seconds)
    db.add(Attempt(key=key))


@writes
def _forget_attempts(db: Db, key: str) -> None:
    db.exec(delete(Attempt).where(col(Attempt.key) == key))
