"""Reads one address of an import: follows its redirects, and asks only for what changed."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from aivax_app.core import outbound
from aivax_app.core.errors import InvalidInput
from aivax_app.knowledge.imports import addresses, known_pages
from aivax_app.knowledge.imports.import_content import Content, convert_page
from aivax_app.knowledge.imports.imports import ImportJob
from aivax_app.knowledge.imports.known_pages import KnownPage
from aivax_app.knowledge.imports.page_markup import Markup
from aivax_app.knowledge.imports.site_client import MAX_REDIRECTS, Gone, SiteClient, redirect_of
from aivax_app.media.ocr.scans import Ocr

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_NOT_A_DOCUMENT = re.compile(r"(image|audio|video|font)/.*|.*[/+-](css|javascript|json)|.*/(rss|atom)\+xml")

Check = Callable[[str, bool], None]
"""Is given a redirect's target and whether the move is permanent. It raises to refuse it."""


@dataclass
class Page:
    listed_as: str
    url: str
    """After redirects, and without tracking parameters."""
    content: Content
    conditions: dict[str, str] = field(default_factory=dict)
    unchanged: KnownPage | None = None
    """Set after a 304. `content` then has everything but the documents."""
    has_moved: bool = False
    """Whether `listed_as` redirects for good."""

    def to_keep(self, job: ImportJob) -> KnownPage:
        content = self.content
        markup = content.markup and asdict(content.markup)
        outline = {"problems": content.problems, "digest": content.digest, "markup": markup}
        return KnownPage(
            id=known_pages.key(job.collection_id, job.source, self.url),
            collection_id=job.collection_id,
            source=job.source,
            url=self.url,
            listed_as=self.listed_as,
            conditions=self.conditions,
            outline=known_pages.packed(outline),
        )


class Pages:
    def __init__(self, job: ImportJob, client: SiteClient, ocr: Ocr) -> None:
        self._ocr = ocr
        self._job = job
        self._client = client

    async def read(
        self, listed_as: str, check: Check | None = None, *, vouched: bool = False, linked: bool = False
    ) -> Page:
        """`vouched` is as in `SiteClient.get`. A `linked` image, script or feed is read as nothing."""
        address, has_moved = listed_as, False
        for _ in range(MAX_REDIRECTS + 1):
            url = addresses.cleaned(address) or address
            known = await known_pages.reusable(self._job.collection_id, self._job.source, url)
            answer = await self._client.get(address, known.conditions if known else None, vouched=vouched)
            if known and answer.status == 304:
                return Page(listed_as, url, _remembered(known), known.conditions, known, has_moved)
            if (target := redirect_of(answer)) is None:
                content = await _converted(answer, url, linked, self._ocr)
                if not (content.markup and (target := content.markup.moved_to)):
                    return Page(listed_as, url, content, _conditions(answer), None, has_moved)
                # The address in a meta refresh comes from the page, not from staff.
                vouched = False
            is_permanent = answer.ok or answer.status in (301, 308)
            if check:
                check(target, is_permanent)
            has_moved = has_moved or is_permanent
            address = target
        raise InvalidInput(f"It redirected more than {MAX_REDIRECTS} times.")


async def _converted(answer: outbound.Fetched, url: str, linked: bool, ocr: Ocr) -> Content:
    if not answer.ok:
        raise (Gone if answer.status in (404, 410) else InvalidInput)(
            f"It answered with status {answer.status}.", code=f"status_{answer.status}"
        )
    if linked and _NOT_A_DOCUMENT.fullmatch(answer.media_type):
        return Content()
    content_type = answer.headers.get("content-type", "")
    return await ocr.read(convert_page, answer.body, url, content_type)


def _conditions(answer: outbound.Fetched) -> dict[str, str]:
    given = {asked: answer.headers.get(name, "") for name, asked in _CONDITIONS.items()}
    return {name: value for name, value in given.items() if value and value.isascii() and value.isprintable()}


def _remembered(known: KnownPage) -> Content:
    outline = known_pages.unpacked(known.outline)
    markup = Markup(**outline["markup"]) if outline["markup"] else None
    return Content(problems=outline["problems"], digest=outline["digest"], markup=markup)
