"""Imports of files and addresses. Each is a row, which a worker holds by lease until it is finished.

A source has one row. Importing it again replaces the row, which ends any work on the old one.
"""

import asyncio
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import urldefrag, urlsplit

import sqlalchemy as sa
from pydantic import AfterValidator, BeforeValidator
from sqlmodel import Field, SQLModel, col, select

from aivax_app.errors import InvalidInput, NotFound, TooLarge
from aivax_app.knowledge import collections, documents
from aivax_app.media.documents.reading import MAX_BYTES, one_line
from aivax_app.store import files
from aivax_app.store.columns import counter, created, new_id, now, owned_by, primary_id, text
from aivax_app.store.database import Db, reads, writes
from aivax_app.wire import Url, Wire

LEASE = timedelta(seconds=15)
MAX_ATTEMPTS = 3
MAX_NAME_LENGTH = 255


class Kind(StrEnum):
    FILE = "file"
    ADDRESS = "address"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class ImportJob(SQLModel, table=True):
    __tablename__ = "import_job"  # pyright: ignore[reportAssignmentType]

    id: str = primary_id()
    collection_id: str = owned_by("collection", index=True)
    kind: str = text()
    source: str = text()
    state: str = text(State.QUEUED.value, index=True)
    # Pages of a sitemap, or documents of a file.
    total: int = counter()
    done: int = counter()
    added: int = counter()
    updated: int = counter()
    unchanged: int = counter()
    removed: int = counter()
    problems: list[str] = Field(default_factory=list, sa_type=sa.JSON)
    error: str | None = text(None)
    attempts: int = counter()
    lease: str | None = text(None)
    lease_until: datetime = created()
    created_at: datetime = created()


_UNFINISHED = col(ImportJob.state).in_([State.QUEUED.value, State.RUNNING.value])


def _with_scheme(url: Any) -> Any:
    return f"https://{url.strip()}" if isinstance(url, str) and url.strip() and "://" not in url else url


def _without_login(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise ValueError("Leave the user name and password out: citations show this address to visitors.")
    return urldefrag(url).url


class NewAddress(Wire):
    url: Annotated[Url, BeforeValidator(_with_scheme), AfterValidator(_without_login)]


def upload_name(job_id: str) -> str:
    return f"{job_id}.import"


async def add_file(collection_id: str, name: str, content: bytes) -> ImportJob:
    name = one_line(name.replace("\\", "/").rpartition("/")[2])
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InvalidInput(f"Give the file a name of at most {MAX_NAME_LENGTH} characters.")
    if len(content) > MAX_BYTES:
        raise TooLarge(f"The file is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    await collections.get(collection_id)
    job = ImportJob(collection_id=collection_id, kind=Kind.FILE.value, source=name)
    async with files.scratch() as folder:
        await asyncio.to_thread((folder / "upload").write_bytes, content)
        await asyncio.to_thread(files.keep, folder / "upload", upload_name(job.id))
    return await _enqueue(job)


async def add_address(collection_id: str, new: NewAddress) -> ImportJob:
    return await _enqueue(ImportJob(collection_id=collection_id, kind=Kind.ADDRESS.value, source=new.url))


@writes
def _enqueue(db: Db, job: ImportJob) -> ImportJob:
    collections.get.within(db, job.collection_id, lock=True)
    db.exec(sa.delete(ImportJob).filter_by(collection_id=job.collection_id, source=job.source))
    db.add(job)
    return job


@reads
def get(db: Db, collection_id: str, job_id: str) -> ImportJob:
    job = db.get(ImportJob, job_id)
    if job is None or job.collection_id != collection_id:
        raise NotFound("No such import. A newer import of the same source may have replaced it.")
    return job


@reads
def latest(db: Db, collection_id: str, limit: int, offset: int = 0) -> list[ImportJob]:
    collections.get.within(db, collection_id)
    jobs = select(ImportJob).filter_by(collection_id=collection_id).order_by(col(ImportJob.id).desc())
    return list(db.exec(jobs.offset(offset).limit(limit)))


async def remove(collection_id: str, job_id: str) -> int:
    """Stops the import, and deletes the documents from its source. Returns how many."""
    return await documents.clear(collection_id, source=await _delete(collection_id, job_id))


@writes
def _delete(db: Db, collection_id: str, job_id: str) -> str:
    job = get.within(db, collection_id, job_id)
    db.delete(job)
    return job.source


async def claim(kind: Kind) -> ImportJob | None:
    """The oldest import that nobody holds. It looks first, so that an idle server takes no write lock."""
    return await _claim(kind) if await _any_free(kind) else None


def _free(kind: Kind) -> Any:
    free = select(ImportJob).where(_UNFINISHED, ImportJob.kind == kind.value, ImportJob.lease_until <= now())
    return free.order_by(col(ImportJob.id)).limit(1)


@reads
def _any_free(db: Db, kind: Kind) -> bool:
    return db.scalar(_free(kind)) is not None


@writes
def _claim(db: Db, kind: Kind) -> ImportJob | None:
    if job := db.scalar(_free(kind).with_for_update(skip_locked=True)):
        job.sqlmodel_update(dict.fromkeys(("total", "done", "added", "updated", "unchanged"), 0))
        job.state, job.lease, job.lease_until = State.RUNNING.value, new_id(), now() + LEASE
        job.attempts, job.problems = job.attempts + 1, []
    return job


@writes
def save(db: Db, job: ImportJob, **changes: Any) -> bool:
    """Stores the progress and renews the lease. False when this run no longer holds it."""
    progress = job.model_dump(exclude={"id", "collection_id", "kind", "source", "lease", "created_at"})
    held = sa.update(ImportJob).filter_by(id=job.id, lease=job.lease)
    return db.exec(held.values(progress | {"lease_until": now() + LEASE} | changes)).rowcount == 1


async def sweep_uploads() -> None:
    """Removes the files of imports that were replaced or deleted before their turn."""
    old = await asyncio.to_thread(_old_uploads)
    for job_id in old - await _unfinished_ids() if old else ():
        await asyncio.to_thread(files.remove, upload_name(job_id))


def _old_uploads() -> set[str]:
    # A file is kept a moment before its row is written.
    before = (now() - timedelta(minutes=5)).timestamp()
    uploads = files.path(upload_name("00")).parent.parent.glob("*/*.import")
    return {upload.stem for upload in uploads if upload.stat().st_mtime < before}


@reads
def _unfinished_ids(db: Db) -> set[str]:
    return set(db.exec(select(ImportJob.id).where(_UNFINISHED)))
