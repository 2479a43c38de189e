"""Runs the imports. One that a restart interrupts starts again, and skips the text that it had stored."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

from aivax_app.core import background, outbound
from aivax_app.core.errors import AivaxError, InvalidInput
from aivax_app.core.wire import parse
from aivax_app.jobs.leases import Lease
from aivax_app.knowledge import claims, documents
from aivax_app.knowledge.documents import NewDocument
from aivax_app.knowledge.imports import imports, jsonl_files
from aivax_app.knowledge.imports.import_content import Content, convert_file, convert_page
from aivax_app.knowledge.imports.imports import Ended, ImportJob, Kind, State
from aivax_app.media.documents.sections import MAX_BYTES, SECONDS
from aivax_app.media.isolation import run_isolated
from aivax_app.store import files
from aivax_app.store.database import writes

logger = logging.getLogger(__name__)

MAX_PAGES = 5000
MAX_SITEMAPS = 100
MAX_PROBLEMS = 100
FETCH_SECONDS = 30

_JSONL = (".jsonl", ".ndjson")


class _Gone(InvalidInput):
    """The page no longer exists, as opposed to failing for the moment."""


# Files and addresses have separate loops, so that a long sitemap does not hold up a file.
async def import_files() -> None:
    await _work(Kind.FILE)


async def import_addresses() -> None:
    await _work(Kind.ADDRESS)


async def _work(kind: Kind) -> None:
    while lease := await imports.take(kind):
        try:
            with suppress(Ended):
                if job := await writes(lease.row)():
                    await lease.during(_Run(lease, job).to_the_end())
        except asyncio.CancelledError:
            # A shutdown frees the lease, so the next start neither waits for it nor counts this attempt.
            background.spawn(writes(lease.release)(state=State.QUEUED.value, attempts=ImportJob.attempts - 1))
            raise


class _Run:
    def __init__(self, lease: Lease[ImportJob], job: ImportJob) -> None:
        self._lease = lease
        self._job = job
        self._has_stored = False
        self._problem_count = 0
        # Pages that cannot be read now. Their old documents are kept, as the only copy.
        self._failing_pages: set[str] = set()
        # Set when we cannot tell which documents the source still has. None is removed then.
        self._why_keep_all: str | None = None

    async def to_the_end(self) -> None:
        job, error = self._job, None
        try:
            await self._import()
        except Ended:
            raise
        except AivaxError as refusal:
            error = refusal.message
        except Exception:
            logger.exception("The import %s failed", job.id)
            error = "Something went wrong. The server's log has the cause."
        if (more := self._problem_count - MAX_PROBLEMS) > 0:
            job.problems = [*job.problems, f"And {more:,} more."]
        ending = {"state": (State.FAILED if error else State.DONE).value, "error": error}
        if await writes(self._lease.release)(**self._progress(), **ending):
            await asyncio.to_thread(files.remove, imports.upload_name(job.id))

    async def _import(self) -> None:
        job = self._job
        if job.attempts > imports.MAX_ATTEMPTS:
            raise InvalidInput(f"The server stopped {imports.MAX_ATTEMPTS} times during this import.")
        job.total, job.done, job.problems = 0, 0, []
        await (self._file() if job.kind == Kind.FILE else self._address())
        if not self._has_stored:
            raise InvalidInput("Nothing could be imported.")
        await self._save()
        await self._remove_withdrawn()

    async def _remove_withdrawn(self) -> None:
        job = self._job
        unseen = await claims.of_source(job.collection_id, job.source, except_import=job.id)
        if unseen and self._why_keep_all:
            job.problems = [f"No document was removed, because {self._why_keep_all}.", *job.problems]
            return
        withdrawn = [one for one, page in unseen.items() if _loosely(page or "") not in self._failing_pages]
        await imports.withdraw(job, withdrawn)

    async def _file(self) -> None:
        job = self._job
        content = await asyncio.to_thread(files.path(imports.upload_name(job.id)).read_bytes)
        if job.source.lower().endswith(_JSONL):
            found, bad = await asyncio.to_thread(jsonl_files.read, content)
            self._note(*(f"Line {line.line}: {line.message}" for line in bad))
            self._why_keep_all = "some lines could not be read" if bad else None
        else:
            found = await self._checked(
                await run_isolated(convert_file, content, job.source, seconds=SECONDS)
            )
        job.total = len(found)
        await self._store(found)

    async def _address(self) -> None:
        job = self._job
        home, content = await _fetched(job.source)
        if content.listed is None:
            await self._store(await self._checked(content), job.source)
            job.total = job.done = 1
            return
        pages = await self._listed_pages(content, home)
        job.total = len(pages)
        for url in pages:
            await self._save()
            if page := await self._on_site(url, home):
                await self._store(await self._checked(page, f"{url}: "), url)
            job.done += 1

    async def _listed_pages(self, first: Content, home: str) -> list[str]:
        pages: dict[str, None] = {}
        sitemaps, seen = [first], {home}
        while sitemaps and len(pages) <= MAX_PAGES:
            sitemap = sitemaps.pop()
            for url in await asyncio.to_thread(_absolute, sitemap.listed or [], home):
                if _site(url) != _site(home):
                    self._note(f"{url[:300]}: It is not on the sitemap's host.")
                elif not sitemap.is_index:
                    pages[url] = None
                elif url not in seen:
                    seen.add(url)
                    if len(seen) > MAX_SITEMAPS + 1:
                        raise InvalidInput(
                            f"The index lists more than {MAX_SITEMAPS} sitemaps. Add them one by one."
                        )
                    await self._save()
                    if (inner := await self._on_site(url, home)) and inner.listed is not None:
                        sitemaps.append(inner)
                    elif inner:
                        pages[url] = None
                    elif _loosely(url) in self._failing_pages:
                        self._why_keep_all = "one of the index's sitemaps could not be read"
        if len(pages) > MAX_PAGES:
            self._note(f"The sitemap lists more than {MAX_PAGES:,} pages. The rest were left out.")
            self._why_keep_all = "the sitemap was not read to its end"
        return list(pages)[:MAX_PAGES]

    async def _on_site(self, url: str, home: str) -> Content | None:
        try:
            return (await _fetched(url, _site(home)))[1]
        except InvalidInput as error:
            self._note(f"{url[:300]}: {error.message}")
            if not (isinstance(error, _Gone) or error.code in ("empty", "unsupported", "scanned")):
                self._failing_pages.add(_loosely(url))
            return None

    async def _checked(self, content: Content, prefix: str = "") -> list[NewDocument]:
        found, faults = await asyncio.to_thread(_validated, content)
        self._note(*(prefix + problem for problem in [*content.problems, *faults]))
        return found

    async def _store(self, found: Sequence[NewDocument], page: str | None = None) -> None:
        """A file's progress is counted in documents, and an address's in pages."""
        for batch in documents.batches(found):
            await self._save()
            await imports.store(self._job, batch, page)
            self._has_stored = True
            self._job.done += 0 if page else len(batch)

    def _note(self, *problems: str) -> None:
        self._problem_count += len(problems)
        self._job.problems = [*self._job.problems, *problems][:MAX_PROBLEMS]

    async def _save(self) -> None:
        if not await writes(self._lease.save)(**self._progress()):
            raise Ended

    def _progress(self) -> dict[str, Any]:
        return self._job.model_dump(include={"total", "done", "problems"})


async def _fetched(url: str, site: str | None = None) -> tuple[str, Content]:
    """The address after redirects, and what is there."""
    try:
        page = await outbound.fetch(
            url, reach=outbound.Reach.PRIVATE, seconds=FETCH_SECONDS, max_bytes=MAX_BYTES
        )
    except outbound.FetchFailed as failure:
        raise InvalidInput(str(failure)) from None
    if site and _site(page.url) != site:
        raise _Gone("It redirects to another host.")
    if not page.ok:
        raise (_Gone if page.status in (404, 410) else InvalidInput)(
            f"It answered with status {page.status}."
        )
    content_type = page.headers.get("content-type", "")
    return page.url, await run_isolated(convert_page, page.body, page.url, content_type, seconds=SECONDS)


def _absolute(listed: list[str], home: str) -> list[str]:
    return list(
        dict.fromkeys(urldefrag(urljoin(home, url)).url if _site(url) is not None else url for url in listed)
    )


def _loosely(url: str) -> str:
    """A form of the address that its usual redirects share. Older claims hold the final address."""
    return url.partition("://")[2].removeprefix("www.").rstrip("/")


def _site(url: str) -> str | None:
    """The host and any unusual port. Sites list themselves with and without `www.`, on either scheme."""
    try:
        return urlsplit(url).netloc.lower().removeprefix("www.").removesuffix(":443").removesuffix(":80")
    except ValueError:
        return None


def _validated(content: Content) -> tuple[list[NewDocument], list[str]]:
    found, faults = [], []
    for fields in content.documents:
        try:
            found.append(parse(NewDocument, fields))
        except InvalidInput as error:
            faults.append(f"{fields['name']}: {error.message}")
    return found, faults
