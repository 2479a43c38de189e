"""The audit trail. Each door sets the current actor, so services need not be passed one."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import StringConstraints
from sqlalchemy import or_
from sqlmodel import SQLModel, col, select

from aivax_app.accounts.staff import Member
from aivax_app.core.wire import Wire
from aivax_app.store import paging
from aivax_app.store.columns import created, serial_id, text
from aivax_app.store.database import Db, reads, writes

_MAX_TEXT_LENGTH = 2000


@dataclass(frozen=True)
class Actor:
    kind: str
    id: str = ""
    label: str = ""


SERVER = Actor("server")
COMMAND_LINE = Actor("command")

_current: ContextVar[Actor | Member] = ContextVar("actor", default=SERVER)


class Entry(SQLModel, table=True):
    """Stores names and no foreign keys, so that an entry outlives its actor and its target."""

    __tablename__ = "audit_entry"  # pyright: ignore[reportAssignmentType]

    id: int | None = serial_id()
    created_at: datetime = created()
    actor_kind: str = text()
    actor_id: str = text()
    actor: str = text()
    action: str = text()
    target: str = text()
    detail: str = text()


class Search(Wire):
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


def act_as(actor: Actor | Member) -> None:
    """Sets the actor for the rest of this task, its transactions and the tasks that it starts."""
    _current.set(actor)


def current() -> Actor:
    return _as_actor(_current.get())


def _as_actor(actor: Actor | Member) -> Actor:
    return Actor("member", actor.id, actor.email) if isinstance(actor, Member) else actor


@writes
def record(db: Db, actor: Actor | Member | None, action: str, target: str, detail: str = "") -> None:
    """`actor` None is the current one. `action` reads "gateway.updated", and `target` is the thing's name.

    `detail` may name fields, but never holds their values.
    """
    who = _as_actor(actor) if actor else current()
    db.add(
        Entry(
            actor_kind=who.kind,
            actor_id=who.id,
            actor=who.label,
            action=action,
            target=target[:_MAX_TEXT_LENGTH],
            detail=detail[:_MAX_TEXT_LENGTH],
        )
    )


def record_edit(
    db: Db, action: str, target: str, before: Mapping[str, Any], after: Mapping[str, Any]
) -> None:
    """Records which fields changed. An edit that changes nothing leaves no entry."""
    if changed := [name for name, value in after.items() if before.get(name) != value]:
        record.within(db, None, action, target, ", ".join(changed))


@reads
def latest(
    db: Db, limit: int, before: int | None, containing: str, or_actions: Sequence[str]
) -> paging.Page[Entry]:
    query = select(Entry).order_by(col(Entry.id).desc())
    if before is not None:
        query = query.where(col(Entry.id) < before)
    if containing:
        columns = (Entry.actor, Entry.target, Entry.detail)
        holds_it = (col(column).icontains(containing, autoescape=True) for column in columns)
        query = query.where(or_(*holds_it, col(Entry.action).in_(or_actions)))
    return paging.fetch(db, query, limit)
