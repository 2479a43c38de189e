"""Finds the tables whose cells are boxed. A missing border merges two cells."""

from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise, product

from aivax_app.media.documents.pdf.shapes import Box, Rule, Rules, Text, is_amount, lines_of, stretches
from aivax_app.media.documents.pdf.tables import Cell, Table

_SLACK = 4
# More rules than this are a chart or a plan.
_MAX_RULES = 600
_MAX_LINES_IN_CELL = 25


def find(phrases: list[Text], rules: Rules) -> Iterator[tuple[Box, Table]]:
    if len(rules.across) + len(rules.down) > _MAX_RULES:
        return
    for grid in _grids(rules):
        xs, ys = _edges(grid.down, grid.across), _edges(grid.across, grid.down)
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        if len(xs) > 2 and len(ys) > 2 and (table := _table(list(filter(box.holds, phrases)), grid, xs, ys)):
            yield box, table


def _grids(rules: Rules) -> list[Rules]:
    """The sets of rules that touch each other."""
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for down in rules.down:
        crossed = {one for one in rules.across if _reaches(one, down.at) and _reaches(down, one.at)}
        downs = {down}
        for group in [group for group in groups if group[0] & crossed]:
            groups.remove(group)
            crossed |= group[0]
            downs |= group[1]
        if crossed:
            groups.append((crossed, downs))
    return [Rules(sorted(across), sorted(down)) for across, down in groups]


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - _SLACK <= place <= rule.end + _SLACK


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """The ends of the crossing rules count too, for a table that has no outer border."""
    places = [
        *(rule.at for rule in rules),
        min(rule.start for rule in crossing),
        max(rule.end for rule in crossing),
    ]
    return [(start + end) / 2 for start, end in stretches(((place, place) for place in places), _SLACK)]


def _has_border(rules: list[Rule], at: float, start: float, end: float) -> bool:
    return any(abs(rule.at - at) <= _SLACK and rule.start < (start + end) / 2 < rule.end for rule in rules)


def _table(phrases: list[Text], grid: Rules, xs: list[float], ys: list[float]) -> Table | None:
    if len(phrases) < 3 or len(xs) * len(ys) > 40 * len(phrases):
        return None
    rows: list[list[Cell]] = [[[] for _ in xs[1:]] for _ in ys[1:]]
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and not _has_border(grid.down, xs[column], ys[row], ys[row + 1]):
            rows[row][column] = rows[row][column - 1]
        elif row and not _has_border(grid.across, ys[row], xs[column], xs[column + 1]):
            rows[row][column] = rows[row - 1][column]
    for phrase in phrases:
        rows[bisect(ys, phrase.middle, 1, len(ys) - 1) - 1][
            bisect(xs, phrase.centre, 1, len(xs) - 1) - 1
        ].append(phrase)
    rows = [row for row in rows if any(row)]
    used = [
        column
        for column in range(len(xs) - 1)
        if any(row[column] and (not column or row[column] is not row[column - 1]) for row in rows)
    ]
    if len(rows) < 2 or len(used) < 2 or _has_unruled_parts(rows):
        return None
    columns = list(pairwise(xs))
    return Table([[row[column] for column in used] for row in rows], [columns[column] for column in used])


def _has_unruled_parts(rows: list[list[Cell]]) -> bool:
    """Whether boxes hold several rows or columns, as an invoice's do. Alignment then finds the cells."""
    split_rows = 0
    for row in rows:
        cells = [lines_of(cell) for cell in {id(cell): cell for cell in row}.values()]
        tall = [lines for lines in cells if len(lines) > 1]
        has_amounts = any(all(is_amount(line[-1].text) for line in lines) for lines in tall)
        if (has_amounts and len(tall) > 1) or any(len(lines) > _MAX_LINES_IN_CELL for lines in tall):
            return True
        split_rows += any(
            b.left - a.right > b.size for lines in cells for line in lines for a, b in pairwise(line)
        )
    return split_rows > len(rows) / 2
