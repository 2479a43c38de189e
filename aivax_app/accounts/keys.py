"""API keys. Only a hash is kept, so a key is seen once, when it is made."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field
from sqlalchemy import Executable, bindparam, update
from sqlmodel import SQLModel, col, select

from aivax_app import background
from aivax_app.accounts import audit
from aivax_app.errors import NotAuthenticated, NotFound
from aivax_app.store.columns import created, now, primary_id, text
from aivax_app.store.database import Db, looks_up, reads, writes
from aivax_app.store.prepared import Prepared, shared_record
from aivax_app.store.secrets import fingerprint, random_token
from aivax_app.wire import Name, Wire

_PREFIXES = {"private": "sk-aiv-acc", "public": "pk-aiv-"}
_LAST_USE_PRECISION = timedelta(minutes=5)


class ApiKey(SQLModel, table=True):
    __tablename__ = "api_key"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    label: str = text()
    type: str = text()
    fingerprint: str = text(unique=True)
    preview: str = text()
    created_at: datetime = created()
    expires_at: datetime | None = None
    last_used_at: datetime | None = None

    @property
    def is_public(self) -> bool:
        return self.type == "public"


class NewKey(Wire):
    label: Name
    type: Literal["private", "public"] = "private"
    duration: int = Field(default=-1, le=36_500, description="Days until it expires. Negative: never.")


@writes
def create(db: Db, new: NewKey) -> tuple[ApiKey, str]:
    prefix = _PREFIXES[new.type]
    secret = random_token(prefix)
    key = ApiKey(
        label=new.label,
        type=new.type,
        fingerprint=fingerprint(secret),
        preview=f"{prefix}…{secret[-4:]}",
        expires_at=now() + timedelta(days=new.duration) if new.duration >= 0 else None,
    )
    db.add(key)
    audit.record.within(db, None, "key.created", key.label, key.type)
    return key, secret


@reads
def list_all(db: Db) -> list[ApiKey]:
    return list(db.exec(select(ApiKey).order_by(col(ApiKey.id).desc())))


@writes
def revoke(db: Db, key_id: str) -> None:
    key = db.get(ApiKey, key_id, with_for_update=True)
    if key is None:
        raise NotFound("No such API key.")
    db.delete(key)
    audit.record.within(db, None, "key.revoked", key.label, key.type)


async def authenticate(secret: str) -> ApiKey:
    key = await _find(fingerprint(secret))
    if key is None:
        raise NotAuthenticated("This API key is not known.")
    if key.expires_at and key.expires_at <= now():
        raise NotAuthenticated("This API key has expired.")
    if key.last_used_at is None or now() - key.last_used_at > _LAST_USE_PRECISION:
        background.spawn(_mark_used(key.id))
    return key


@looks_up
def _find(db: Db, wanted: str) -> ApiKey | None:
    row = _by_fingerprint.first(db, {"wanted": wanted})
    return shared_record(ApiKey, row) if row else None


@Prepared
def _by_fingerprint() -> Executable:
    return select(ApiKey).where(ApiKey.fingerprint == bindparam("wanted"))


@writes
def _mark_used(db: Db, key_id: str) -> None:
    db.exec(update(ApiKey).where(col(ApiKey.id) == key_id).values(last_used_at=now()))
