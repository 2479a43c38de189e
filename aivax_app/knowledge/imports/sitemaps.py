"""Finds a site's sitemaps, and reads the pages that they list."""

import asyncio
from urllib.parse import quote

from aivax_app.core.errors import InvalidInput
from aivax_app.knowledge.imports import addresses
from aivax_app.knowledge.imports.addresses import Scope
from aivax_app.knowledge.imports.progress import Progress
from aivax_app.knowledge.imports.site_client import Disallowed, Gone
from aivax_app.knowledge.imports.site_pages import Check, Page, Pages

MAX_SITEMAPS = 100


class Sitemaps:
    """Collects in `listed` the pages that the scope covers, until there are more than `most`."""

    def __init__(self, pages: Pages, progress: Progress, scope: Scope, most: int) -> None:
        self.listed: dict[str, None] = {}
        self._pages = pages
        self._progress = progress
        self._scope = scope
        self._most = most
        self._seen = {scope.home}

    async def read_given(self, sitemap: Page, check: Check) -> None:
        """The sitemap that staff gave. Whatever is wrong with its entries is named."""
        waiting = [sitemap]
        while waiting and len(self.listed) <= self._most:
            content = waiting.pop().content
            entries, strays = await asyncio.to_thread(self._by_host, content.listed or [])
            self._progress.note(*(f"{url[:300]}: It is not on the sitemap's host." for url in strays))
            if not content.is_index:
                await self._list(entries)
                continue
            for url in entries:
                if (inner := await self._read_inner(url, check)) and inner.content.listed is not None:
                    waiting.append(inner)
                elif inner:
                    await self._list([url])

    async def _read_inner(self, url: str, check: Check) -> Page | None:
        if url in self._seen:
            return None
        self._seen.add(url)
        if len(self._seen) > MAX_SITEMAPS + 1:
            raise InvalidInput(f"The index lists more than {MAX_SITEMAPS} sitemaps. Add them one by one.")
        await self._progress.save()
        try:
            return await self._pages.read(url, check, vouched=True)
        except InvalidInput as error:
            self._progress.note(f"{url[:300]}: {error.message}")
            if not isinstance(error, Gone):
                self._progress.why_keep_all = "one of the index's sitemaps could not be read"
            return None

    async def find(self, named: list[str]) -> None:
        """Reads the sitemaps that robots.txt `named`, and those at the usual addresses."""
        origin = addresses.origin(self._scope.home)
        usual = [
            f"{origin}{quote(self._scope.path)}sitemap.xml",
            *([] if named else [f"{origin}/sitemap.xml"]),
        ]
        waiting = [*named, *usual]
        guessed = set(usual) - set(named)
        while waiting and len(self.listed) <= self._most:
            if (url := waiting.pop(0)) in self._seen:
                continue
            self._seen.add(url)
            if len(self._seen) > MAX_SITEMAPS + 1:
                self._progress.note(
                    f"The site has more than {MAX_SITEMAPS} sitemaps. The rest were left out."
                )
                self._progress.why_keep_all = "not all of the site's sitemaps were read"
                return
            if found := await self._read_found(url, url in guessed):
                entries = found.content.listed or []
                if found.content.is_index:
                    waiting += filter(addresses.cleaned, entries[: MAX_SITEMAPS + 1])
                else:
                    await self._list((await asyncio.to_thread(self._by_host, entries))[0])

    async def _read_found(self, url: str, is_guess: bool) -> Page | None:
        try:
            return await self._pages.read(url, linked=True)
        except (Gone, Disallowed):
            return None
        except InvalidInput as error:
            # Many servers answer 401 or 403 for a file that they do not have.
            if not (is_guess and error.code in ("status_400", "status_401", "status_403", "empty")):
                self._progress.note(f"{url[:300]}: {error.message}")
                self._progress.why_keep_all = "one of the site's sitemaps could not be read"
            return None

    def _by_host(self, entries: list[str]) -> tuple[list[str], list[str]]:
        """Those on the site, and the others. Slow: call it on a thread."""
        ours = dict.fromkeys(url for url in entries if addresses.cleaned(url) and self._scope.on_site(url))
        return list(ours), [url for url in entries if url not in ours]

    async def _list(self, urls: list[str]) -> None:
        self.listed |= await asyncio.to_thread(dict.fromkeys, filter(self._scope.wants, urls))
