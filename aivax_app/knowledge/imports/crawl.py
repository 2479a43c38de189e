"""Imports an address: one page, the pages of a sitemap, or the pages that links lead to under its path."""

import asyncio
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from aivax_app.core.errors import InvalidInput
from aivax_app.knowledge.documents import NewDocument
from aivax_app.knowledge.imports import addresses, imports, known_pages
from aivax_app.knowledge.imports.addresses import Scope
from aivax_app.knowledge.imports.progress import Progress
from aivax_app.knowledge.imports.site_client import Disallowed, Gone, SiteClient
from aivax_app.knowledge.imports.site_pages import Page, Pages
from aivax_app.knowledge.imports.sitemaps import Sitemaps
from aivax_app.media.ocr.scans import Ocr
from aivax_app.store.columns import now

AT_ONCE = 3
# Duplicates and broken links do not count as pages, so an endless supply of them needs a limit of its own.
ADDRESSES_PER_PAGE = 4
SPARE_ADDRESSES = 100
OUTAGE_HOURS = 24
HELD_PAGES = 3

_NOTHING_TO_KEEP = ("empty", "unsupported", "scanned")
_NO_LONGER_A_SITE = (
    "The address no longer lists pages, so the site may be down. If it is meant to be one page, "
    "remove the source and add it again."
)


@dataclass
class _Held:
    """A page whose text is not stored yet, since it may be a notice that the site shows for every address."""

    page: Page
    found: list[NewDocument]
    copies: int = 0
    """How many other pages, each with its own text before, now have this one's."""


