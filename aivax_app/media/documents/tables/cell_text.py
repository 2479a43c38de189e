"""The text that a spreadsheet shows in a cell."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from io import BytesIO
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils.escape import unescape

from aivax_app.media.documents.markup import marks
from aivax_app.media.documents.sections import tidy

Formatted = dict[tuple[float, str], str]

# Excel quotes a currency sign in a format, and some libraries do not.
_BARE_SIGN = re.compile(r'("[^"]*"|\[[^\]]*\]|[\\_*].)|([A-Z]{1,2}\$|[^\x00-\x7f]+)')


def formatted(cells: Iterable[Any]) -> Formatted:
    """Applies number formats, which openpyxl cannot, by having anydoc read a sheet of just these numbers."""
    wanted = list({key for cell in cells if (key := _number(cell)) and key[1] not in ("General", "@")})
    if not wanted:
        return {}
    import anydoc

    book, file = openpyxl.Workbook(), BytesIO()
    sheet = book.worksheets[0]
    for row, (value, pattern) in enumerate(wanted, 1):
        sheet.cell(row, 1, row)
        quoted = _BARE_SIGN.sub(lambda found: found[1] or f'"{found[2]}"', pattern)
        # Of a built-in format openpyxl saves only the id, which does not say what currency it has.
        sheet.cell(row, 2, value).number_format = quoted.replace('"$"', r"\$")
    book.save(file)
    [table] = (block.table for block in anydoc.to_document(file.getvalue(), "xlsx").blocks if block.table)
    return {
        key: _text(slots[-1].cell if slots[1:] else None)
        for key, slots in zip(wanted, table.grid, strict=True)
    }


def _text(cell: Any) -> str:
    blocks = cell.blocks if cell else []
    return " ".join("".join(inline.text or "" for block in blocks for inline in block.content).split())


def shown(cell: Any, numbers: Formatted) -> str:
    if isinstance(cell.value, CellRichText):
        runs = (
            (run.text, run.font) if isinstance(run, TextBlock) else (run, cell.font) for run in cell.value
        )
        return tidy("".join(_styled(unescape(text), font) for text, font in runs))
    text = _plain(cell, numbers)
    return marks.struck(text) if cell.has_style and cell.font.strike else text


def _styled(text: str, font: Any) -> str:
    text = marks.raised(text) if font.vertAlign == "superscript" else text
    return marks.struck(text) if font.strike else text


def _plain(cell: Any, numbers: Formatted) -> str:
    value = cell.value
    if key := _number(cell):
        return numbers.get(key, f"{key[0]:.15g}")
    # The order of day and month on screen depends on the reader's computer, so dates are written in ISO's.
    if isinstance(value, datetime):
        if not re.search("[dh]", re.sub(r'\[.*?\]|".*?"|\\.', "", cell.number_format), re.I):
            return f"{value:%Y-%m}" if "m" in cell.number_format.lower() else str(value.year)
        return (
            value.date().isoformat() if value.time() == time() else f"{value.date()} {_clock(value.time())}"
        )
    return _clock(value) if isinstance(value, time) else tidy(unescape(str(value)))


def _clock(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def _number(cell: Any) -> tuple[float, str] | None:
    value = cell.value / timedelta(days=1) if isinstance(cell.value, timedelta) else cell.value
    return (value, cell.number_format) if type(value) in (int, float) else None
