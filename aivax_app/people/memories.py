"""What a model was asked to remember about a person."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, LargeBinary
from sqlalchemy import delete as sql_delete
from sqlmodel import Field, SQLModel, col, select

from aivax_app.errors import InvalidInput, NotFound
from aivax_app.people.belongings import Holder
from aivax_app.store.columns import created, now, owned_by, primary_id, text
from aivax_app.store.database import Db, reads, writes
from aivax_app.store.text_search import Entry, TextIndex

MAX_PER_PERSON = 1000
MAX_BYTES = 10 * 1024
MAX_FOUND = 10


class Memory(SQLModel, table=True):
    id: str = primary_id()
    person_id: str = owned_by("person", index=True)
    # No foreign key: a memory outlives the gateway that saved it.
    gateway_id: str = text()
    content: str = text()
    created_at: datetime = created()
    updated_at: datetime = created()
    expires_at: datetime | None = Field(default=None, index=True)
    vector_model: str | None = text(None)
    vector: bytes | None = Field(default=None, sa_type=LargeBinary)


_index = TextIndex(Memory)


@writes
def save(db: Db, holder: Holder, memory_id: str | None, content: str | None, days: int | None) -> Memory:
    """Changes what is given. Without an id, the memory is new, unless the same words are there already."""
    if content and len(content.encode(errors="replace")) > MAX_BYTES:
        raise InvalidInput(f"A memory holds at most {MAX_BYTES:,} bytes.")
    holder.lock(db)
    memory = _get(db, holder, memory_id) if memory_id else _same_or_new(db, holder, content or "")
    memory.content = content or memory.content
    memory.updated_at = now()
    if days or not memory_id:
        memory.expires_at = now() + timedelta(days=days) if days else None
    db.add(memory)
    db.flush()
    _index.put(db, [Entry(memory.id, memory.person_id, memory.content)])
    return memory


@writes
def delete(db: Db, holder: Holder, memory_id: str) -> None:
    holder.lock(db)
    db.delete(_get(db, holder, memory_id))


@reads
def search(db: Db, holder: Holder, query: str | None) -> list[Memory]:
    """The best matches or, without a query, the newest."""
    wanted = select(Memory).where(_live(holder))
    if query:
        found = _index.matches(query, owners=[holder.person_id])
        wanted = wanted.join(found, found.c.source_id == Memory.id).order_by(found.c.score.desc())
    return list(db.exec(wanted.order_by(col(Memory.updated_at).desc()).limit(MAX_FOUND)))


@writes
def forget_expired(db: Db) -> None:
    db.exec(sql_delete(Memory).where(col(Memory.expires_at) <= now()))


def _live(holder: Holder) -> ColumnElement[bool]:
    expiry = col(Memory.expires_at)
    return holder.reaches(Memory) & (expiry.is_(None) | (expiry > now()))


def _get(db: Db, holder: Holder, memory_id: str) -> Memory:
    if memory := db.scalar(select(Memory).where(_live(holder), Memory.id == memory_id)):
        return memory
    raise NotFound("No memory has this id. Leave out the id to save a new one.")


def _same_or_new(db: Db, holder: Holder, content: str) -> Memory:
    if same := db.scalar(select(Memory).where(_live(holder), Memory.content == content)):
        return same
    holder.check_room(db, Memory, MAX_PER_PERSON, "memories")
    return Memory(person_id=holder.person_id, gateway_id=holder.gateway_id, content=content)
