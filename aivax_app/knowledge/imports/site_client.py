"""Makes an import's requests politely: under the site's robots.txt, and at the pace that it asks for."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from aivax_app.core import outbound
from aivax_app.core.errors import AivaxError, InvalidInput
from aivax_app.jobs.backoff import Backoff
from aivax_app.knowledge.imports import addresses
from aivax_app.media.documents.sections import MAX_BYTES

if TYPE_CHECKING:
    from protego import Protego

FETCH_SECONDS = 30
MAX_TRIES = 3
LONGEST_WAIT_SECONDS = 120
MAX_REDIRECTS = 5

# RFC 9309 lets a crawler stop reading here.
_ROBOTS_CHARACTERS = 500 * 1024
_BACKOFF = Backoff(longest=LONGEST_WAIT_SECONDS, first=2)


class Gone(InvalidInput):
    """The page no longer exists, as opposed to failing for the moment."""


class Disallowed(InvalidInput):
    pass


class Halted(AivaxError):
    """The site wants no more requests for now, so the whole import ends."""


class SiteClient:
    def __init__(self, typed: str, *, obeys_robots: bool) -> None:
        self._typed_origin = addresses.origin(typed)
        self._obeys_robots = obeys_robots
        self._robots: dict[str, Protego] = {}
        self._reading_robots = asyncio.Lock()
        self._turn = asyncio.Lock()
        self._not_before = 0.0
        self._delay = 0.0

    @property
    def is_paced(self) -> bool:
        return self._delay > 0

    async def get(
        self, url: str, headers: Mapping[str, str] | None = None, *, vouched: bool = False
    ) -> outbound.Fetched:
        """One address, whose redirect is not followed. `vouched` means that staff stand behind it."""
        if self._obeys_robots and not (await self._rules(url, vouched)).can_fetch(url, outbound.USER_AGENT):
            raise Disallowed(
                f"The site's robots.txt forbids it. Allow the user agent {outbound.USER_AGENT} there."
            )
        return await self._patiently(url, headers, vouched)

    async def sitemaps(self, url: str) -> list[str]:
        """Those that the robots.txt of this address names."""
        named = (await self._rules(url, vouched=False)).sitemaps
        return [address for one in named if (address := addresses.cleaned(one, url))]

    async def _rules(self, url: str, vouched: bool) -> "Protego":
        from protego import Protego

        origin = addresses.origin(url)
        async with self._reading_robots:
            if origin not in self._robots:
                rules = await asyncio.to_thread(Protego.parse, await self._robots_text(origin, vouched))
                self._slow_to(rules.crawl_delay(outbound.USER_AGENT) or 0)
                self._robots[origin] = rules
        return self._robots[origin]

    async def _robots_text(self, origin: str, vouched: bool) -> str:
        url = f"{origin}/robots.txt"
        for _ in range(MAX_REDIRECTS + 1):
            answer = await self._patiently(url, None, vouched)
            # RFC 9309: a missing file allows everything, and one that fails allows nothing.
            if answer.status >= 500 or answer.status == 429:
                raise InvalidInput(f"The site's robots.txt answered with status {answer.status}.")
            if (target := redirect_of(answer)) is None:
                return answer.text[:_ROBOTS_CHARACTERS] if answer.ok else ""
            url = target
        return ""

    def _slow_to(self, delay: float) -> None:
        if delay > LONGEST_WAIT_SECONDS:
            raise Halted(
                f"The site's robots.txt asks for {delay:g} s between pages."
                f" The limit is {LONGEST_WAIT_SECONDS} s."
            )
        self._delay = max(self._delay, delay)
        self._pause(self._delay)

    async def _patiently(
        self, url: str, headers: Mapping[str, str] | None, vouched: bool
    ) -> outbound.Fetched:
        tries = 0
        while True:
            answer, tries = await self._once(url, headers, vouched), tries + 1
            asked = _retry_after(answer)
            if answer.status != 429 and (answer.status != 503 or asked is None):
                return answer
            if asked and asked > LONGEST_WAIT_SECONDS:
                raise Halted(f"The site asked to wait {asked:,.0f} s. Fetch it again later.")
            self._pause(_BACKOFF.seconds(tries, asked))
            if tries == MAX_TRIES:
                return answer

    async def _once(self, url: str, headers: Mapping[str, str] | None, vouched: bool) -> outbound.Fetched:
        async with self._turn:
            # Another request's Retry-After may extend the pause meanwhile.
            while (left := self._not_before - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(left)
        is_trusted = vouched or addresses.origin(url) == self._typed_origin
        try:
            return await outbound.fetch(
                url,
                reach=outbound.Reach.PRIVATE if is_trusted else outbound.Reach.PUBLIC,
                seconds=FETCH_SECONDS,
                max_bytes=MAX_BYTES,
                headers=headers,
                follow_redirects=False,
            )
        except outbound.FetchFailed as failure:
            raise InvalidInput(str(failure)) from None
        finally:
            self._pause(self._delay)

    def _pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)


def redirect_of(answer: outbound.Fetched) -> str | None:
    if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
        return None
    return addresses.cleaned(answer.headers["location"], answer.url, keep_query=True)


def _retry_after(answer: outbound.Fetched) -> float | None:
    """The header holds seconds or a date."""
    value = answer.headers.get("retry-after", "").strip()
    if value.isdecimal():
        return float(value)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(mktime_tz(date) - time.time(), 0)
    return None
