"""Lays an HTML table's cells out on its grid."""

import re
from collections.abc import Callable
from typing import Any

from aivax_app.media.documents.tables import pipe_tables
from aivax_app.media.documents.tables.rows import Row

_ROWS = "(. | thead | tbody | tfoot | form)/tr"
_MAX_SPAN = 500


def is_layout(table: Any) -> bool:
    """Whether the table only places things on the page."""
    if table.get("role") == "presentation" or not table.xpath(f"{_ROWS}/*[2]"):
        return True
    return not table.xpath(f"{_ROWS}/th") and bool(table.xpath(".//table | .//h1 | .//h2 | .//h3"))


def markdown(table: Any, text_of: Callable[[Any], str]) -> str:
    lines = sorted(table.xpath(_ROWS), key=lambda line: line.getparent().tag == "tfoot")
    rows = [Row(number, []) for number in range(len(lines))]
    taken: set[tuple[int, int]] = set()
    for top, line in enumerate(lines):
        left = 0
        for cell in line.xpath("td | th"):
            while (top, left) in taken:
                left += 1
            text, width = text_of(cell), min(_span(cell, "colspan") or 1, _MAX_SPAN)
            below = lines[top : top + (_span(cell, "rowspan") or len(lines))]
            height = sum(other.getparent() is line.getparent() for other in below)
            for row in rows[top : top + height]:
                row.cells += [""] * (left + width - len(row.cells))
                row.cells[left : left + width] = [text] * width
                row.across.update(range(left + 1, left + width))
                row.down.update(range(left, left + width) if height > 1 else ())
                taken.update((row.number, column) for column in range(left, left + width))
            left += width
    # `colspan="99"` is a common way to say "the whole row".
    width = max((at + 1 for row in rows for at in row.columns if at not in row.across), default=0)
    width = max(width, min(len(row.cells) for row in rows))
    for row in rows:
        row.cells = [row.at(column) for column in range(width)]
    caption = " ".join(map(text_of, table.xpath("caption")))
    return pipe_tables.markdown(rows, _header_rows(lines), caption)


def _span(cell: Any, name: str) -> int:
    return int(digits[0]) if (digits := re.match(r"\d{1,6}", cell.get(name, "").strip())) else 1


def _header_rows(lines: list[Any]) -> int | None:
    count = 0
    for line in lines:
        if not (
            line.getparent().tag == "thead" or (line.xpath("th") and not line.xpath("td[normalize-space()]"))
        ):
            break
        count += 1
    # If only the first cell of a row is a header, the table lists names and their values.
    return count or (0 if lines[0].xpath("th") else None)
