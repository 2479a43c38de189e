"""Streams conversations out, a few at a time, so that memory does not grow with their number."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import ClassVar, Protocol

from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.core.errors import NotFound
from aivax_app.store.database import Db, reads
from aivax_app.transcripts import conversation_list, records
from aivax_app.transcripts.filters import Filter
from aivax_app.transcripts.tables import Conversation

_IDS_AT_ONCE = 1000
_ENTRIES_AT_ONCE = 200
_CHUNK_BYTES = 256_000


class Format(Protocol):
    name: ClassVar[str]

    def opening(self) -> bytes: ...

    def pieces(self, record: records.Record) -> Iterator[bytes]:
        """Runs on a thread."""
        ...


async def export(wanted: Filter, format: Format) -> AsyncIterator[bytes]:
    """Writes the audit entry before the first byte. The oldest conversation comes first."""
    ids = await _ids(wanted, "")
    if wanted.id and not ids:
        raise NotFound("No such conversation.")
    narrowed_by = ", ".join(wanted.model_dump(exclude_defaults=True))
    detail = f"{format.name}, filtered by {narrowed_by}" if narrowed_by and not wanted.id else format.name
    await audit.record(None, "conversations.exported", wanted.id or "Conversations", detail)
    return _stream(wanted, format, ids)


async def _stream(wanted: Filter, format: Format, ids: list[str]) -> AsyncIterator[bytes]:
    yield format.opening()
    while ids:
        some, rest = await _read_some(ids)
        pieces = (piece for record in some for piece in format.pieces(record))
        while chunk := await asyncio.to_thread(_next_chunk, pieces):
            yield chunk
        ids = rest or await _ids(wanted, ids[-1])


@reads
def _ids(db: Db, wanted: Filter, after: str) -> list[str]:
    # Ordered by id, which never changes, so a conversation active during the export appears exactly once.
    query = select(Conversation.id).where(Conversation.id > after, *conversation_list.conditions(db, wanted))
    return list(db.exec(query.order_by(col(Conversation.id)).limit(_IDS_AT_ONCE)))


@reads
def _read_some(db: Db, ids: list[str]) -> tuple[list[records.Record], list[str]]:
    """Reads the first few conversations. Returns them, and the ids still to read."""
    some: list[records.Record] = []
    entries = 0
    for done, id in enumerate(ids, 1):
        try:
            some.append(records.read.within(db, id))
        except NotFound:
            continue  # Deleted since it was listed.
        entries += len(some[-1].entries)
        if entries >= _ENTRIES_AT_ONCE:
            return some, ids[done:]
    return some, []


def _next_chunk(pieces: Iterator[bytes]) -> bytes:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK_BYTES:
            break
    return bytes(chunk)