class Crawl:
    def __init__(self, progress: Progress, ocr: Ocr) -> None:
        self._progress = progress
        self._job = job = progress.job
        self._typed = addresses.cleaned(job.source, keep_query=True) or job.source
        self._client = SiteClient(self._typed, obeys_robots=job.follow_links)
        self._pages = Pages(job, self._client, ocr)
        self._scope = Scope(self._typed)
        self._follows = False
        self._most_pages = job.max_pages or imports.MAX_PAGES
        self._most_addresses = self._most_pages * ADDRESSES_PER_PAGE + SPARE_ADDRESSES
        self._waiting: deque[str] = deque()
        self._seen: set[str] = set()
        self._has_overflowed = False
        self._earlier: dict[str, str] = {}
        self._page_count = 0
        self._disallowed: list[str] = []
        # The addresses, canonical addresses and digests of the pages that are in. A page with one is a copy.
        self._taken: set[str] = set()
        # Pages that name another as canonical. They are imported only if that one cannot be.
        self._stand_ins: dict[str, str] = {}
        self._standing_in: set[str] = set()
        self._held: dict[str, _Held] = {}

    async def run(self) -> None:
        job = self._job
        try:
            first = await self._pages.read(self._typed, vouched=True)
        except InvalidInput:
            self._progress.count_failed(job.source)
            raise
        self._earlier = await known_pages.listed(job.collection_id, job.source)
        self._scope = Scope(first.url, exclude=job.exclude)
        if first.content.listed is not None:
            await self._from_sitemap(first)
        elif job.follow_links and first.content.markup:
            await self._from_links(first)
        else:
            await self._alone(first)
        if self._wait_out_outage(by_sitemap=first.content.listed is not None):
            self._held = {digest: held for digest, held in self._held.items() if not held.copies}
        for held in self._held.values():
            await self._write(held)
        if self._disallowed:
            more = f" and {len(self._disallowed) - 1:,} more" if self._disallowed[1:] else ""
            self._progress.note(f"The site's robots.txt forbids {self._disallowed[0][:300]}{more}.")
        for url in self._earlier:
            if self._scope.excludes(url):
                self._progress.drop(url)

    def _wait_out_outage(self, *, by_sitemap: bool) -> bool:
        """True while the site may be down: it answers 404 for its pages, or shows the same notice on each."""
        job, forbidden = self._job, set(self._disallowed)
        expected = sum(
            not (self._scope.excludes(url) or listed_as in forbidden)
            and (listed_as in self._seen if by_sitemap else self._follows)
            for url, listed_as in self._earlier.items()
        )
        has_shrunk = self._page_count * 2 < expected and self._page_count < self._most_pages
        # One copy may be two articles that were merged, unless the site has no others.
        has_notice = any(held.copies > (len(self._earlier) > 2) for held in self._held.values())
        if not (has_shrunk or has_notice):
            job.shrunk_at = None
            return False
        job.shrunk_at = job.shrunk_at or now()
        if now() - job.shrunk_at >= timedelta(hours=OUTAGE_HOURS):
            return False
        self._progress.forget_dropped()
        sign = "several pages now have the same text" if has_notice else "most pages are missing"
        self._doubt(f"{sign}, and the site may only be down")
        return True

    async def _alone(self, page: Page) -> None:
        if refusal := page.content.refusal:
            self._progress.count_failed(self._job.source)
            raise InvalidInput(refusal.message)
        if self._scope.excludes(page.url):
            raise InvalidInput("The address matches one of the paths to leave out.")
        # A notice may stand in for a front page or a sitemap. Turning `followLinks` off is another matter.
        if len(self._earlier) > 1 and (self._job.follow_links or self._typed not in self._earlier.values()):
            raise InvalidInput(_NO_LONGER_A_SITE)
        canonical = self._canonical(page)
        if canonical and canonical != page.url and self._scope.wants(canonical):
            # Staff chose this very page, so its canonical address is used only if it has the same text.
            with suppress(InvalidInput):
                twin = await self._pages.read(canonical, self._check_redirect)
                page = twin if twin.content.digest == page.content.digest else page
        await self._store(page, prefix="")
        self._job.total = self._job.done = 1

    async def _from_sitemap(self, sitemap: Page) -> None:
        sitemaps = Sitemaps(self._pages, self._progress, self._scope, self._most_addresses)
        await sitemaps.read_given(sitemap, self._check_redirect)
        await self._add(list(sitemaps.listed))
        await self._visit_all()

    async def _from_links(self, first: Page) -> None:
        # `/docs` may redirect to `/docs/intro`, which does not narrow it, or to another path or host.
        is_inside = Scope(self._typed, addresses.folder(self._typed)).covers(first.url)
        path = addresses.folder(self._typed if is_inside else first.url)
        self._scope, self._follows = Scope(first.url, path, self._job.exclude), True
        self._seen |= {self._typed, first.url}
        await self._take(first)
        self._job.done += 1
        sitemaps = Sitemaps(self._pages, self._progress, self._scope, self._most_addresses)
        await sitemaps.find(await self._client.sitemaps(first.url))
        await self._add(list(sitemaps.listed))
        await self._visit_all()
        if self._page_count <= 1 and len(self._earlier) > 1:
            # As when a sign-in or maintenance page stands in for the whole site.
            self._doubt("the address led to no other page")
        await self._check_unreached()
        if not self._progress.has_stored and (refusal := first.content.refusal):
            self._job.problems = [
                one for one in self._job.problems if one != f"{self._typed}: {refusal.message}"
            ]
            raise InvalidInput(refusal.message)

    async def _check_unreached(self) -> None:
        """After a failure, a page may have lost only the link to it. So each earlier page is asked for."""
        if (why := self._progress.why_keep_all) and not (self._waiting or self._has_overflowed):
            before = self._page_count
            await self._add(list(self._earlier))
            await self._visit_all()
            if self._page_count > before:
                self._progress.note(f"Pages that no link led to were kept, because {why}.", first=True)

    async def _add(self, urls: list[str]) -> None:
        # On a thread, since a sitemap or a menu may hold thousands.
        await asyncio.to_thread(self._queue_wanted, urls)

    def _queue_wanted(self, urls: list[str]) -> None:
        for found in urls:
            url = self._scope.at_home(found) if self._follows else found
            if url in self._seen or not self._scope.wants(url) or (self._follows and addresses.is_asset(url)):
                continue
            if len(self._seen) >= self._most_addresses:
                self._has_overflowed = True
                return
            self._seen.add(url)
            self._waiting.append(url)

    async def _visit_all(self) -> None:
        await self._visit_waiting()
        while self._stand_ins and not self._waiting:
            url, canonical = next(iter(self._stand_ins.items()))
            del self._stand_ins[url]
            if canonical in self._taken:
                self._progress.drop(url)
            else:
                self._standing_in.add(url)
                self._waiting.append(url)
                await self._visit_waiting()
        self._job.total = self._job.done
        if self._waiting:
            self._stop_short(f"The limit of {self._most_pages:,} pages was reached. The rest were left out.")
        elif self._has_overflowed:
            self._stop_short(
                f"The limit of {self._most_addresses:,} addresses was reached. The rest were left out."
            )

    def _stop_short(self, message: str) -> None:
        self._progress.note(message, first=True)
        self._progress.why_keep_all = f"the {'site' if self._follows else 'sitemap'} was not read to its end"

    async def _visit_waiting(self) -> None:
        """Reads a few pages at a time, but takes them in order, so that the same copy wins every time."""
        reading: deque[tuple[str, asyncio.Task[Page]]] = deque()
        try:
            while True:
                room = self._most_pages - self._page_count
                while self._waiting and len(reading) < min(1 if self._client.is_paced else AT_ONCE, room):
                    url = self._waiting.popleft()
                    reading.append((url, asyncio.create_task(self._read(url))))
                if not reading:
                    return
                self._job.total = self._job.done + min(len(reading) + len(self._waiting), room)
                await self._progress.save()
                url, task = reading.popleft()
                try:
                    page = await task
                except InvalidInput as error:
                    self._fail(url, error)
                else:
                    await self._take(page)
                self._job.done += 1
        finally:
            for _, task in reading:
                task.cancel()
            await asyncio.gather(*(task for _, task in reading), return_exceptions=True)

    async def _read(self, url: str) -> Page:
        # Staff stand behind the entries of a sitemap that they gave, but not behind the links of a page.
        return await self._pages.read(
            url, self._check_redirect, vouched=not self._follows, linked=self._follows
        )

    def _check_redirect(self, target: str, is_permanent: bool) -> None:
        if self._scope.on_site(target) and self._scope.excludes(target):
            raise Gone("It redirects to a path that is left out.")
        if not self._scope.covers(target):
            where = f"out of {self._scope.path}" if self._scope.on_site(target) else "to another host"
            # A passing redirect, such as to a sign-in page, does not show that the page is gone.
            raise (Gone if is_permanent or not self._follows else InvalidInput)(f"It redirects {where}.")

    async def _take(self, page: Page) -> None:
        content, links = page.content, page.content.markup.links if page.content.markup else []
        self._seen.add(page.url)
        if page.has_moved and content.digest:
            self._progress.drop(page.listed_as)
        if self._follows:
            await self._add(links)
        if refusal := content.refusal:
            # A page that is only a menu has done its job.
            if not (self._follows and refusal.code == "empty" and any(map(self._scope.covers, links))):
                self._fail(page.listed_as, InvalidInput(refusal.message, code=refusal.code))
            return
        canonical = self._canonical(page) or page.url
        if not content.digest or self._scope.excludes(page.url):
            return
        if canonical != page.url and self._scope.wants(canonical) and page.listed_as not in self._standing_in:
            self._stand_ins[page.listed_as] = canonical
            await self._add([canonical])
            return
        marks = {page.url, canonical, content.digest}
        if not marks & self._taken:
            await self._store(page, prefix=f"{page.listed_as}: ")
        elif (held := self._held.get(content.digest)) and page.listed_as in self._earlier:
            held.copies += page.listed_as != held.page.url
        self._taken |= marks

    def _canonical(self, page: Page) -> str | None:
        if not (page.content.markup and (canonical := page.content.markup.canonical)):
            return None
        # A faulty template gives every page the home page's address, which would leave one page of a site.
        for path in ("/", self._scope.path):
            if addresses.is_front_page(canonical, path) and not addresses.is_front_page(page.url, path):
                return None
        return Scope(page.url).at_home(canonical)

    async def _store(self, page: Page, prefix: str) -> None:
        found = await self._progress.checked(page.content, prefix)
        if page.unchanged:
            await imports.confirm(self._job, page.unchanged)
            self._progress.has_stored = True
        elif self._earlier and found:
            alone = [digest for digest, held in self._held.items() if not held.copies]
            if len(alone) >= HELD_PAGES:
                await self._write(self._held.pop(alone[0]))
            self._held[page.content.digest] = _Held(page, found)
            self._progress.has_stored = True
        else:
            await self._write(_Held(page, found))
        self._page_count += 1

    async def _write(self, held: _Held) -> None:
        if ids := await self._progress.store(held.found, held.page.url):
            await imports.remember(self._job, held.page.to_keep(self._job), ids)

    def _fail(self, url: str, error: InvalidInput) -> None:
        if isinstance(error, Disallowed):
            self._disallowed.append(url)
            self._progress.drop(url)
            return
        self._progress.note(f"{url[:300]}: {error.message}")
        is_gone = isinstance(error, Gone)
        if not (is_gone and url in self._earlier):
            self._progress.count_failed(url)
        if is_gone or error.code in _NOTHING_TO_KEEP:
            self._progress.drop(url)
            return
        for page in [url, *(page for page, listed_as in self._earlier.items() if listed_as == url)]:
            self._progress.keep(page)
        # Its old text stays, so no copy need stand in for it.
        if url in self._earlier:
            self._taken.add(url)
        if self._follows:
            self._doubt("some pages could not be read")

    def _doubt(self, why: str) -> None:
        self._progress.why_keep_all = self._progress.why_keep_all or why
