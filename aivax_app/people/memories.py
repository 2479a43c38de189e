"""What a model was asked to remember about a person."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, LargeBinary, update
from sqlalchemy import delete as sql_delete
from sqlmodel import Field, col, select

from aivax_app.core import background
from aivax_app.core.errors import InvalidInput, NotFound, ProviderFailed
from aivax_app.people.belongings import Holder
from aivax_app.providers import embeddings
from aivax_app.store.columns import Entity, created, now, owned_by, text
from aivax_app.store.database import Db, reads, writes
from aivax_app.store.search.score_fusion import fuse
from aivax_app.store.search.text_search import Entry, TextIndex
from aivax_app.store.search.word_match import best_matches

MAX_PER_PERSON = 1000
MAX_BYTES = 10 * 1024
MAX_FOUND = 10
_MIN_SCORE = 0.25
_EMBEDDED_PER_SEARCH = 64


class Memory(Entity, table=True):
    person_id: str = owned_by("person", index=True)
    # No foreign key: a memory outlives the gateway that saved it.
    gateway_id: str = text()
    content: str = text()
    updated_at: datetime = created()
    expires_at: datetime | None = Field(default=None, index=True)
    vector_model: str | None = text(None)
    vector: bytes | None = Field(default=None, sa_type=LargeBinary)


_index = TextIndex(Memory)


@writes
def save(db: Db, holder: Holder, memory_id: str | None, content: str | None, days: int | None) -> Memory:
    """Adds a memory, or changes the given fields of one. The same text is never added twice."""
    if content and len(content.encode(errors="replace")) > MAX_BYTES:
        raise InvalidInput(f"A memory holds at most {MAX_BYTES:,} bytes.")
    holder.lock(db)
    memory = _get(db, holder, memory_id) if memory_id else _same_or_new(db, holder, content or "")
    if content and content != memory.content:
        memory.content, memory.vector, memory.vector_model = content, None, None
    memory.updated_at = now()
    if days or not memory_id:
        memory.expires_at = now() + timedelta(days=days) if days else None
    db.add(memory)
    db.flush()
    _index.put(db, [Entry(memory.id, memory.person_id, memory.content)])
    return memory


def reindex(db: Db, person_id: str) -> None:
    """Rebuilds a person's text index, after memories were moved to them from another person."""
    theirs = db.exec(select(Memory.id, Memory.content).where(Memory.person_id == person_id))
    _index.put(db, [Entry(memory_id, person_id, content) for memory_id, content in theirs])


@writes
def delete(db: Db, holder: Holder, memory_id: str) -> None:
    holder.lock(db)
    db.delete(_get(db, holder, memory_id))


async def search(holder: Holder, query: str | None) -> list[Memory]:
    """The best matches by words and meaning or, without a query, the newest."""
    newest = await _newest(holder, MAX_FOUND)
    if not (query and newest):
        return newest
    model = await embeddings.current()
    vectors = await embeddings.for_queries(model, [query])
    # Memories are embedded when first searched, which also handles a change of embedding model.
    if vectors and (lacking := await _newest(holder, _EMBEDDED_PER_SEARCH, without_vector=model.tag)):
        await asyncio.wait([background.spawn(_embed(model, lacking))], timeout=embeddings.QUERY_SECONDS)
    return await _best(holder, query, model, vectors[0] if vectors else None)


@reads
def _newest(db: Db, holder: Holder, limit: int, without_vector: str | None = None) -> list[Memory]:
    wanted = select(Memory).where(_live(holder))
    if without_vector:
        wanted = wanted.where(col(Memory.vector_model).is_distinct_from(without_vector))
    return list(db.exec(wanted.order_by(col(Memory.updated_at).desc()).limit(limit)))


async def _embed(model: embeddings.EmbeddingSettings, lacking: list[Memory]) -> None:
    with suppress(ProviderFailed):  # On failure, words still find them, and the next search retries.
        vectors = await embeddings.for_storage(model, [memory.content for memory in lacking])
        await _keep_vectors(model.tag, list(zip(lacking, vectors, strict=True)))


@writes
def _keep_vectors(db: Db, tag: str, results: list[tuple[Memory, bytes | ProviderFailed]]) -> None:
    for memory, vector in results:
        unchanged = update(Memory).filter_by(id=memory.id, content=memory.content)
        db.exec(unchanged.values(vector_model=tag, vector=vector if isinstance(vector, bytes) else None))


@reads
def _best(
    db: Db, holder: Holder, query: str, model: embeddings.EmbeddingSettings, vector: bytes | None
) -> list[Memory]:
    reachable = select(Memory.id).where(_live(holder))
    words = best_matches(db, _index, query, [holder.person_id], MAX_PER_PERSON, reachable)
    similarities: dict[str, float] = {}
    if vector:
        import numpy as np

        stored = select(Memory.id, Memory.vector).where(_live(holder), Memory.vector_model == model.tag)
        similarities = {
            memory_id: model.similarity(float(np.frombuffer(other, "<f4") @ np.frombuffer(vector, "<f4")))
            for memory_id, other in db.exec(stored)
            if other and len(other) == len(vector)
        }
    scores = fuse(words, similarities)
    related = (key for key, score in scores.items() if score.text or score.final >= _MIN_SCORE)
    best = sorted(related, key=lambda key: (scores[key].final, key), reverse=True)[:MAX_FOUND]
    return [db.get_one(Memory, memory_id) for memory_id in best]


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
