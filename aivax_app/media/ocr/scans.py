"""Reads a document again, with the text of its scanned pages."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from aivax_app.core.errors import AivaxError, InvalidInput
from aivax_app.core.settings import settings
from aivax_app.media.documents.sections import SECONDS, Unreadable
from aivax_app.media.isolation import run_isolated
from aivax_app.media.ocr import built_in, pictures

MAX_IMPORTED_PAGES = 200
MAX_ATTACHED_PAGES = 10
MEGABYTES = 3072

# Few, so that a child ends well within its deadline and lets other files have their turn.
_PAGES_AT_ONCE = 3

Vision = Callable[[bytes], Awaitable[str]]
"""Has a model copy the text of a JPEG."""


class _Result(Protocol):
    scans: list[int]
    problems: list[str]


Result = TypeVar("Result", bound=_Result)


def has_built_in() -> bool:
    return settings().built_in_ocr and all(map(find_spec, ("rapidocr", "onnxruntime")))


async def no_vision() -> Vision | None:
    return None


async def recognised(content: bytes, numbers: list[int]) -> list[str]:
    """By the built-in OCR."""
    return await run_isolated(built_in.read, content, numbers, seconds=SECONDS, megabytes=MEGABYTES)


@dataclass
class Ocr:
    """Serves one import or one attachment, whose files share `max_pages`."""

    find_vision: Callable[[], Awaitable[Vision | None]] = no_vision
    max_pages: int = MAX_IMPORTED_PAGES
    deadline: float | None = None
    """With one, a failure gives the pages that could be read. Without, it fails the whole document."""
    _pages_read: int = 0

    async def read(self, parse: Callable[..., Result], content: bytes, *args: Any) -> Result:
        """Runs `parse` isolated. If it finds scans, runs it again with their text as its last argument."""
        try:
            first = await run_isolated(parse, content, *args, seconds=SECONDS)
        except Unreadable as refusal:
            first = refusal
        texts: dict[int, str] = {}
        notes = await self._fill(texts, content, first.scans) if first.scans else []
        if texts:
            first = await run_isolated(parse, content, *args, texts, seconds=SECONDS)
        if isinstance(first, Unreadable):
            raise Unreadable(" ".join(notes), code=first.code) if notes else first
        first.problems += notes if first.scans else []
        return first

    async def _fill(self, texts: dict[int, str], content: bytes, scans: list[int]) -> list[str]:
        """Returns why pages are missing from `texts`."""
        vision = await self.find_vision()
        if not vision and not has_built_in():
            return []
        numbers = scans[: self.max_pages - self._pages_read]
        self._pages_read += len(numbers)
        try:
            async with asyncio.timeout_at(self.deadline):
                for start in range(0, len(numbers), _PAGES_AT_ONCE):
                    await _add(texts, content, numbers[start : start + _PAGES_AT_ONCE], vision)
        except (AivaxError, TimeoutError) as error:
            why = error.message if isinstance(error, AivaxError) else "It took too long."
            if self.deadline is None:
                # Going on would delete the documents that an earlier import made of these pages.
                raise InvalidInput(f"OCR failed: {getattr(error, 'cause', why)}", code="ocr_failed") from None
            return [f"OCR failed: {why}"]
        if len(numbers) < len(scans):
            return [f"OCR stops after {self.max_pages} scanned pages. Send the rest separately."]
        return ["OCR found no text that it could read."]


async def _add(texts: dict[int, str], content: bytes, numbers: list[int], vision: Vision | None) -> None:
    if has_built_in():
        texts |= {
            page: text for page, text in zip(numbers, await recognised(content, numbers), strict=True) if text
        }
    if vision and (left := [page for page in numbers if page not in texts]):
        jpegs = await run_isolated(pictures.as_jpegs, content, left, seconds=SECONDS, megabytes=MEGABYTES)
        for page, jpeg in zip(left, jpegs, strict=True):
            if text := await vision(jpeg):
                texts[page] = text
