"""Works through the queue in two loops, so that words are searchable whatever the embedding model is doing.

Each step can be repeated: after a crash, the passages and vectors that were written are found and kept.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, exists, func, update
from sqlmodel import col, select

from aivax_app.errors import ProviderFailed
from aivax_app.knowledge import index_leases, indexing, passages, vectors
from aivax_app.knowledge.index_leases import Lease
from aivax_app.knowledge.tables import Collection, Document, IndexState, Passage, passage_index
from aivax_app.providers import activity, embeddings
from aivax_app.providers.local import embedding_model
from aivax_app.store import live
from aivax_app.store.database import Db, reads, writes
from aivax_app.store.text_search import Entry

logger = logging.getLogger(__name__)

# For work that another process queued or dropped.
_POLL_SECONDS = 3
_ROWS_PER_WRITE = 100
_PASSAGES_PER_REQUEST = 32
_GIVE_WAY_SECONDS = 0.05
_MAX_RETRY_SECONDS = 60
_FAILURES_BEFORE_SUSPICION = 2


@dataclass
class _Changes:
    """What turns a document's stored passages into those of its text."""

    name: str
    added: list[Passage]
    moved: list[dict[str, int]]
    removed: list[int]


async def keep_splitting() -> None:
    with live.subscribe(indexing.TOPIC) as news:
        while True:
            async with index_leases.taken(IndexState.QUEUED) as lease:
                if lease:
                    await activity.give_way(_GIVE_WAY_SECONDS)
                    for document_id in lease.document_ids:
                        await _split(lease, document_id)
                    live.publish(indexing.TOPIC, {})
                    continue
            await news.take(_POLL_SECONDS)


async def _split(lease: Lease, document_id: str) -> None:
    try:
        changes = await _compare(document_id)
        while changes and await _apply_some(lease, document_id, changes):
            await activity.give_way(_GIVE_WAY_SECONDS)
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
def _apply_some(db: Db, lease: Lease, document_id: str, changes: _Changes) -> bool:
    """Whether more is left. A long document takes many short transactions, between which chats can write."""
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
    with live.subscribe(indexing.TOPIC) as news:
        while True:
            model = await embeddings.current()
            if model.tag != caught_up_with:
                await _catch_up(model)
                caught_up_with = model.tag
            async with index_leases.taken(IndexState.EMBEDDING) as lease:
                pause = await _embed_unless_replaced(lease, model) if lease else None
            if pause is None:
                await news.take(_POLL_SECONDS)
            elif pause:
                await _until_replaced(model, pause)


async def _catch_up(model: embeddings.EmbeddingSettings) -> None:
    await indexing.queue_for_model(model.tag)
    if not model.is_built_in:
        await embedding_model.close()
    elif await _any_passage():
        embedding_model.start()  # So that the first question after a restart does not wait for it.


@reads
def _any_passage(db: Db) -> bool:
    return db.scalar(select(Passage.id).limit(1)) is not None


async def _until_replaced(model: embeddings.EmbeddingSettings, seconds: float | None = None) -> None:
    deadline = asyncio.get_running_loop().time() + (seconds or float("inf"))
    while (left := deadline - asyncio.get_running_loop().time()) > 0:
        await asyncio.sleep(min(1, left))
        if await embeddings.current() != model:
            return


async def _embed_unless_replaced(lease: Lease, model: embeddings.EmbeddingSettings) -> float:
    """An operator who tires of a download or a silent provider need not wait for it to end."""
    work, replaced = asyncio.create_task(_embed(lease, model)), asyncio.create_task(_until_replaced(model))
    try:
        await asyncio.wait([work, replaced], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else 0
    finally:
        work.cancel()
        replaced.cancel()


async def _embed(lease: Lease, model: embeddings.EmbeddingSettings) -> float:
    """Embeds one batch, and returns the seconds to wait before the next."""
    lacking, failures = await _lacking(lease, model.tag)
    texts = [passages.searched_text(passage.heading, passage.content) for passage in lacking]
    suspect = failures >= _FAILURES_BEFORE_SUSPICION
    try:
        results = await embeddings.for_storage(model, texts, suspect=suspect) if texts else []
    except ProviderFailed as failure:
        logger.warning("Indexing waits for the embedding model: %s", failure.cause)
        error = f"Waiting for the embedding model. {failure.cause}"
        await writes(lease.release)(index_error=error, index_attempts=failures + 1)
        return min(_MAX_RETRY_SECONDS, failure.retry_after or 2 ** min(failures, 10))
    await _save(lease, model.tag, list(zip(lacking, results, strict=True)))
    return 0


@reads
def _lacking(db: Db, lease: Lease, tag: str) -> tuple[list[Passage], int]:
    """The next passages to embed, and how often their documents have been tried in vain."""
    wanted = select(Passage).where(
        col(Passage.document_id).in_(lease.document_ids), col(Passage.vector_model).is_distinct_from(tag)
    )
    tries = select(func.max(Document.index_attempts)).where(col(Document.id).in_(lease.document_ids))
    return list(db.exec(wanted.limit(_PASSAGES_PER_REQUEST))), db.scalar(tries) or 0


@writes
def _save(db: Db, lease: Lease, tag: str, results: Sequence[tuple[Passage, bytes | ProviderFailed]]) -> None:
    collections = select(Collection.id).where(col(Collection.id).in_({p.collection_id for p, _ in results}))
    db.exec(collections.order_by(Collection.id).with_for_update(key_share=True)).all()
    held = lease.lock(db)
    vectors.put(db, tag, [(p, v) for p, v in results if isinstance(v, bytes) and p.document_id in held])
    for passage, refusal in results:
        if isinstance(refusal, ProviderFailed):
            error = f"The embedding model refused a passage, which only its words will find. {refusal.cause}"
            failed = {"index_state": IndexState.FAILED.value, "index_error": error}
            lease.release(db, [passage.document_id], vector_model=tag, **failed)
    unfinished = exists().where(
        col(Passage.document_id) == Document.id, col(Passage.vector_model).is_distinct_from(tag)
    )
    done = db.exec(select(Document.id).where(col(Document.id).in_(held), ~unfinished)).all()
    well = {"index_error": None, "index_attempts": 0}
    lease.release(db, done, index_state=IndexState.INDEXED.value, vector_model=tag, **well)
    lease.release(db, **well)
