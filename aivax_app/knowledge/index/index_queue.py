"""The queue of documents to index, which `indexer` works through."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, update
from sqlalchemy.orm.attributes import flag_modified
from sqlmodel import col, select

from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.store import live
from aivax_app.store.database import Db, reads, writes

TOPIC = "indexing"


@dataclass(frozen=True)
class Progress:
    """Counts of documents. `queued` includes those that only wait for their vectors."""

    queued: int = 0
    indexed: int = 0
    failed: int = 0
    deferred: int = 0


def queue(db: Db, document: Document) -> bool:
    """Adds the document to `db`, and queues it unless its text is unchanged. Call it after any change."""
    digest = hashlib.sha256(
        f"{document.title or ''}\0{document.contents}".encode(errors="replace")
    ).hexdigest()
    db.add(document)
    if digest == document.content_hash and document.index_state != IndexState.FAILED:
        return False
    document.content_hash = digest
    for name, value in _AFRESH.items():
        setattr(document, name, value)
        # Written even if it looks unchanged: an indexer may have taken the row since it was read.
        flag_modified(document, name)
    live.publish_on_commit(db, TOPIC, {})
    return True


_AFRESH = {
    "index_state": IndexState.QUEUED.value,
    "index_error": None,
    "index_attempts": 0,
    "lease_holder": None,
    "lease_until": None,
}


@writes
def retry_failed(db: Db, collection_id: str) -> None:
    failed = update(Document).filter_by(collection_id=collection_id, index_state=IndexState.FAILED.value)
    db.exec(failed.values(_AFRESH))
    live.publish_on_commit(db, TOPIC, {})


@writes
def queue_for_model(db: Db, tag: str) -> None:
    """Queues the documents that were indexed, or that failed, with another embedding model."""
    others = update(Document).where(col(Document.vector_model).is_distinct_from(tag))
    db.exec(others.filter_by(index_state=IndexState.FAILED.value).values(_AFRESH))
    embed_again = _AFRESH | {"index_state": IndexState.EMBEDDING.value}
    db.exec(others.filter_by(index_state=IndexState.INDEXED.value).values(embed_again))
    live.publish_on_commit(db, TOPIC, {})


@reads
def progress(db: Db, collection_ids: Sequence[str]) -> dict[str, Progress]:
    groups = (col(Document.collection_id), col(Document.index_state))
    rows = db.exec(select(*groups, func.count()).where(groups[0].in_(collection_ids)).group_by(*groups))
    counts = {(collection_id, state): count for collection_id, state, count in rows}

    def of(collection_id: str) -> Progress:
        queued, embedding, *others = (counts.get((collection_id, state), 0) for state in IndexState)
        return Progress(queued + embedding, *others)

    return {collection_id: of(collection_id) for collection_id in collection_ids}
