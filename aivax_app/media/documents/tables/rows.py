"""A table's row, in which a merged cell's text is repeated in every place that it covers."""

from dataclasses import dataclass, field

_MAX_LEVELS = 3


@dataclass
class Row:
    number: int
    cells: list[str]
    links: dict[int, str] = field(default_factory=dict)
    across: set[int] = field(default_factory=set)
    """The columns that continue the merged cell on their left."""
    down: set[int] = field(default_factory=set)
    """The columns whose merged cell also covers another row."""
    is_bold: bool = False

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def filled(self) -> list[str]:
        """The text of each cell that has any, and of a merged cell once."""
        return [cell for column, cell in enumerate(self.cells) if cell and column not in self.across]

    @property
    def is_band(self) -> bool:
        """One cell across the table, as a title, the name of a group of rows, or a note."""
        return bool(self.across) and len(self.filled) == 1 and len(self.columns) == len(self.cells)

    def part(self, start: int, end: int) -> "Row":
        kept = range(start, end)
        return Row(
            self.number,
            self.cells[start:end],
            {column - start: link for column, link in self.links.items() if column in kept},
            {column - start for column in self.across if column in kept[1:]},
            {column - start for column in self.down if column in kept},
            self.is_bold,
        )


class Groups:
    """The names of the group that a table's rows are in, from the outermost.

    Names that stand one under another at the top of the table are levels, as "Retail" above "Bikes".
    Further down, names replace as many of the innermost levels.
    """

    def __init__(self) -> None:
        self._levels: list[str] = []
        self._unused: list[str] = []
        self._has_rows = False

    def name(self, text: str) -> None:
        self._unused.append(text)

    def enter(self) -> tuple[str, list[str]]:
        """For the next row: its group, and the names since the last row that head no rows."""
        depth = max(1, len(self._levels)) if self._has_rows else _MAX_LEVELS
        spare, names = self._unused[:-depth], self._unused[-depth:]
        if names:
            self._levels[-len(names) :] = names
        self._unused, self._has_rows = [], True
        return " › ".join(self._levels), spare

    @property
    def left_over(self) -> list[str]:
        return self._unused
