"""Recognises a table's header, which may have a second row of names and a row of units."""

import re
from collections.abc import Sequence
from itertools import pairwise

from aivax_app.media.documents.sections import one_line
from aivax_app.media.documents.tables.rows import Row

INSTEAD_OF_A_NUMBER = re.compile(
    r"\W*|n/?[ad]|tb[acd]|free|none|yes|no|sim|não|call.*|ask.*|.*request|sold out|out of stock|included"
    r"|unlimited|gr[aá]tis|gratuito|.*consult.*|esgotado|ilimitado|inclu[ií]do",
    re.I,
)
_NUMBER = re.compile(r"[(~<>≤≥+−-]*([A-Z]{0,3}[$€£¥]|[A-Z]{3} )? ?-?\d[\d\s.,:/'’-]*(\D{1,6})?")
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|(in |em )?([kmc]?[gml]|[cm]?m[²³23]|t|lbs?|oz|in|ft|[km]?(wh?|v|ah?|hz)"
    r"|[kmgt]b|°[cf]|%|km/h|mph|s|min|h|hours?|days?|months?|years?|horas?|dias?|meses|anos?|pcs|un|units?|unidades?"
    r"|m?bar|psi|[kmh]?pa|rpm|dba?|lm|lx|nm|kn|k?cal|btu|[kmg]bps|ms|sec|hrs?|weeks?|semanas?|gal|mi|yd"
    r"|each|inch(es)?|(kilo)?grams?|(lit|met)(re|er|ro)s?|minut[eo]s?|pieces?|peças?|dollars?|percent|per \w+"
    r"|sq ?(ft|m)"
    r"|[a-z]{0,2}[$€£¥]|eur|usd|brl|gbp|chf|cad|aud|jpy|mxn|euros?|reais)(/\w+)?",
    re.I,
)
_UNITS_LABEL = re.compile(r"(units?|unidades?|[-–—])?", re.I)
_USUAL_NAME = re.compile(
    r"(item|product|produto|service|serviço|name|nome|model|modelo|plan|plano|code|código|description|descrição"
    r"|category|categoria|colou?r|cor|size|tamanho|price|preço|fee|taxa|cost|custo|valor|quantity|quantidade"
    r"|weight|peso|stock|estoque|region|região|city|cidade|country|país|zone|zona|store|loja|address|endereço"
    r"|day|dia|hour|horário|note|remark|observação|department|manager|contact|contato)s?|sku|qty|status",
    re.I,
)
_AXIS = re.compile(
    r"(size|tamanho|weight|peso|zone|zona|qty|quantity|quantidade|width|largura"
    r"|item|product|produto|service|serviço|model|modelo|plan|plano)s?( \(.*)?|.*\\.*|",
    re.I,
)
_SAMPLE = 20


def is_number(cell: str) -> bool:
    """A number, a date or an amount, with its currency or a short unit."""
    return bool(_NUMBER.fullmatch(cell))


def could_name_a_column(cell: str) -> bool:
    return len(cell) <= 40 and len(cell.split()) <= 4 and not cell.endswith(("?", "!")) and "://" not in cell


def is_data(row: Row) -> bool:
    """Whether a row is data and not a header: it has a sentence, or a number that is not a year."""
    sentence = any(cell.endswith(".") and len(cell.split()) > 2 for cell in row.filled)
    numbers = [cell for cell in row.filled if re.fullmatch(r"(R?[$€£])?[\d\s.,:/%-]*\d[\s%€]*", cell)]
    return sentence or any(not re.fullmatch(r"(19|20)\d\d", number) for number in numbers)


def has_only_names(row: Row) -> bool:
    return all(map(could_name_a_column, row.filled)) and not is_data(row)


def usual_names(row: Row) -> int:
    """How many cells are words that commonly name a column."""
    return len({cell for cell in row.filled if _USUAL_NAME.fullmatch(cell)})


