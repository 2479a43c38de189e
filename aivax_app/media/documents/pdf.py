"""PDF: a section for each page."""

import re

import pypdfium2
from pypdfium2 import raw

from aivax_app.media.documents.sections import MAX_PAGES, Reading, Section, Unreadable, over_limit, tidy

# What programs write as the title when the author gave none.
_NO_TITLE = re.compile(r"^(untitled|sem título|microsoft \w+ -|about:blank|documento?\d*$)|\.\w{3,4}$", re.I)
_WRAPPED_LINE = re.compile(r"(?<![.:;!?\n])\n(?=[a-zà-ÿ])")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read(content: bytes) -> Reading:
    document = _opened(content)
    if len(document) > MAX_PAGES:
        raise over_limit(MAX_PAGES, "pages")
    sections, scanned, damaged = [], [], []
    for number in range(1, len(document) + 1):
        try:
            page = document[number - 1]
            text = tidy(page.get_textpage().get_text_range().translate(_LIGATURES))
        except pypdfium2.PdfiumError:
            damaged.append(number)
            continue
        # A scanner may stamp its name or a page number on the picture.
        if len(text) < 30 and _is_picture(page):
            scanned.append(number)
        elif text:
            sections.append(Section(_WRAPPED_LINE.sub(" ", text), page=number))
        page.close()
    if scanned and not sections:
        raise Unreadable(
            "The PDF is scanned: its pages are pictures, with no text. Run it through OCR first.",
            code="scanned",
        )
    problems = [
        f"Page {numbers[0]} is {fault}." if len(numbers) == 1 else f"Pages {_listed(numbers)} are {fault}."
        for numbers, fault in ((scanned, "scanned, with no text to read"), (damaged, "damaged"))
        if numbers
    ]
    title = document.get_metadata_value("Title").strip()
    return Reading("" if _NO_TITLE.search(title) else title, sections, problems)


def _opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            message = "The PDF is encrypted. Save a copy without its password."
            raise Unreadable(message, code="encrypted") from None
        raise


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return covered > page.get_width() * page.get_height() / 4


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 20} more" if len(numbers) > 20 else ""
    return ", ".join(map(str, numbers[:20])) + more
