"""An image file, whose text only OCR can read."""

from aivax_app.media.documents.sections import (
    MAX_PAGES,
    Reading,
    Recognised,
    Section,
    Unreadable,
    over_limit,
    tidy,
)

_NO_OCR = "The file is a picture. To read its text, install the ocr extra or set a vision gateway."


def read(page_count: int, recognised: Recognised) -> Reading:
    if page_count > MAX_PAGES:
        raise over_limit(MAX_PAGES, "pages")
    scans = [number for number in range(1, page_count + 1) if number not in recognised]
    if not recognised:
        raise Unreadable(_NO_OCR, code="unsupported", scans=scans)
    numbered = page_count > 1
    sections = [
        Section(tidy(text), page=page if numbered else None) for page, text in sorted(recognised.items())
    ]
    return Reading("", sections, [f"Page {number} was not read." for number in scans], scans=scans)
