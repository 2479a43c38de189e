"""XLSX: the cells of each sheet, as its author sees them."""

import re
from collections import defaultdict
from datetime import datetime, time
from io import BytesIO
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from aivax_app.media.documents import sheets
from aivax_app.media.documents.sections import MAX_ROWS, Reading, over_limit, tidy

_MAX_COLUMNS = 500
_MAX_COVER_ROWS = 5
_CURRENCY = re.compile(r"R\$|US\$|[€£¥]|(?<!\[)\$")


def read(content: bytes) -> Reading:
    reading = Reading("", [])
    book = openpyxl.load_workbook(BytesIO(content), data_only=True, keep_links=False)
    filled = {sheet: rows for sheet in book.worksheets if (rows := _rows(sheet))}
    has_faq = any(map(sheets.is_faq, filled.values()))
    for sheet, rows in filled.items():
        if sheet.sheet_state != "visible":
            reading.problems.append(f"Sheet {sheet.title} is hidden, and was left out.")
        elif has_faq and len(rows) <= _MAX_COVER_ROWS and all(len(row.filled) <= 1 for row in rows):
            reading.problems.append(f"Sheet {sheet.title} has no table, and was left out.")
            reading.preamble += "".join(f"\n{cell}" for row in rows for cell in row.filled)
        else:
            sheets.add(reading, rows, sheet.title)
        if len(reading.sections) > MAX_ROWS:
            raise over_limit(MAX_ROWS, "rows")
    return reading


def _rows(sheet: Any) -> list[sheets.Row]:
    filled: dict[int, dict[int, Any]] = defaultdict(dict)
    # `iter_rows` would make every cell up to the last formatted one, which can be billions.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            filled[row][column] = cell
    columns = sorted({column for cells in filled.values() for column in cells})
    if len(columns) > _MAX_COLUMNS:
        raise over_limit(_MAX_COLUMNS, "columns")
    return [
        sheets.Row(
            number,
            [_shown(cells[column]) if column in cells else "" for column in columns],
            {columns.index(at): link for at, cell in cells.items() if (link := _link(cell))},
        )
        for number, cells in sorted(filled.items())
    ]


def _link(cell: Any) -> str:
    return (cell.hyperlink and cell.hyperlink.target) or ""


def _shown(cell: Any) -> str:
    value, pattern = cell.value, cell.number_format
    if cell.data_type == "e":
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return tidy(unescape(str(value)))
    if pattern.endswith("%"):
        return f"{value * 100:.12g}%"
    if re.fullmatch("0{2,}", pattern):
        return f"{value:0{len(pattern)}.0f}"
    if currency := _CURRENCY.search(pattern):
        return f"{currency[0]} {value:.2f}"
    return f"{value:.15g}"
