"""A section for each row of a sheet: an FAQ's question and answer, or any other table's labelled values."""

import re
from dataclasses import replace

from aivax_app.media.documents.markup import marks
from aivax_app.media.documents.sections import Reading, Section, one_line
from aivax_app.media.documents.tables import headers
from aivax_app.media.documents.tables.faq_names import faq_columns, link_column
from aivax_app.media.documents.tables.layout import HEADER_WITHIN, Table, tables
from aivax_app.media.documents.tables.rows import Groups, Row
from aivax_app.media.documents.titles import real_title

__all__ = ["HEADER_WITHIN", "Row", "add", "faq_columns", "is_faq"]

_ADDRESS = re.compile(r"(https?://|www\.)\S+", re.I)
_MAX_NOTES = 300


def add(reading: Reading, rows: list[Row], sheet: str = "", *, among_others: bool = False) -> None:
    place = f"Sheet {sheet}, row" if sheet else "Row"
    for table in tables(rows):
        notes = "\n".join(" | ".join(row.filled) for row in table.above if row.filled)
        faults = [*table.doubts, *_header_faults(table), *_unnamed_rows(table)]
        if table.faq or len(notes) > _MAX_NOTES:
            reading.preamble = f"{reading.preamble}\n{notes}".strip()
            if not table.faq:
                faults.append((table.above[0].number, "starts a text too long to repeat with each row."))
            notes = ""
        name = real_title(sheet) if among_others or not table.faq else ""
        sections, footnotes = _sections(table, faults), "\n".join(row.filled[0] for row in table.below)
        if len(footnotes) > _MAX_NOTES:
            sections.append(Section(footnotes, row=table.below[0].number))
            footnotes = ""
        context = "\n".join(filter(None, [name and f"Sheet: {name}", notes, footnotes]))
        reading.sections += (replace(one, sheet=sheet, context=context) for one in sections)
        reading.problems += (f"{place} {number} {fault}" for number, fault in faults)


def is_faq(rows: list[Row]) -> bool:
    return any(table.faq for table in tables(rows))


def _header_faults(table: Table) -> list[tuple[int, str]]:
    header = table.header
    if header and not table.body:
        return [(header.number, "names the columns, and has no rows under it.")]
    if not (header or table.faq) and table.body and len(table.body[0].filled) > 2:
        return [
            (table.body[0].number, "was taken as data, so the columns have no names. Put a header above it.")
        ]
    if table.faq or not header or max(len(row.filled) for row in [header, *table.body]) != 2:
        return []
    if not headers.named_numbers(header, table.body):
        advice = "If it is a question, put a row with Question and Answer above it."
        return [(header.number, f"was taken as the names of the columns. {advice}")]
    return []


def _unnamed_rows(table: Table) -> list[tuple[int, str]]:
    """A CSV does not say whether an empty cell was merged with the one above it."""
    if table.faq or not (table.header and table.header.at(0) and table.body and table.body[0].at(0)):
        return []
    numbers = [row.number for row in table.body if not row.at(0) and len(row.filled) > 1]
    fault = f"has no {table.header.at(0)}. If it is that of the row above, repeat it in each such row."
    return [(number, fault) for number in numbers[:1]]


def _group_names(table: Table) -> set[int]:
    """The rows that name the group under them, though they are not merged across the table."""
    lone = [at for at, row in enumerate(table.body) if row.columns == [0]]
    is_regular = all(at + 1 < len(table.body) and len(table.body[at + 1].filled) > 1 for at in lone)
    if table.faq or not table.header or not is_regular:
        return set()
    rows = [table.body[at] for at in lone]
    is_grouped = len(lone) > 1 and lone[0] == 0 and len(table.header.filled) > 2
    return {row.number for row in rows if is_grouped or row.is_bold}


def _sections(table: Table, faults: list[tuple[int, str]]) -> list[Section]:
    names, groups, sections = table.header or Row(0, []), Groups(), []
    links, naming = link_column(names.cells), _group_names(table)
    for row in table.body:
        if row.filled == names.filled:
            continue
        if row.is_band or row.number in naming:
            groups.name(row.filled[0])
            continue
        group, spare = groups.enter()
        sections += (Section(text, row=row.number - 1) for text in spare)
        if fault := _fault(row, table):
            faults.append((row.number, fault))
        else:
            sections.append(_section(row, names, table.faq, links, group))
    return sections + [Section(text, row=table.body[-1].number) for text in groups.left_over]


def _fault(row: Row, table: Table) -> str:
    if table.header and any(row.cells[len(table.header.cells) :]):
        return "has more cells than the header. Put text that holds the separator in quotation marks."
    if table.faq:
        question, answer = map(row.at, table.faq)
        if not (question and answer):
            return f"has no {'answer' if question else 'question'}: {one_line(row.filled[0])[:80]}"
    return ""


def _section(row: Row, names: Row, faq: tuple[int, int] | None, links: int | None, group: str) -> Section:
    link, lines = "", [group] if group else []
    for column, cell in enumerate(row.cells):
        name = one_line(names.at(column)).rstrip(":")
        if not cell or column in (faq or ()) or (column in row.across and names.at(column - 1) == name):
            continue
        target = row.links.get(column, cell)
        if not link and _ADDRESS.fullmatch(target) and (column == links or not name):
            link = target if "://" in target else f"https://{target}"
        else:
            lines.append(f"{name}: {_linked(row, column)}" if name else _linked(row, column))
    if faq:
        heading, lines = row.at(faq[0]), [_linked(row, faq[1]), *lines]
    else:
        # A cell that several rows share does not tell them apart.
        own_first = sorted(row.columns, key=lambda column: column in row.down)
        worded = (row.at(at) for at in own_first if re.search(r"[^\W\d]", row.at(at)))
        heading = next(worded, row.filled[0])[:120] if names.cells else ""
    return Section("\n".join(lines) or link, one_line(heading), row=row.number, link=link)


def _linked(row: Row, column: int) -> str:
    return marks.linked(row.at(column), row.links.get(column, ""))
