"""DOCX: a section for each heading, with tables as a line for each row."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from aivax_app.media.documents import prose
from aivax_app.media.documents.sections import Reading, one_line

# Read from the XML: python-docx's own `text` skips tracked insertions, form fields and text boxes.
_WORDS = (
    "(.//w:r/w:t | .//w:r/w:tab | .//w:r/w:br | .//w:r/w:cr | .//w:r/w:noBreakHyphen)"
    "[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"
)


def read(content: bytes) -> Reading:
    document = docx.Document(BytesIO(content))
    reading = prose.outlined(_blocks(document.element.body, document, {}))
    if not reading.sections and document.element.xpath("//w:drawing"):
        reading.problems.append("It holds only pictures.")
    return reading


def _blocks(parent: Any, document: Any, levels: dict[str | None, int | None]) -> Iterator[prose.Block]:
    for element in parent:
        if element.tag == qn("w:p"):
            if element.style not in levels:
                levels[element.style] = _level(Paragraph(element, document).style)
            level = levels[element.style]
            is_item = level is None and element.xpath("w:pPr/w:numPr") and _words(element).strip()
            yield level, ("- " if is_item else "") + _words(element)
        elif element.tag == qn("w:tbl"):
            yield None, "\n".join(filter(None, map(_row, element.tr_lst)))
        else:
            yield from _blocks(element, document, levels)


def _level(style: Any) -> int | None:
    """Word stores the names of its own styles in English, whatever its language."""
    for _ in range(10):
        if style is None:
            break
        if named := re.fullmatch(r"title|heading (\d)", style.name or "", re.I):
            return int(named[1] or 0)
        style = style.base_style
    return None


def _row(row: Any) -> str:
    cells = [one_line(" ".join(map(_words, cell.iter(qn("w:p"))))) for cell in row.iter(qn("w:tc"))]
    return " | ".join(cells) if any(cells) else ""


def _words(paragraph: Any) -> str:
    return "".join(map(str, paragraph.xpath(_WORDS)))
