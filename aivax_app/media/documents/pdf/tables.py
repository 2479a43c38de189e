"""A table found on a page, and its text."""

import re
from dataclasses import dataclass
from itertools import pairwise

from aivax_app.media.documents.pdf.direction import is_right_to_left
from aivax_app.media.documents.pdf.paragraphs import as_line, joined
from aivax_app.media.documents.pdf.shapes import Text, is_amount, lines_of

Cell = list[Text]
"""A merged cell is the same list at each place that it covers."""

_WIDEST_GAP = 60


@dataclass
class Table:
    rows: list[list[Cell]]
    columns: list[tuple[float, float]]
    header: list[str] | None = None
    """Set from the page before, if the table began there."""

    def continues(self, earlier: "Table") -> None:
        """Takes the header of the table that ended the page before, unless it has one of its own."""
        if self._lines_up(earlier) and not self._header_rows():
            self.header = earlier.header or earlier._labels(earlier._header_rows())

    def takes(self, following: "Table") -> bool:
        """Adds the rows of the table below if only a wide gap parts them, as it does in price cards."""
        rows = [*self.rows, *following.rows]
        is_headless = _is_bold(self.rows[0]) and not any(
            text.bold for cell in following.rows[0] for text in cell
        )
        gap = _bases(following.rows[0])[0] - _bases(self.rows[-1])[-1]
        if is_headless and self._lines_up(following) and 0 < gap < _WIDEST_GAP:
            self.rows = rows
        return self.rows is rows

    def _lines_up(self, other: "Table") -> bool:
        pairs = zip(self.columns, other.columns, strict=False)
        return len(self.columns) == len(other.columns) and all(a[0] < b[1] and b[0] < a[1] for a, b in pairs)

    def written(self) -> str:
        caption = ""
        if len(self.rows) > 2 and all(cell is self.rows[0][0] for cell in self.rows[0]):
            caption = f"{cell_text(self.rows.pop(0)[0])}\n\n"
        count = self._header_rows()
        rows = [[cell_text(cell) for cell in row] for row in self.rows[count:]]
        if not count and all(row[0].endswith(":") for row in rows):
            return caption + "\n".join(" ".join(filter(None, row)) for row in rows)
        if not count and not self.header and _are_steps(rows):
            return caption + "\n".join(f"{number}. {text}" for number, text in rows)
        rows = [self.header or self._labels(count), ["---"] * len(self.columns), *rows]
        step = -1 if is_right_to_left("".join(map("".join, rows))) else 1
        lines = (" | ".join(cell.replace("|", "\\|") for cell in row[::step]) for row in rows)
        return caption + "\n".join(f"| {line} |" for line in lines)

    def _labels(self, count: int) -> list[str]:
        stacks = (
            [cell_text(row[column]) for row in self.rows[:count]] for column in range(len(self.columns))
        )
        return [" ".join(dict.fromkeys(filter(None, stack))) for stack in stacks]

    def _header_rows(self) -> int:
        first, second = self.rows[:2]
        if not (_is_bold(first) and not _is_bold(self.rows[-1])) and not _names_columns(first):
            return 0
        count = 1
        while count < min(3, len(self.rows) - 1):
            above, row = self.rows[count - 1 : count + 1]
            is_grouped = any(
                a and a is b and c is not d
                for (a, b), (c, d) in zip(pairwise(above), pairwise(row), strict=True)
            )
            has_units = (
                row is second and not row[0] and any(is_amount(cell_text(cell)) for cell in self.rows[2])
            )
            if not ((is_grouped or has_units) and (_names_columns(row) or _is_bold(row))):
                break
            count += 1
        return count


def cell_text(cell: Cell) -> str:
    text = ""
    for line in lines_of(cell):
        text = joined(text, as_line(line).text)
    return text


def _bases(row: list[Cell]) -> list[float]:
    return sorted(text.base for cell in row for text in cell)


def _are_steps(rows: list[list[str]]) -> bool:
    return all(
        len(row) == 2 and row[0] == str(number) and not is_amount(row[1])
        for number, row in enumerate(rows, 1)
    )


def _is_bold(row: list[Cell]) -> bool:
    return all(text.bold for cell in row for text in cell)


def _names_columns(row: list[Cell]) -> bool:
    texts = [cell_text(cell) for cell in row]
    has_values = any(is_amount(text) and not re.fullmatch(r"(19|20)\d\d|[QH]\d", text) for text in texts)
    return not has_values and not (
        texts[0].endswith(":") and len(texts) % 2 == 0 and not texts[1].endswith(":")
    )
