"""Streams a zip of everything about some people: a JSON Lines file for each table, and their files."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from io import RawIOBase
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pydantic_core
import sqlalchemy as sa
from pydantic.alias_generators import to_camel
from sqlmodel import col, select

from aivax_app.accounts import audit
from aivax_app.chat.sessions import read_aloud
from aivax_app.media.tables import Attachment
from aivax_app.privacy import directory, holdings
from aivax_app.store.columns import now
from aivax_app.store.database import Db, reads

MEDIA_TYPE = "application/zip"

_ROWS_AT_ONCE = 100
_BYTES_AT_ONCE = 1 << 20
_CREDENTIALS_AND_VECTORS = re.compile(r"nonce|lease|vector|sealed_.*|.*_fingerprint")
_HOLDS_JSON = ("body", "steps")
_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')


class _Outlet(RawIOBase):
    """A buffer that cannot seek, which makes `ZipFile` write its output in order."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


async def export(person_ids: holdings.PersonIds) -> AsyncIterator[bytes]:
    """Exports one person, or all who share a tag. The audit entry is written before the first byte."""
    reference = directory.reference(await directory.get(person_ids[0]))
    await audit.record(None, "person.exported", reference, f"people: {len(person_ids)}")
    return _zipped(person_ids)


async def _zipped(person_ids: holdings.PersonIds) -> AsyncIterator[bytes]:
    outlet = _Outlet()
    with ZipFile(outlet, "w") as archive:
        async for name, pieces in _contents(person_ids):
            piece = await anext(pieces, None)
            if piece is None:
                continue
            described = ZipInfo(name, now().timetuple()[:6])
            described.compress_type = ZIP_DEFLATED
            with archive.open(described, "w", force_zip64=True) as member:
                while piece is not None:
                    await asyncio.to_thread(member.write, piece)
                    yield outlet.take()
                    piece = await anext(pieces, None)
    yield outlet.take()


async def _contents(person_ids: holdings.PersonIds) -> AsyncIterator[tuple[str, AsyncIterator[bytes]]]:
    held = holdings.tables(person_ids) | holdings.shared_texts(person_ids) | holdings.corrections(person_ids)
    for table, theirs in held.items():
        if not holdings.is_search_index(table):
            yield f"{table.name}.jsonl", _lines(table, theirs)
    for file in await _attachments(person_ids):
        name = _UNSAFE_IN_NAMES.sub("_", file.filename).rstrip(". ") or "file"
        yield f"files/{file.id}/{name}", _read(file.path)
    for person_id in person_ids:
        for path in await asyncio.to_thread(read_aloud.files_of, person_id):
            yield f"speech/{path.name}", _read(path)


async def _lines(table: sa.Table, theirs: sa.ColumnElement[bool]) -> AsyncIterator[bytes]:
    after = None
    while page := await _page(table, theirs, after):
        lines, after = page
        yield lines


@reads
def _page(
    db: Db, table: sa.Table, theirs: sa.ColumnElement[bool], after: tuple[Any, ...] | None
) -> tuple[bytes, tuple[Any, ...]] | None:
    """The next batch of rows as JSON lines, and the primary key of the last row."""
    key = list(table.primary_key)
    shown = [column for column in table.c if not _CREDENTIALS_AND_VECTORS.fullmatch(column.name)]
    query: Any = sa.select(*shown).where(theirs).order_by(*key).limit(_ROWS_AT_ONCE)
    rows = db.exec(query.where(sa.tuple_(*key) > after) if after else query).mappings().all()
    if not rows:
        return None
    return b"".join(map(_line, rows)), tuple(rows[-1][column.name] for column in key)


def _line(row: sa.RowMapping) -> bytes:
    record = {
        to_camel(name): pydantic_core.from_json(value) if value and name in _HOLDS_JSON else value
        for name, value in row.items()
    }
    return pydantic_core.to_json(record) + b"\n"


@reads
def _attachments(db: Db, person_ids: holdings.PersonIds) -> Sequence[Attachment]:
    return db.exec(select(Attachment).where(col(Attachment.person_id).in_(person_ids))).all()


async def _read(path: Path) -> AsyncIterator[bytes]:
    try:
        file = await asyncio.to_thread(path.open, "rb")
    except FileNotFoundError:  # Swept since it was listed.
        return
    with file:
        while piece := await asyncio.to_thread(file.read, _BYTES_AT_ONCE):
            yield piece
