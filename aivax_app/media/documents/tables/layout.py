"""Finds the tables on a sheet, one below another or side by side, each with its header and its notes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from aivax_app.media.documents.tables import headers
from aivax_app.media.documents.tables.faq_names import asked_columns, faq_columns, two_columns
from aivax_app.media.documents.tables.rows import Row

HEADER_WITHIN = 20


@dataclass
class Table:
    above: list[Row]
    body: list[Row]
    header: Row | None = None
    faq: tuple[int, int] | None = None
    """The columns of the question and the answer."""
    below: list[Row] = field(default_factory=list)
    """The notes under the table."""
    doubts: list[tuple[int, str]] = field(default_factory=list)
    """Rows that could be read another way, and how they were read."""


def tables(rows: list[Row]) -> Iterator[Table]:
    rows = [row for row in rows if row.filled]
    doubts = []
    while rows:
        table = _first_table(rows)
        end, doubt = _end(table)
        table.body, rest = table.body[:end], table.body[end:]
        table.doubts += doubts
        doubts = [doubt] if doubt else []
        if gap := _gap(table):
            own = rows[len(table.above) : len(rows) - len(rest)]
            width = max(len(row.cells) for row in own)
            sides = [list(tables([row.part(*side) for row in own])) for side in ((0, gap), (gap + 1, width))]
            for side, columns in zip(sides, ((0, gap), (gap + 1, width)), strict=True):
                side[0].above[:0] = _notes_over(table.above, *columns, gap)
            sides[1][0].doubts += table.doubts + _doubt_about(sides[0][0], sides[1][0])
            yield from sides[0] + sides[1]
        else:
            _take_footnotes(table)
            yield table
        rows = rest


def _take_footnotes(table: Table) -> None:
    body, start = table.body, len(table.body)
    while start > 1 and len(body[start - 1].filled) == 1 and len(body[start - 1].filled[0].split()) > 2:
        start -= 1
    if table.header and not table.faq and start < len(body) and len(body[start - 1].filled) > 1:
        first = body[start]
        if (
            first.number > body[start - 1].number + 1
            or first.is_band
            or re.match(r"\*|.*\.$", first.filled[0])
        ):
            table.body, table.below = body[:start], body[start:]


def _first_table(rows: list[Row]) -> Table:
    top = rows[:HEADER_WITHIN]
    for index, row in enumerate(top):
        if faq := faq_columns(row.cells):
            if sum(len(other.filled) > 1 and headers.is_data(other) for other in top[:index]) and any(
                headers.is_header(other, top[at + 1 : index]) and len(other.filled) > 1
                for at, other in enumerate(top[:index])
            ):
                break
            return Table(rows[:index], rows[index + 1 :], row, faq)
    widths = Counter(len(row.filled) for row in rows[: 10 * HEADER_WITHIN] if len(row.filled) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    start = next((at for at in range(len(top)) if _starts_table(rows[at : at + HEADER_WITHIN], usual)), 0)
    above, rows = rows[:start], rows[start:]
    depth = headers.depth(rows)
    is_named = depth > 1 or headers.is_header(rows[0], rows[1:HEADER_WITHIN]) or headers.is_scale(rows[0])
    is_marked = len(rows) > 1 and rows[0].is_bold and not rows[1].is_bold and len(rows[0].filled) > 2
    if (usual > 1 and (is_named or is_marked)) or (
        len(rows) == 1 and is_named and headers.usual_names(rows[0])
    ):
        body = rows[depth:]
        return Table(above, body, headers.joined(rows[:depth]), asked_columns(body) if body else None)
    return Table(above, rows, None, asked_columns(rows) or two_columns(rows))


def _starts_table(rows: list[Row], usual_width: int) -> bool:
    first = rows[0]
    if first.is_band:
        return False
    if first.filled[0].endswith("?"):
        return True
    if len(rows) > 2 and (len(first.filled) > 1 or first.across) and headers.depth(rows) > 1:
        return True
    if len(first.filled) > 1 and len(rows) > 1 and _is_note(first, rows[1], rows[2:]):
        return False
    is_small_table = len(first.filled) > 1 and len(rows) > 1 and first.columns == rows[1].columns
    return len(first.filled) > usual_width / 2 or (
        is_small_table and bool(headers.named_numbers(first, rows[1:2]))
    )


def _is_note(row: Row, under: Row, below: list[Row]) -> bool:
    """Whether a row of several cells is a title, since the row under it makes a better header."""
    if not (below and len(under.filled) > 1 and headers.is_header(under, below)):
        return False
    if (
        headers.usual_names(under) > 1
        and not headers.usual_names(row)
        and headers.named_numbers(under, below)
    ):
        return True
    named = {
        at
        for at in headers.named_numbers(under, below)
        if not headers.INSTEAD_OF_A_NUMBER.fullmatch(under.at(at))
    }
    lacks_names = any(not row.at(column) for column in under.columns[1:])
    is_apart = under.number > row.number + 1 and below[0].number == under.number + 1
    return bool((lacks_names and (named or is_apart)) or (named and is_apart))


def _end(table: Table) -> tuple[int, tuple[int, str] | None]:
    """Where the next table, with its titles, starts in this one's body, and any doubt about that."""
    body, start = table.body, None
    for at in range(1, len(body) - 1):
        row = body[at]
        if row.number > body[at - 1].number + 1 and (start is None or len(body[at - 1].filled) > 1):
            start = at
        if start is None and _interrupts(table, at):
            has_title = at > 1 and len(body[at - 1].filled) == 1
            return at - has_title, None
        if start is None or len(row.filled) < 2:
            continue
        if (is_sure := _is_new_header(table, at, has_title=start < at)) is not None:
            # A sentence with an empty row after it is a footnote of the table above.
            if (
                re.match(r"\*|.*\.$", body[start].filled[0])
                and start < at
                and body[start + 1].number > body[start].number + 1
            ):
                start += 1
            return start, None if is_sure else (row.number, "was taken as the header of another table.")
        start = None
    return len(body), None


