"""An indexer's hold on some documents. It lapses if the process dies, and ends if a document is edited."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import update
from sqlmodel import col, select

from aivax_app import background
from aivax_app.knowledge.tables import Document, IndexState
from aivax_app.store.columns import new_id, now
from aivax_app.store.database import Db, reads, writes

LEASE_SECONDS = 15
_DOCUMENTS = 32


@dataclass(frozen=True)
class Lease:
    holder: str
    document_ids: list[str]

    def lock(self, db: Db, document_ids: Sequence[str] | None = None) -> list[str]:
        """Those that are still ours. One that another writer has is passed over, so neither waits."""
        ours = select(Document.id).where(
            col(Document.id).in_(self.document_ids if document_ids is None else document_ids),
            Document.lease_holder == self.holder,
        )
        return list(db.exec(ours.with_for_update(skip_locked=True, key_share=True)))

    def release(self, db: Db, document_ids: Sequence[str] | None = None, **changes: Any) -> None:
        _change(db, self.lock(db, document_ids), lease_holder=None, lease_until=None, **changes)


@asynccontextmanager
async def taken(state: IndexState) -> AsyncIterator[Lease | None]:
    """The oldest free documents in this state, or None when there are none."""
    # Reading first keeps an idle server from taking the write lock.
    lease = await _claim(state) if await _any_free(state) else None
    if lease is None:
        yield None
        return
    renewing = asyncio.create_task(background.repeat(partial(_renew, lease), LEASE_SECONDS / 3))
    try:
        yield lease
    finally:
        renewing.cancel()
        await writes(lease.release)()


def _free(state: IndexState) -> Any:
    until = col(Document.lease_until)
    waiting = select(Document.id).where(
        Document.index_state == state.value, until.is_(None) | (until < now())
    )
    return waiting.order_by(Document.id).limit(_DOCUMENTS)


@reads
def _any_free(db: Db, state: IndexState) -> bool:
    return db.scalar(_free(state)) is not None


@writes
def _claim(db: Db, state: IndexState) -> Lease | None:
    lease = Lease(new_id(), list(db.scalars(_free(state).with_for_update(skip_locked=True, key_share=True))))
    _change(db, lease.document_ids, lease_holder=lease.holder, lease_until=_end())
    return lease if lease.document_ids else None


@writes
def _renew(db: Db, lease: Lease) -> None:
    _change(db, lease.lock(db), lease_until=_end())


def _end() -> Any:
    return now() + timedelta(seconds=LEASE_SECONDS)


def _change(db: Db, document_ids: Sequence[str], **changes: Any) -> None:
    if document_ids:
        db.exec(update(Document).where(col(Document.id).in_(document_ids)).values(changes))
