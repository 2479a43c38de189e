"""Who changed, exported or erased what. Each door says who is acting, so that services need not be told."""

from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import SQLModel

from aivax_app.accounts.staff import Member
from aivax_app.store.columns import created, serial_id, text
from aivax_app.store.database import Db, writes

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
    """Holds names and no references, so that it outlives the member and the thing."""

    __tablename__ = "audit_entry"  # pyright: ignore[reportAssignmentType]

    id: int | None = serial_id()
    created_at: datetime = created()
    actor_kind: str = text()
    actor_id: str = text()
    actor: str = text()
    action: str = text()
    target: str = text()
    detail: str = text()


def act_as(actor: Actor | Member) -> None:
    """Holds for the rest of this task, its transactions and the tasks that it starts."""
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