def _interrupts(table: Table, at: int) -> bool:
    """Whether the row is another table's header, though no empty row is above it."""
    row, under, names = table.body[at], table.body[at + 1], table.header
    if not names or table.faq or len(row.filled) < 2 or row.filled == names.filled:
        return False
    if not headers.has_only_names(row) or any(map(headers.INSTEAD_OF_A_NUMBER.fullmatch, row.filled)):
        return False
    numbers = headers.named_numbers(row, [under])
    is_marked = names.is_bold and row.is_bold and not under.is_bold
    return bool(numbers) and (is_marked or headers.usual_names(row) > 1)


def _is_new_header(table: Table, at: int, *, has_title: bool) -> bool | None:
    """True if the row surely starts a table, False if it probably does, and None if it is data."""
    row, before = table.body[at], table.body[max(0, at - HEADER_WITHIN) : at]
    names, below = table.header or Row(0, []), table.body[at + 1 : at + 4]
    if faq_columns(row.cells):
        return True
    if not headers.is_header(row, below) or (table.faq and len(row.filled) <= max(2, len(names.filled))):
        return None
    is_marked = names.is_bold and row.is_bold and not below[0].is_bold
    if is_marked or (headers.usual_names(row) > 1 and not headers.usual_names(below[0])):
        return True
    if headers.depth([row, *below]) > 1 or any(
        cell == names.at(row.cells.index(cell)) for cell in row.filled
    ):
        return True
    numbers = headers.named_numbers(row, below[:1])
    if any(headers.INSTEAD_OF_A_NUMBER.fullmatch(row.at(column)) for column in numbers):
        return None
    has_other_columns = row.columns == below[0].columns and all(
        row.columns != one.columns for one in [names, *before]
    )
    if numbers:
        return has_title or has_other_columns or not all(headers.holds_numbers(before, at) for at in numbers)
    had_numbers = any(headers.holds_numbers(before, column) for column in row.columns)
    is_text = not any(map(headers.INSTEAD_OF_A_NUMBER.fullmatch, row.filled))
    return False if table.header and is_text and (has_other_columns or had_numbers) else None


def _gap(table: Table) -> int | None:
    """An empty column with a table on each side: a column of names, followed by one of numbers."""
    if table.faq or not table.header or not table.body:
        return None
    used = sorted({column for row in [table.header, *table.body] for column in row.columns})
    for index, (left, right) in enumerate(pairwise(used), 1):
        sides = used[:index], used[index:]
        if right > left + 1 and min(map(len, sides)) > 1:
            names = [{table.header.at(column) for column in side} for side in sides]
            if names[0] & names[1] or all(_stands_alone(table.body, side) for side in sides):
                return left + 1
    return None


def _stands_alone(body: list[Row], columns: list[int]) -> bool:
    named = [bool(row.at(columns[0])) for row in body]
    numbers = [headers.holds_numbers(body, column) for column in columns]
    return named == sorted(named, reverse=True) and not numbers[0] and any(numbers)


def _notes_over(notes: list[Row], start: int, end: int, gap: int) -> list[Row]:
    """A note with text on both sides of the gap titles each table, and any other is about both."""
    return [row.part(start, end) if row.columns[0] < gap < row.columns[-1] else row for row in notes]


def _doubt_about(left: Table, right: Table) -> list[tuple[int, str]]:
    if (
        left.header
        and right.header
        and len(left.body) == len(right.body)
        and left.header.filled != right.header.filled
    ):
        return [
            (right.header.number, "was taken as the headers of two tables, since an empty column parts it.")
        ]
    return []
