"""PDF: a section of Markdown for each page.

PDFium gives the characters and lines with their places. `words` and `phrases` join them, `margins` drops
running headers, and `layout` finds the columns and tables.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

from aivax_app.media.documents.pdf import layout, margins, phrases
from aivax_app.media.documents.pdf.shapes import Rules, Text
from aivax_app.media.documents.pdf.tables import Table
from aivax_app.media.documents.pdf.words import PageWords
from aivax_app.media.documents.sections import (
    MAX_PAGES,
    SECONDS,
    Reading,
    Recognised,
    Section,
    Unreadable,
    over_limit,
    tidy,
)

_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")

_SCANNED = "{} scanned, with no text to read."
_GARBLED = "{} in a font whose letters cannot be read."
_DAMAGED = "{} damaged."
_PARTLY_HIDDEN = "{} read without some text that is hidden."
_HURRIED = "{} read without finding columns and tables, for lack of time. Split the file."


@dataclass
class _Page:
    phrases: list[Text]
    rules: Rules
    height: float
    slanted: str


def read(content: bytes, recognised: Recognised | None = None) -> Reading:
    """`recognised` has the text that OCR found on the pages that an earlier reading listed as `scans`."""
    document = opened(content)
    if len(document) > MAX_PAGES:
        raise over_limit(MAX_PAGES, "pages")
    began = time.monotonic()
    pages: dict[int, _Page] = {}
    texts = dict(recognised or {})
    faults: defaultdict[str, list[int]] = defaultdict(list)
    for number in range(1, len(document) + 1):
        if number in texts:
            continue
        try:
            page = document[number - 1]
            if time.monotonic() - began > SECONDS * 0.55:
                texts[number] = page.get_textpage().get_text_range()
                faults[_HURRIED].append(number)
            else:
                found, fault = _page(PageWords(page))
                pages |= {number: found} if found else {}
                faults[fault].append(number)
            page.close()
        except pypdfium2.PdfiumError:
            faults[_DAMAGED].append(number)
    for number, text in _written(pages):
        texts[number] = text
        if time.monotonic() - began > SECONDS * 0.8:
            break
    for number in sorted(pages.keys() - texts.keys()):
        texts[number] = document[number - 1].get_textpage().get_text_range()
        faults[_HURRIED].append(number)
    sections = [Section(text, page=number) for number in sorted(texts) if (text := tidy(texts[number]))]
    scans = sorted(faults[_SCANNED] + faults[_GARBLED])
    if scans and not sections:
        why = "is scanned: its pages are pictures, with no text"
        why = why if faults[_SCANNED] else "has fonts whose letters cannot be read"
        raise Unreadable(f"The PDF {why}. Run it through OCR first.", code="scanned", scans=scans)
    problems = [
        fault.format(_subject(sorted(numbers))) for fault, numbers in faults.items() if fault and numbers
    ]
    return Reading(document.get_metadata_value("Title"), sections, problems, scans=scans)


def opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            message = "The PDF is encrypted. Save a copy without its password."
            raise Unreadable(message, code="encrypted") from None
        raise


def _page(page: PageWords) -> tuple[_Page | None, str]:
    """What could be read of it, and its fault if it has one."""
    length = len("".join(page.characters.split()))
    covered = sum((box.right - box.left) * (box.bottom - box.top) for box in page.drawn.pictures)
    share = covered / max(1, page.box.right * page.box.bottom)
    # A scanner may stamp its name or a page number on the picture. Text in outlines is a picture too.
    if (length < 30 and share > 0.25) or (not length and (share > 0.02 or page.drawn.curves > 20)):
        return None, _SCANNED
    if len(_UNMAPPED.findall(page.characters)) > 0.3 * length:
        return None, _GARBLED
    found = phrases.of(page.words(), page.drawn.rules)
    return _Page(
        found, page.drawn.rules, page.box.bottom, page.slanted
    ), _PARTLY_HIDDEN * page.has_hidden_text


def _written(pages: dict[int, _Page]) -> Iterator[tuple[int, str]]:
    size = layout.body_size(phrase for page in pages.values() for phrase in page.phrases)
    margins.remove({number: (page.phrases, page.height) for number, page in pages.items()}, size)
    last = None
    for number, page in pages.items():
        blocks = layout.blocks(page.phrases, page.rules, size)
        if blocks and isinstance(blocks[0], Table) and isinstance(last, Table) and number - 1 in pages:
            blocks[0].continues(last)
        yield number, f"{layout.written(blocks)}\n\n{page.slanted.strip()}"
        last = blocks[-1] if blocks else None


def _subject(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Page {numbers[0]} is"
    more = f" and {len(numbers) - 20} more" if len(numbers) > 20 else ""
    return f"Pages {', '.join(map(str, numbers[:20]))}{more} are"
