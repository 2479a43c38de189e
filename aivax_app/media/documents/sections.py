"""The result type of every document reader, and the limits that they share."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aivax_app.core.errors import InvalidInput

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_PAGES = 2000
MAX_ROWS = 50_000
MAX_CHARACTERS = 20_000_000
SECONDS = 120

_LINE_BREAKS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffe\ud800-\udfff]")

Block = tuple[int | None, str]
"""A heading with its level, or text with None."""

Recognised = Mapping[int, str]
"""The text that OCR found, by page."""


class Unreadable(InvalidInput):
    """`code` is `scanned`, `encrypted`, `damaged`, `empty`, `unsupported` or `too_large`."""

    def __init__(
        self, message: str, *, details: Any = None, code: str | None = None, scans: Sequence[int] = ()
    ) -> None:
        super().__init__(message, details=details, code=code)
        self.scans = list(scans)


@dataclass(frozen=True)
class Section:
    """A page, the text under a heading, or a row, whose heading is its question."""

    text: str
    heading: str = ""
    page: int | None = None
    row: int | None = None
    sheet: str = ""
    link: str = ""
    context: str = ""
    """What holds for a row and is not in it: its sheet's name, and the notes above its table."""


@dataclass
class Reading:
    title: str
    sections: list[Section]
    problems: list[str] = field(default_factory=list)
    """What was left out, and why."""
    preamble: str = ""
    """Text that is in no section: a lone top heading, or what is above an FAQ's header."""
    scans: list[int] = field(default_factory=list)
    """The pages that only OCR can read."""

    @property
    def text(self) -> str:
        """The whole document, for a model to read."""
        blocks, sheet, context = [self.preamble], "", ""
        for section in self.sections:
            if section.sheet != sheet:
                blocks.append(f"[Sheet {section.sheet}]")
                sheet = section.sheet
            if section.context != context:
                context = section.context
                blocks.append(context.removeprefix(f"Sheet: {sheet}").strip())
            page = f"[Page {section.page}]" if section.page else ""
            blocks.append("\n".join(filter(None, [page, section.heading, section.text, section.link])))
        return "\n\n".join(filter(None, blocks))

    @property
    def text_with_problems(self) -> str:
        """Starts with what was left out, so that the model can say so even if the text is cut."""
        notice = f"[{' '.join(self.problems[:10])}]\n\n" if self.problems else ""
        return notice + self.text


def tidy(text: str) -> str:
    """Normalises line breaks, spaces and Unicode, and removes invisible characters."""
    text = _INVISIBLE.sub("", _LINE_BREAKS.sub("\n", text)).replace("\xa0", " ")
    lines = (line.rstrip() for line in unicodedata.normalize("NFC", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def listed(items: Sequence[object]) -> str:
    more = f" and {len(items) - 20} more" if len(items) > 20 else ""
    return ", ".join(map(str, items[:20])) + more


def over_limit(limit: int, what: str) -> Unreadable:
    return Unreadable(f"The file has more than {limit:,} {what}. Split it.", code="too_large")
