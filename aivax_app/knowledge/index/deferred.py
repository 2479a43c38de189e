"""Documents that are not indexed until they are needed, so that a first start downloads no model."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import update
from sqlmodel import col, select

from aivax_app.knowledge.index import index_queue
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.providers.local import embedding_models
from aivax_app.store import live
from aivax_app.store.database import Db, reads, writes

_PATIENCE_SECONDS = 10

# Only the first start defers documents, and before it serves, so one look tells a process for good.
_collections: set[str] | None = None


def defer(db: Db, collection_id: str) -> None:
    """Call it in the transaction that adds the documents, before an indexer can take them."""
    db.flush()
    db.exec(
        update(Document).filter_by(collection_id=collection_id).values(index_state=IndexState.DEFERRED.value)
    )


async def wake(collection_ids: Sequence[str]) -> list[str]:
    """Queues the deferred documents of these collections. Returns the collections that ever had any."""
    global _collections
    if _collections is None:
        _collections = await _with_deferred()
    concerned = [one for one in collection_ids if one in _collections]
    if concerned and IndexState.DEFERRED in await _states(concerned):
        await _queue(concerned)
    return concerned


async def make_searchable(collection_ids: Sequence[str]) -> None:
    """Wakes them and waits briefly. While the embedding model downloads, their words have to do."""
    if not (concerned := await wake(collection_ids)):
        return
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while _is_worth_waiting(await _states(concerned)):  # noqa: ASYNC110
                await asyncio.sleep(0.1)


def _is_worth_waiting(states: set[str]) -> bool:
    is_far_off = any(one.status.phase in ("downloading", "converting") for one in embedding_models.values())
    return IndexState.QUEUED in states or (IndexState.EMBEDDING in states and not is_far_off)


@reads
def _with_deferred(db: Db) -> set[str]:
    return set(
        db.exec(select(Document.collection_id).filter_by(index_state=IndexState.DEFERRED.value).distinct())
    )


@reads
def _states(db: Db, collection_ids: list[str]) -> set[str]:
    """Leaves out documents that wait after a failure."""
    wanted = (col(Document.collection_id).in_(collection_ids), col(Document.index_error).is_(None))
    return set(db.exec(select(Document.index_state).where(*wanted).distinct()))


@writes
def _queue(db: Db, collection_ids: list[str]) -> None:
    theirs = update(Document).where(col(Document.collection_id).in_(collection_ids))
    db.exec(
        theirs.filter_by(index_state=IndexState.DEFERRED.value).values(index_state=IndexState.QUEUED.value)
    )
    live.publish_on_commit(db, index_queue.TOPIC, {})