def is_scale(row: Row) -> bool:
    """A header of rising numbers, such as sizes, after a corner that is empty or says what they are."""
    steps = [cell.replace(",", ".") for cell in row.cells[1:] if cell]
    if len(steps) < 2 or not all(re.fullmatch(r"\d+(\.\d+)?", step) for step in steps):
        return False
    return bool(_AXIS.fullmatch(row.at(0))) and all(float(a) < float(b) for a, b in pairwise(steps))


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Short names, or longer ones if one of them is above numbers."""
    wordy = not is_data(row) and all(len(cell) <= 80 and not cell.endswith("?") for cell in row.filled)
    return has_only_names(row) or (wordy and bool(named_numbers(row, below)))


def named_numbers(row: Row, below: Sequence[Row]) -> set[int]:
    """The columns that have words in this row, and mostly numbers below it."""
    return {
        column for column in row.columns if not is_number(row.at(column)) and holds_numbers(below, column)
    }


def holds_numbers(rows: Sequence[Row], column: int) -> bool:
    cells = [cell for row in rows[:_SAMPLE] if not row.is_band and (cell := row.at(column))]
    return sum(map(is_number, cells)) * 2 > len(cells)


def depth(rows: Sequence[Row]) -> int:
    """How many rows the header has, given that it starts on the first."""
    count = 1
    while count < min(len(rows) - 1, 4):
        row, below = rows[count], rows[count + 1 : count + _SAMPLE]
        if not (_subdivides(rows[count - 1], row, below) or _gives_units(row, below)):
            break
        count += 1
    if len(rows) == 2 and len(set(rows[1].filled)) * 2 <= len(rows[1].filled) > 3 and has_only_names(rows[1]):
        return 1 + _subdivides(rows[0], rows[1], [])
    return count


def joined(rows: Sequence[Row]) -> Row:
    """One name for each column, such as "Monthly Net (EUR)"."""
    columns = range(max(len(row.cells) for row in rows))
    names: list[list[str]] = [[] for _ in columns]
    for index, row in enumerate(rows):
        under = rows[index + 1] if index + 1 < len(rows) else None
        are_units, group = index > 0 and _has_only_units(row), ""
        for column in columns:
            name = one_line(row.at(column))
            if name:
                group = "" if row.across or column in row.down else name
            elif under and under.at(column) and not _has_only_units(under):
                # A CSV has a merged cell's text only in its first column.
                name = group
            if name and name not in names[column] and not (are_units and (column == 0 or name == "-")):
                names[column].append(f"({name})" if are_units and name[0] not in "([" else name)
    return Row(rows[0].number, [" ".join(parts) for parts in names], is_bold=rows[0].is_bold)


def _subdivides(top: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` names the columns within the groups that `top` names."""
    if len(row.filled) < 2 or top.is_band:
        return False
    first = top.columns[0]
    has_corner = not row.at(first) or (first in top.down and row.at(first) == top.at(first))
    # Some exports repeat a merged cell's text.
    grouped = {
        at for at in top.columns if at and top.at(at) == top.at(at - 1) and row.at(at) != row.at(at - 1)
    }
    grouped = {at for at in grouped if not INSTEAD_OF_A_NUMBER.fullmatch(row.at(at))}
    if grouped and has_only_names(row) and (usual_names(row) > 1 or len(named_numbers(row, below)) > 1):
        return True
    if any(row.at(column) != row.at(column - 1) for column in top.across):
        is_shifted = first > row.columns[0]
        repeats = len(set(row.filled)) < len(row.filled)
        is_named = has_only_names(row) and named_numbers(row, below) & top.across
        return bool(has_corner or is_shifted or is_named or (repeats and has_only_names(row)))
    has_gaps = any(column > first and not top.at(column) for column in row.columns)
    repeats = len(top.filled) > 1 and len(set(row.filled)) < len(row.filled)
    is_grouped = has_corner or repeats or (first > row.columns[0] and len(top.filled) > 1)
    return has_gaps and is_grouped and has_only_names(row) and (repeats or bool(named_numbers(row, below)))


def _gives_units(row: Row, below: Sequence[Row]) -> bool:
    return _has_only_units(row) and any(is_number(other.at(at)) for other in below for at in row.columns)


def _has_only_units(row: Row) -> bool:
    own = [row.at(column) for column in row.columns if column and column not in row.down]
    has_label = 0 in row.down or _UNITS_LABEL.fullmatch(row.at(0))
    return bool(own and has_label and all(_UNIT.fullmatch(cell) or cell == "-" for cell in own))
