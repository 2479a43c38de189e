"""Runs the imports. One that a restart interrupts starts again, and skips the text that it had stored."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from aivax_app.core import background
from aivax_app.core.errors import AivaxError, InvalidInput
from aivax_app.jobs.leases import Lease
from aivax_app.knowledge.imports import imports, jsonl_files
from aivax_app.knowledge.imports.crawl import Crawl
from aivax_app.knowledge.imports.import_content import convert_file
from aivax_app.knowledge.imports.imports import MAX_PAGES as MAX_PAGES
from aivax_app.knowledge.imports.imports import Ended, ImportJob, Kind, State
from aivax_app.knowledge.imports.progress import MAX_PROBLEMS as MAX_PROBLEMS
from aivax_app.knowledge.imports.progress import Progress
from aivax_app.knowledge.imports.site_client import FETCH_SECONDS as FETCH_SECONDS
from aivax_app.knowledge.imports.sitemaps import MAX_SITEMAPS as MAX_SITEMAPS
from aivax_app.media.ocr.scans import Ocr, Vision
from aivax_app.store import files
from aivax_app.store.database import writes

logger = logging.getLogger(__name__)


VisionOf = Callable[[str], Awaitable[Vision | None]]
"""Finds the model that reads a collection's scans. It is passed in, since gateways are a layer above."""


# Each has a loop of its own, so that a long site holds up no file, and a refresh nobody who is waiting.
async def import_files(vision_of: VisionOf | None = None) -> None:
    while lease := await imports.take(Kind.FILE):
        await _work(lease, vision_of)


async def import_addresses(vision_of: VisionOf | None = None) -> None:
    while lease := await imports.take(Kind.ADDRESS):
        await _work(lease, vision_of)


async def refresh_addresses(vision_of: VisionOf | None = None) -> None:
    if lease := await imports.take_due():
        await _work(lease, vision_of)


async def _work(lease: Lease[ImportJob], vision_of: VisionOf | None) -> None:
    try:
        with suppress(Ended):
            if job := await writes(lease.row)():
                ocr = Ocr(partial(vision_of, job.collection_id)) if vision_of else Ocr()
                await lease.during(_to_the_end(Progress(lease, job), ocr))
    except asyncio.CancelledError:
        # A shutdown frees the lease, so the next start neither waits for it nor counts this attempt.
        background.spawn(writes(lease.release)(state=State.QUEUED.value, attempts=ImportJob.attempts - 1))
        raise


async def _to_the_end(progress: Progress, ocr: Ocr) -> None:
    job, error = progress.job, None
    try:
        await _import(progress, ocr)
    except Ended:
        raise
    except AivaxError as refusal:
        error = refusal.message
    except Exception:
        logger.exception("The import %s failed", job.id)
        error = "Something went wrong. The server's log has the cause."
    if await progress.finish(error):
        await asyncio.to_thread(files.remove, imports.upload_name(job.id))


async def _import(progress: Progress, ocr: Ocr) -> None:
    job = progress.job
    if job.attempts > imports.MAX_ATTEMPTS:
        raise InvalidInput(f"The server stopped {imports.MAX_ATTEMPTS} times during this import.")
    job.total, job.done, job.failed, job.problems, job.failed_pages = 0, 0, 0, [], []
    await (_file(progress, ocr) if job.kind == Kind.FILE else Crawl(progress, ocr).run())
    if not progress.has_stored:
        raise InvalidInput("Nothing could be imported.")
    await progress.save()
    await progress.remove_withdrawn()


async def _file(progress: Progress, ocr: Ocr) -> None:
    job = progress.job
    content = await asyncio.to_thread(files.path(imports.upload_name(job.id)).read_bytes)
    if job.source.lower().endswith(imports.JSONL_SUFFIXES):
        found, bad = await asyncio.to_thread(jsonl_files.read, content)
        progress.note(*(f"Line {line.line}: {line.message}" for line in bad))
        if ignored := jsonl_files.ignored_keys(found):
            progress.note(f"These keys are not a document's, and were left out: {', '.join(ignored)}.")
        progress.why_keep_all = "some lines could not be read" if bad else None
    else:
        found = await progress.checked(await ocr.read(convert_file, content, job.source))
    job.total = len(found)
    await progress.store(found)
    if found:
        await imports.keep_original(job, content)
