"""Uploaded files, kept so that citations can open them.

A file is stored only if its collection has `openFiles` on when it is imported. It stays until its source is
imported again or has no documents left. Callers that write must hold the collection's lock.
"""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, exists
from sqlmodel import col, select

from aivax_app.knowledge.tables import Claim, Original
from aivax_app.store import files
from aivax_app.store.database import Db, reads

_SUFFIX = ".original"
# A file is stored just before its row is written.
_SPARED_SECONDS = 300


def path(original_id: str) -> Path:
    return files.path(original_id + _SUFFIX)


async def store(original_id: str, content: bytes) -> None:
    """Writes the file. `replace` must then record it, or a sweep deletes it."""
    async with files.scratch() as folder:
        await asyncio.to_thread((folder / "original").write_bytes, content)
        await asyncio.to_thread(files.keep, folder / "original", original_id + _SUFFIX)


def replace(db: Db, original: Original, *, is_stored: bool) -> None:
    """Deletes the source's earlier file even if the new one is not stored, since it is out of date."""
    _delete(
        db,
        col(Original.collection_id) == original.collection_id,
        col(Original.source) == original.source,
        col(Original.id) != original.id,
    )
    if is_stored:
        db.merge(original)


def delete_unclaimed(db: Db, collection_id: str) -> None:
    """Deletes the files whose sources have no documents left."""
    is_claimed = exists().where(
        col(Claim.collection_id) == Original.collection_id, col(Claim.source) == Original.source
    )
    _delete(db, col(Original.collection_id) == collection_id, ~is_claimed)


def _delete(db: Db, *conditions: ColumnElement[bool]) -> None:
    for original in db.exec(select(Original).where(*conditions)).all():
        files.remove(original.id + _SUFFIX)
        db.delete(original)
    db.flush()


@reads
def of_sources(db: Db, collection_id: str, sources: Sequence[str]) -> dict[str, Original]:
    """By source. Leaves out a file that is not on the disk, as after a restore of the database alone."""
    rows = select(Original).filter_by(collection_id=collection_id).where(col(Original.source).in_(sources))
    return {one.source: one for one in db.exec(rows) if path(one.id).is_file()}


async def sweep_orphans() -> None:
    """Removes the files that a crash, or a deletion during their import, left without a row."""
    if old := await asyncio.to_thread(_old_ids):
        await _remove_unrecorded(old)


def _old_ids() -> set[str]:
    before = time.time() - _SPARED_SECONDS
    return {file.stem for file in files.ending_in(_SUFFIX, before)}


@reads
def _remove_unrecorded(db: Db, ids: set[str]) -> None:
    for original_id in ids - set(db.exec(select(Original.id))):
        files.remove(original_id + _SUFFIX)
