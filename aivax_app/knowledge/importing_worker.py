"""Does the imports. One that a restart cuts short begins again, and skips the text that it had stored."""

import asyncio
import logging
from collections.abc import Sequence
from urllib.parse import urldefrag, urljoin, urlsplit

from aivax_app import background, outbound
from aivax_app.errors import AivaxError, InvalidInput
from aivax_app.knowledge import documents, importing, jsonl_files
from aivax_app.knowledge.documents import NewDocument
from aivax_app.knowledge.importing import ImportJob, Kind, State
from aivax_app.knowledge.importing_content import Content, convert_file, convert_page
from aivax_app.media.documents.reading import MAX_BYTES, SECONDS
from aivax_app.media.isolation import run_isolated
from aivax_app.store import files
from aivax_app.store.columns import now
from aivax_app.wire import parse

logger = logging.getLogger(__name__)

MAX_PAGES = 5000
MAX_SITEMAPS = 100
MAX_PROBLEMS = 100
FETCH_SECONDS = 30

_JSONL = (".jsonl", ".ndjson")
_BATCH = 100


class _LeaseLost(Exception):
    """The import was replaced, removed or taken over."""


class _Gone(InvalidInput):
    """The page no longer exists, unlike one that is only failing now."""


# Two chores, so that a long sitemap does not hold up a file.
async def import_files() -> None:
    await _work(Kind.FILE)


async def import_addresses() -> None:
    await _work(Kind.ADDRESS)


async def _work(kind: Kind) -> None:
    while job := await importing.claim(kind):
        renewing = asyncio.create_task(_renew(job))
        try:
            await _Run(job).to_the_end()
        except _LeaseLost:
            continue
        except asyncio.CancelledError:
            # An orderly stop: the next start need not wait for the lease, nor count this attempt.
            given_up = {"lease": None, "lease_until": now(), "attempts": job.attempts - 1}
            background.spawn(importing.save(job, state=State.QUEUED.value, **given_up))
            raise
        finally:
            renewing.cancel()


async def _renew(job: ImportJob) -> None:
    await background.repeat(lambda: importing.save(job), importing.LEASE.total_seconds() / 3)


class _Run:
    def __init__(self, job: ImportJob) -> None:
        self._job = job
        self._kept: set[str] = set()
        self._problem_count = 0
        # While part of the source cannot be read, its old documents may be all that there is of it.
        self._is_whole = True

    async def to_the_end(self) -> None:
        job = self._job
        try:
            await self._import()
        except _LeaseLost:
            raise
        except AivaxError as error:
            job.error = error.message
        except Exception:
            logger.exception("The import %s failed", job.id)
            job.error = "Something went wrong. The server's log has the cause."
        if (more := self._problem_count - MAX_PROBLEMS) > 0:
            job.problems = [*job.problems, f"And {more:,} more."]
        job.state = (State.FAILED if job.error else State.DONE).value
        if await importing.save(job, lease=None):
            await asyncio.to_thread(files.remove, importing.upload_name(job.id))

    async def _import(self) -> None:
        job = self._job
        if job.attempts > importing.MAX_ATTEMPTS:
            raise InvalidInput(f"The server stopped {importing.MAX_ATTEMPTS} times during this import.")
        await (self._file() if job.kind == Kind.FILE else self._address())
        if not self._kept:
            raise InvalidInput("Nothing could be imported.")
        await self._save()
        if self._is_whole:
            job.removed = await documents.delete_others(job.collection_id, self._kept, source=job.source)

    async def _file(self) -> None:
        job = self._job
        content = await asyncio.to_thread(files.path(importing.upload_name(job.id)).read_bytes)
        if job.source.lower().endswith(_JSONL):
            found, bad = await asyncio.to_thread(jsonl_files.read, content)
            self._note(*(f"Line {line.line}: {line.message}" for line in bad))
            self._is_whole = not bad
        else:
            found = await self._checked(
                await run_isolated(convert_file, content, job.source, seconds=SECONDS)
            )
        job.total = len(found)
        await self._store(found, counts_as_progress=True)

    async def _address(self) -> None:
        job = self._job
        home, content = await _fetched(job.source)
        if content.listed is None:
            await self._store(await self._checked(content))
            job.total = job.done = 1
            return
        pages = await self._listed_pages(content, home)
        job.total = len(pages)
        for url in pages:
            await self._save()
            if page := await self._on_site(url, home):
                await self._store(await self._checked(page, f"{url}: "))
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
        if len(pages) > MAX_PAGES:
            self._note(f"The sitemap lists more than {MAX_PAGES:,} pages. The rest were left out.")
            self._is_whole = False
        return list(pages)[:MAX_PAGES]

    async def _on_site(self, url: str, home: str) -> Content | None:
        try:
            return (await _fetched(url, _site(home)))[1]
        except InvalidInput as error:
            self._note(f"{url[:300]}: {error.message}")
            self._is_whole &= isinstance(error, _Gone) or error.code in ("empty", "unsupported", "scanned")
            return None

    async def _checked(self, content: Content, prefix: str = "") -> list[NewDocument]:
        found, faults = await asyncio.to_thread(_validated, content)
        self._note(*(prefix + problem for problem in [*content.problems, *faults]))
        return found

    async def _store(self, found: Sequence[NewDocument], *, counts_as_progress: bool = False) -> None:
        job = self._job
        for start in range(0, len(found), _BATCH):
            await self._save()
            batch = found[start : start + _BATCH]
            results = await documents.upsert_many(job.collection_id, batch, source=job.source)
            counts = documents.counted([result for result in results if result.id not in self._kept])
            self._kept.update(result.id for result in results)
            job.added += counts.created
            job.updated += counts.updated
            job.unchanged += counts.unchanged
            job.done += len(batch) if counts_as_progress else 0

    def _note(self, *problems: str) -> None:
        self._problem_count += len(problems)
        self._job.problems = [*self._job.problems, *problems][:MAX_PROBLEMS]

    async def _save(self) -> None:
        if not await importing.save(self._job):
            raise _LeaseLost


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
