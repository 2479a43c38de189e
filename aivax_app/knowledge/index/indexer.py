"""Indexes documents. Splitting and embedding are separate loops, so text search never waits for a model.

Each step can be repeated: after a crash, the passages and vectors that were written are found and kept.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, exists, func, update
from sqlmodel import col, select

from aivax_app.core import load
from aivax_app.core.errors import ProviderFailed
from aivax_app.jobs.backoff import Backoff
from aivax_app.jobs.leases import Lease, Leases
from aivax_app.knowledge.index import index_queue, passages, vectors
from aivax_app.knowledge.tables import Collection, Document, IndexState, Passage, passage_index
from aivax_app.providers import embeddings
from aivax_app.providers.local import embedding_models
from aivax_app.store import live
from aivax_app.store.database import Db, reads, writes
from aivax_app.store.search.text_search import Entry

logger = logging.getLogger(__name__)

# Polling finds work that another process queued or abandoned.
_POLL_SECONDS = 3
_ROWS_PER_WRITE = 100
_PASSAGES_PER_REQUEST = 32
_GIVE_WAY_SECONDS = 0.05
_DOCUMENTS_PER_LEASE = 32
_FAILURES_BEFORE_SUSPICION = 2
_BACKOFF = Backoff(longest=60)
# An edit clears the lease holder, so that an indexer working on the old text loses its lease.
_LEASES = Leases(Document, holder="lease_holder", waits=False)
_WELL: dict[str, Any] = {"index_error": None, "index_attempts": 0}


@dataclass
class _Changes:
    """The difference between a document's stored passages and those of its current text."""

    name: str
    added: list[Passage]
    moved: list[dict[str, int]]
    removed: list[int]


@asynccontextmanager
async def _taken(state: IndexState) -> AsyncIterator[Lease[Document] | None]:
    lease = await _LEASES.take(Document.index_state == state.value, limit=_DOCUMENTS_PER_LEASE)
    try:
        yield lease
    finally:
        if lease:
            await writes(lease.release)()


async def keep_splitting() -> None:
    with live.subscribe(index_queue.TOPIC) as news:
        while True:
            async with _taken(IndexState.QUEUED) as lease:
                if lease:
                    await lease.during(_split_each(lease))
                    live.publish(index_queue.TOPIC, {})
                    continue
            await news.take(_POLL_SECONDS)


async def _split_each(lease: Lease[Document]) -> None:
    await load.give_way(_GIVE_WAY_SECONDS)
    for document_id in lease.ids:
        await _split(lease, document_id)


async def _split(lease: Lease[Document], document_id: str) -> None:
    try:
        changes = await _compare(document_id)
        while changes and await _apply_some(lease, document_id, changes):
            await load.give_way(_GIVE_WAY_SECONDS)
    except Exception:  # One document must not hold up the queue.
        logger.exception("Document %s could not be split", document_id)
        error = "It could not be split into passages. The server's log has the cause."
        await writes(lease.release)([document_id], index_state=IndexState.FAILED.value, index_error=error)


@reads
def _compare(db: Db, document_id: str) -> _Changes | None:
    document = db.get(Document, document_id)
    if document is None:
        return None
    stored: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    rows = select(Passage.id, Passage.position, Passage.heading, Passage.content)
    for passage_id, position, heading, content in db.exec(rows.filter_by(document_id=document_id)):
        stored[heading, content].append((passage_id, position))
    # Without a title, a name such as a product code may be all that says what the document is about.
    changes = _Changes("" if document.title else document.name, [], [], [])
    place = {"collection_id": document.collection_id, "document_id": document_id}
    for position, piece in enumerate(passages.split(document.title, document.contents)):
        if not stored[piece]:
            changes.added.append(Passage.model_validate(place | piece._asdict() | {"position": position}))
            continue
        passage_id, was_at = stored[piece].pop(0)
        if was_at != position:
            changes.moved.append({"id": passage_id, "position": position})
    changes.removed = [passage_id for left in stored.values() for passage_id, _ in left]
    return changes


@writes
def _apply_some(db: Db, lease: Lease[Document], document_id: str, changes: _Changes) -> bool:
    """Applies one batch, and returns whether more is left. Short transactions let chats write in between."""
    if not lease.lock(db, [document_id]):
        return False
    some = slice(_ROWS_PER_WRITE)
    if added := changes.added[some]:
        db.add_all(added)
        db.flush()
        texts = (f"{changes.name}\n{passages.searched_text(p.heading, p.content)}" for p in added)
        passage_index.put(db, [Entry(p.id, p.collection_id, t) for p, t in zip(added, texts, strict=True)])
    if changes.moved:
        db.exec(update(Passage), params=changes.moved[some])
    if changes.removed:
        db.exec(delete(Passage).where(col(Passage.id).in_(changes.removed[some])))
    del changes.added[some], changes.moved[some], changes.removed[some]
    if changes.added or changes.moved or changes.removed:
        return True
    lease.release(db, [document_id], index_state=IndexState.EMBEDDING.value)
    return False


async def keep_embedding() -> None:
    caught_up_with = None
    with live.subscribe(index_queue.TOPIC) as news:
        while True:
            model = await embeddings.current()
            if model.tag != caught_up_with:
                await _catch_up(model)
                caught_up_with = model.tag
            async with _taken(IndexState.EMBEDDING) as lease:
                pause = (await lease.during(_embed_unless_replaced(lease, model)) or 0) if lease else None
            if pause is None:
                await news.take(_POLL_SECONDS)
            elif pause:
                await _until_replaced(model, pause)


