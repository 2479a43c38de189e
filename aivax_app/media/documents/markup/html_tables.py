"""Lays an HTML table's cells out on its grid."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from aivax_app.media.documents.tables import headers, pipe_tables
from aivax_app.media.documents.tables.rows import Row

_ROWS = "(. | thead | tbody | tfoot | form)/tr"
_MAX_SPAN = 500


def is_layout(table: Any) -> bool:
    """Whether the table only places things on the page."""
    if table.get("role") == "presentation" or not table.xpath(f"{_ROWS}/*[2]"):
        return True
    # A comparison of plans may have a heading atop each column, or at the start of each row.
    fills_its_cell = "*[normalize-space() = normalize-space(..)]"
    labels = table.xpath(
        f"({_ROWS})[1][td[3]]/td/* | {_ROWS}[td[3]]/td[1]/* | ({_ROWS})[1]/td/{fills_its_cell}"
    )
    is_grid = len(table.xpath(f"{_ROWS}[td[2]]")) > 1
    parts = table.xpath(".//table | .//h1 | .//h2 | .//h3")
    is_labelled = is_grid and all(part.tag in ("h2", "h3") and part in labels for part in parts)
    return not table.xpath(f"{_ROWS}/th") and bool(parts) and not is_labelled


def markdown(table: Any, text_of: Callable[[Any], str]) -> str:
    lines = sorted(table.xpath(_ROWS), key=lambda line: line.getparent().tag == "tfoot")
    texts = {cell: text_of(cell) for line in lines for cell in line.xpath("td | th")}
    rows = _grid(lines, texts, "td | th")
    # A hidden cell takes no place. It is given one while the rows line up, since a linked style sheet
    # may hide the rest of its column.
    if len({len(row.cells) for row in rows}) > 1 and any("hidden" in cell.attrib for cell in texts):
        shown = _grid(lines, texts, "(td | th)[not(@hidden)]")
        rows = min(rows, shown, key=lambda grid: len({len(row.cells) for row in grid}))
    # `colspan="99"` is a common way to say "the whole row".
    width = max((at + 1 for row in rows for at in row.columns if at not in row.across), default=0)
    width = max(width, min(len(row.cells) for row in rows))
    for row in rows:
        row.cells = [row.at(column) for column in range(width)]
    caption = " ".join(map(text_of, table.xpath("caption")))
    return "\n\n".join(
        pipe_tables.markdown(rows[start:end], _header_rows(lines[start:end]), caption)
        for start, end in pairwise([0, *_later_headers(lines, rows), len(rows)])
    )


def _later_headers(lines: list[Any], rows: list[Row]) -> Iterator[int]:
    """Where a header under some rows names the columns anew, with its title if it has one."""
    names, has_data = next((row for row in rows if len(row.filled) > 1), rows[0]), False
    for at, (line, row) in enumerate(zip(lines[:-1], rows, strict=False)):
        if has_data and _names_columns(line, row, names, rows[at + 1]):
            yield at - rows[at - 1].is_band
            names, has_data = row, False
        elif row is not names and not _is_header(line):
            has_data = has_data or len(row.filled) > 1


def _names_columns(line: Any, row: Row, earlier: Row, under: Row) -> bool:
    if len(row.filled) < 2 or row.down or headers.is_data(row):
        return False
    if any(map(headers.INSTEAD_OF_A_NUMBER.fullmatch, row.filled)):
        return False
    # Word and many editors mark no header but the first.
    is_alike = headers.has_only_names(earlier) and any(row.at(at) == earlier.at(at) for at in row.columns)
    is_named = (is_alike or headers.usual_names(row) > 1) and headers.named_numbers(row, [under])
    return _is_header(line) or bool(is_named)


def _grid(lines: list[Any], texts: dict[Any, str], cells: str) -> list[Row]:
    rows = [Row(number, []) for number in range(len(lines))]
    taken: set[tuple[int, int]] = set()
    for top, line in enumerate(lines):
        left = 0
        for cell in line.xpath(cells):
            while (top, left) in taken:
                left += 1
            text, width = texts[cell], min(_span(cell, "colspan") or 1, _MAX_SPAN)
            below = lines[top : top + (_span(cell, "rowspan") or len(lines))]
            height = sum(other.getparent() is line.getparent() for other in below)
            for row in rows[top : top + height]:
                row.cells += [""] * (left + width - len(row.cells))
                row.cells[left : left + width] = [text] * width
                row.across.update(range(left + 1, left + width))
                row.down.update(range(left, left + width) if height > 1 else ())
                taken.update((row.number, column) for column in range(left, left + width))
            left += width
    return rows


def _span(cell: Any, name: str) -> int:
    return int(digits[0]) if (digits := re.match(r"\d{1,6}", cell.get(name, "").strip())) else 1


def _is_header(line: Any) -> bool:
    return line.getparent().tag == "thead" or bool(line.xpath("th and not(td[normalize-space()])"))


def _header_rows(lines: list[Any]) -> int | None:
    count = 0
    for line in lines:
        if not _is_header(line):
            break
        count += 1
    # If only the first cell of a row is a header, the table lists names and their values.
    return count or (0 if lines[0].xpath("th") else None)
