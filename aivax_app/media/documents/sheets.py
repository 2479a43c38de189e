"""A section for each row of a sheet: an FAQ's question and answer, or any other table's labelled values."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from aivax_app.media.documents.sections import Reading, Section, one_line

HEADER_WITHIN = 20

# Header names for each kind of column: clear ones, which also match inside a longer name, then vague ones.
_QUESTION = ("question", "pergunta", "pregunta", "duvida", "questao"), ("q", "p", "faq", "title", "titulo")
_ANSWER = (
    ("answer", "resposta", "respuesta", "response", "reply", "solution", "solucao"),
    ("a", "r", "content", "conteudo", "text", "texto"),
)
_LINK = ("link", "url"), ("source", "fonte", "page", "pagina")
_ADDRESS = re.compile(r"(https?://|www\.)\S+", re.I)


@dataclass
class Row:
    number: int
    cells: list[str]
    links: dict[int, str] = field(default_factory=dict)

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class _Layout:
    above: list[Row]
    body: list[Row]
    header: Row | None = None
    faq: tuple[int, int] | None = None
    """The columns of the question and the answer."""


def add(reading: Reading, rows: list[Row], sheet: str = "") -> None:
    rows = [row for row in rows if row.filled]
    if not rows:
        return
    layout = _layout(rows)
    reading.preamble = "\n".join([reading.preamble, *(" | ".join(r.filled) for r in layout.above)]).strip()
    header, place = layout.header, f"Sheet {sheet}, row" if sheet else "Row"
    names = header or Row(0, [])
    if header and not layout.faq and len(header.filled) == 2:
        reading.problems.append(
            f"{place} {header.number} was taken as the names of the columns. "
            "If it is a question, put a row with Question and Answer above it."
        )
    link_column = _column(names.cells, _LINK)
    for row in layout.body:
        if header and row.filled == header.filled:
            continue
        if fault := _fault(row, layout):
            reading.problems.append(f"{place} {row.number} {fault}")
        else:
            reading.sections.append(_section(row, names, layout.faq, link_column, sheet))


def is_faq(rows: list[Row]) -> bool:
    filled = [row for row in rows if row.filled]
    return bool(filled and _layout(filled).faq)


def _fault(row: Row, layout: _Layout) -> str:
    if layout.header and any(row.cells[len(layout.header.cells) :]):
        return "has more cells than the header. Put text that holds the separator in quotation marks."
    if layout.faq:
        question, answer = map(row.at, layout.faq)
        if not (question and answer):
            return f"has no {'answer' if question else 'question'}: {one_line(row.filled[0])[:80]}"
    return ""


def _section(
    row: Row, names: Row, faq: tuple[int, int] | None, link_column: int | None, sheet: str
) -> Section:
    link, lines = "", []
    for column, cell in enumerate(row.cells):
        if not cell or column in (faq or ()):
            continue
        target, name = row.links.get(column, cell), one_line(names.at(column)).rstrip(":")
        if not link and _ADDRESS.fullmatch(target) and (column == link_column or not name):
            link = target if "://" in target else f"https://{target}"
        else:
            lines.append(f"{name}: {cell}" if name else cell)
    if faq:
        heading, lines = row.at(faq[0]), [row.at(faq[1]), *lines]
    else:
        worded = (cell for cell in row.filled if re.search(r"[^\W\d]", cell))
        heading = next(worded, row.filled[0])[:120] if names.cells else ""
    return Section("\n".join(lines) or link, one_line(heading), row=row.number, sheet=sheet, link=link)


def _layout(rows: list[Row]) -> _Layout:
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        if faq := faq_columns(row.cells):
            return _Layout(rows[:index], rows[index + 1 :], row, faq)
    widths = Counter(len(row.filled) for row in rows if len(row.filled) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    starts = (
        index
        for index, row in enumerate(rows[:HEADER_WITHIN])
        if len(row.filled) > usual / 2 or row.filled[0].endswith("?")
    )
    start = next(starts, 0)
    above, first, rest = rows[:start], rows[start], rows[start + 1 :]
    if rest and usual > 1 and all(map(_could_name_a_column, first.filled)) and not _is_data(first):
        return _Layout(above, rest, first, _asked_columns(rest))
    return _Layout(above, rows[start:], None, _asked_columns(rows[start:]) or _two_columns(rows[start:]))


def faq_columns(cells: list[str]) -> tuple[int, int] | None:
    """The question's and the answer's column, if these cells are an FAQ's header."""
    question, answer = _column(cells, _QUESTION), _column(cells, _ANSWER)
    return None if question is None or answer is None or question == answer else (question, answer)


def _column(cells: list[str], names: tuple[tuple[str, ...], tuple[str, ...]]) -> int | None:
    clear, vague = names
    words = [_words(cell) if _could_name_a_column(cell) else [] for cell in cells]
    for matches in (
        lambda said: len(said) == 1 and said[0] in clear,
        lambda said: set(said) & set(clear) and not set(said) & {"id", "no", "number", "numero", "type"},
        lambda said: len(said) == 1 and said[0] in vague,
    ):
        for column, said in enumerate(words):
            if matches(said):
                return column
    return None


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return [word.removesuffix("s") for word in re.findall("[a-z]+", plain)]


def _could_name_a_column(cell: str) -> bool:
    return len(cell) <= 40 and len(cell.split()) <= 4 and not cell.endswith(("?", "!")) and "://" not in cell


def _is_data(first: Row) -> bool:
    """Whether the first row is data and not a header: it has a sentence, or a number that is not a year."""
    sentence = any(cell.endswith(".") and len(cell.split()) > 2 for cell in first.filled)
    numbers = [cell for cell in first.filled if re.fullmatch(r"[\d\s.,:/%-]+", cell)]
    return sentence or any(not re.fullmatch(r"(19|20)\d\d", number) for number in numbers)


def _asked_columns(rows: list[Row]) -> tuple[int, int] | None:
    """A column that is mostly questions, and the wordiest other one."""
    columns = range(max(len(row.cells) for row in rows))
    asked = [sum(row.at(column).endswith("?") for row in rows) for column in columns]
    question = asked.index(max(asked))
    words = [sum(len(row.at(column).split()) for row in rows) * (column != question) for column in columns]
    return (question, words.index(max(words))) if asked[question] * 2 >= len(rows) and any(words) else None


def _two_columns(rows: list[Row]) -> tuple[int, int] | None:
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    return (used[0], used[1]) if len(used) == 2 and all(len(row.filled) == 2 for row in rows) else None
