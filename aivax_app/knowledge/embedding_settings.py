"""Changing the embedding model, and the progress of indexing with it."""

import asyncio
import json

from sqlalchemy import func
from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.core import masks
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.wire import Wire, invalid_field
from aivax_app.knowledge.index import index_queue
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.monitoring import alerts
from aivax_app.providers import embeddings
from aivax_app.providers.embeddings import EmbeddingSettings
from aivax_app.providers.local import encoders
from aivax_app.store import secrets, values
from aivax_app.store.database import Db, reads, writes

_PROBE_SECONDS = 20


class IndexStatus(Wire):
    queued_documents: int
    indexed_documents: int
    failed_documents: int
    problem: str | None
    """Why the queue is not moving or the model is failing, if so."""


async def change(changes: EmbeddingSettings, *, may_move: bool = False) -> EmbeddingSettings:
    """Tests the provider before saving, since a mistyped model name would turn off search by meaning."""
    old = await embeddings.current()
    model = old.merged(changes)
    if model.is_built_in:
        model = _built_in(old, changes)
    elif not (changes.model_name if old.is_built_in else model.model_name):
        raise invalid_field("modelName", "Name the provider's embedding model.")
    else:
        model = masks.merged(old, changes, may_move=may_move)
        await _check(model)
    await _store(old, model)
    return model


def _built_in(old: EmbeddingSettings, changes: EmbeddingSettings) -> EmbeddingSettings:
    if changes.model_name in encoders.EMBEDDERS:
        return EmbeddingSettings(model_name=changes.model_name)
    if changes.model_name and "base_address" not in changes.model_fields_set:
        raise invalid_field("baseAddress", "Give the address of the provider that has this model.")
    return old if old.is_built_in else EmbeddingSettings(model_name=embeddings.RECOMMENDED)


async def _check(model: EmbeddingSettings) -> None:
    try:
        await asyncio.wait_for(embeddings.probe(model), _PROBE_SECONDS)
    except ProviderFailed as failure:
        raise invalid_field("baseAddress", failure.cause) from None
    except TimeoutError:
        raise invalid_field("baseAddress", f"The provider did not answer in {_PROBE_SECONDS} s.") from None


@writes
def _store(db: Db, old: EmbeddingSettings, model: EmbeddingSettings) -> None:
    audit.record_edit(
        db, "embeddings.updated", "", json.loads(old.to_storage()), json.loads(model.to_storage())
    )
    values.put.within(db, embeddings.STORED_AS, secrets.seal(model.to_storage()))
    index_queue.queue_for_model.within(db, model.tag)
    alerts.clear.within(db, alerts.EMBEDDING_MODEL)


@reads
def status(db: Db) -> IndexStatus:
    counts = dict(db.exec(select(Document.index_state, func.count()).group_by(Document.index_state)).all())
    queued, embedding, indexed, failed, _ = (counts.get(state, 0) for state in IndexState)
    next_error = select(Document.index_error).filter_by(index_state=IndexState.EMBEDDING.value)
    waiting = db.scalar(next_error.order_by(col(Document.id)).limit(1))
    failing = alerts.embedding_failure.within(db)
    return IndexStatus(
        queued_documents=queued + embedding,
        indexed_documents=indexed,
        failed_documents=failed,
        problem=waiting or (failing and f"Searches cannot match by meaning. {failing}"),
    )
