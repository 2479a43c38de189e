"""The /metrics route."""

import asyncio
import hmac
import shutil
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Response
from sqlalchemy import func
from sqlalchemy.exc import DBAPIError
from sqlmodel import col, select

from aivax_app.api import health
from aivax_app.channels.tables import Inbound, Outbound
from aivax_app.chat.tables import Handoff, HandoffStatus
from aivax_app.core.errors import NotAuthenticated, NotFound
from aivax_app.core.settings import settings
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads
from aivax_app.store.secrets import fingerprint

router = APIRouter(include_in_schema=False)

_COUNTING_SECONDS = 3
_QUEUES = {
    "messenger_in": (Inbound.created_at, col(Inbound.set_aside_at).is_(None)),
    "messenger_out": (Outbound.created_at, col(Outbound.set_aside_at).is_(None)),
    "indexing": (
        Document.updated_at,
        col(Document.index_state).in_((IndexState.QUEUED, IndexState.EMBEDDING)),
    ),
    "inbox": (Handoff.created_at, col(Handoff.status) == HandoffStatus.WAITING),
}


@router.get("/metrics")
async def scrape(authorization: Annotated[str, Header()] = "") -> Response:
    if (token := settings().metrics_token) is None:
        raise NotFound("Metrics are off. Set AIVAX_METRICS_TOKEN.")
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(fingerprint(given.strip()), fingerprint(token)):
        raise NotAuthenticated("Send AIVAX_METRICS_TOKEN, as Authorization: Bearer TOKEN.")
    from aivax_app.core import metrics

    answering, backlog = await health.dependencies(), {}
    # Skipped if the database is down or slow, which is when the other metrics matter most.
    if answering["database"]:
        with suppress(DBAPIError, TimeoutError):
            backlog = await asyncio.wait_for(_backlog(), _COUNTING_SECONDS)
    with suppress(OSError):
        metrics.free_bytes.set((await asyncio.to_thread(shutil.disk_usage, settings().data_dir)).free)
    for name, is_up in answering.items():
        metrics.dependency_up.labels(name).set(is_up)
    metrics.answers_limit.set(settings().max_answers)
    metrics.waiting.clear()
    metrics.oldest_seconds.clear()
    for queue, (count, seconds) in backlog.items():
        metrics.waiting.labels(queue).set(count)
        metrics.oldest_seconds.labels(queue).set(seconds)
    text, media_type = await asyncio.to_thread(metrics.exposition)
    return Response(text, media_type=media_type, headers={"Cache-Control": "no-store"})


@reads
def _backlog(db: Db) -> dict[str, tuple[int, float]]:
    """For each queue, its length and the seconds that its oldest row has waited."""
    found = {}
    for queue, (since, is_waiting) in _QUEUES.items():
        count, oldest = db.exec(select(func.count(), func.min(since)).where(is_waiting)).one()
        found[queue] = count, (now() - oldest).total_seconds() if oldest else 0
    return found