async def _catch_up(model: embeddings.EmbeddingSettings) -> None:
    await index_queue.queue_for_model(model.tag)
    await asyncio.gather(*(local.close() for tag, local in embedding_models.items() if tag != model.tag))
    if model.is_built_in and await _any_passage():
        model.local.start()  # So that the first question after a restart does not wait for it.


@reads
def _any_passage(db: Db) -> bool:
    return db.scalar(select(Passage.id).limit(1)) is not None


async def _until_replaced(model: embeddings.EmbeddingSettings, seconds: float | None = None) -> None:
    deadline = asyncio.get_running_loop().time() + (seconds or float("inf"))
    while (left := deadline - asyncio.get_running_loop().time()) > 0:
        await asyncio.sleep(min(1, left))
        if await embeddings.current() != model:
            return


async def _embed_unless_replaced(lease: Lease[Document], model: embeddings.EmbeddingSettings) -> float:
    """Stops embedding as soon as the model is changed, even during a download or a hanging request."""
    work, replaced = asyncio.create_task(_embed(lease, model)), asyncio.create_task(_until_replaced(model))
    try:
        await asyncio.wait([work, replaced], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else 0
    finally:
        work.cancel()
        replaced.cancel()


async def _embed(lease: Lease[Document], model: embeddings.EmbeddingSettings) -> float:
    """Embeds what the documents lack, and returns the seconds to wait before trying more.

    The passages are listed once, and a document's row is updated only at its end, since SQLite rewrites the
    whole text when any column changes. Doing either for each batch would make the cost quadratic.
    """
    lacking, failures = await _lacking(lease, model.tag)
    last_at = dict.fromkeys(lease.ids, 0) | {document_id: at for at, (_, document_id) in enumerate(lacking)}
    for start in range(0, len(lacking) or 1, _PASSAGES_PER_REQUEST):
        end = start + _PASSAGES_PER_REQUEST
        batch = await _still_held(lease, [passage_id for passage_id, _ in lacking[start:end]])
        texts = [passages.searched_text(passage.heading, passage.content) for passage in batch]
        suspect = failures >= _FAILURES_BEFORE_SUSPICION
        try:
            results = await embeddings.for_storage(model, texts, suspect=suspect) if texts else []
        except ProviderFailed as failure:
            return await _postpone(lease, failure, failures + 1)
        ending = [document_id for document_id, at in last_at.items() if start <= at < end]
        await _save(lease, model.tag, list(zip(batch, results, strict=True)), ending)
        if failures and texts:
            await writes(lease.save)(**_WELL)
            failures = 0
    return 0


async def _postpone(lease: Lease[Document], failure: ProviderFailed, failures: int) -> float:
    logger.warning("Indexing waits for the embedding model: %s", failure.cause)
    seconds = min(_BACKOFF.longest, _BACKOFF.seconds(failures, failure.retry_after))
    error = f"Waiting for the embedding model. {failure.cause}"
    await writes(lease.release)(index_error=error, index_attempts=failures)
    return seconds


@reads
def _lacking(db: Db, lease: Lease[Document], tag: str) -> tuple[list[tuple[int, str]], int]:
    """The (passage id, document id) pairs that lack a vector, and the number of failed attempts so far."""
    wanted = select(Passage.id, Passage.document_id).where(
        col(Passage.document_id).in_(lease.ids), col(Passage.vector_model).is_distinct_from(tag)
    )
    tries = select(func.max(Document.index_attempts)).where(col(Document.id).in_(lease.ids))
    return list(db.exec(wanted.order_by(col(Passage.document_id), col(Passage.id)))), db.scalar(tries) or 0


@reads
def _still_held(db: Db, lease: Lease[Document], passage_ids: list[int]) -> list[Passage]:
    is_held = exists().where(
        col(Document.id) == Passage.document_id, col(Document.lease_holder) == lease.holder
    )
    return list(db.exec(select(Passage).where(col(Passage.id).in_(passage_ids), is_held)))


@writes
def _save(
    db: Db,
    lease: Lease[Document],
    tag: str,
    results: Sequence[tuple[Passage, bytes | ProviderFailed]],
    ending: list[str],
) -> None:
    """Stores a batch's vectors. `ending` lists the documents whose last passage is in this batch."""
    collections = select(Collection.id).where(col(Collection.id).in_({p.collection_id for p, _ in results}))
    db.exec(collections.order_by(Collection.id).with_for_update(key_share=True)).all()
    held = lease.lock(db)
    vectors.put(db, tag, [(p, v) for p, v in results if isinstance(v, bytes) and p.document_id in held])
    for passage, refusal in results:
        if isinstance(refusal, ProviderFailed):
            error = f"The embedding model refused a passage, which only its words will find. {refusal.cause}"
            failed: dict[str, Any] = {"index_state": IndexState.FAILED.value, "index_error": error}
            lease.release(db, [passage.document_id], vector_model=tag, **failed)
    unfinished = exists().where(
        col(Passage.document_id) == Document.id, col(Passage.vector_model).is_distinct_from(tag)
    )
    if ending:
        done = db.exec(select(Document.id).where(col(Document.id).in_(ending), ~unfinished)).all()
        lease.release(db, done, index_state=IndexState.INDEXED.value, vector_model=tag, **_WELL)
