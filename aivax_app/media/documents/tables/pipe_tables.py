"""Writes a table as Markdown, with one row of names and a value in every place that a merged cell covers."""

from aivax_app.media.documents.sections import one_line
from aivax_app.media.documents.tables import headers
from aivax_app.media.documents.tables.rows import Groups, Row


def markdown(rows: list[Row], header_rows: int | None = None, caption: str = "") -> str:
    """`header_rows` is how many the file marks as its header, or None if it does not say.

    A band starts a new table with the band as its caption, so that each passage of the group can repeat it.
    """
    rows = [row for row in rows if row.filled]
    titles = [caption]
    while rows and rows[0].is_band:
        titles.append(rows.pop(0).filled[0])
        header_rows = None if header_rows is None or header_rows < 2 else header_rows - 1
    if not rows:
        return "\n\n".join(filter(None, titles))
    if header_rows is None:
        header_rows = int(not headers.is_data(rows[0]) or headers.is_scale(rows[0]))
    depth = header_rows and max(min(header_rows, len(rows) - 1), headers.depth(rows))
    width = max(len(row.cells) for row in rows)
    names = headers.joined(rows[:depth]) if depth else Row(0, [])
    header = f"{_line(names, width)}\n|{'---|' * width}"

    def started(group: str) -> list[str]:
        return [one_line(" › ".join(filter(None, [*titles, group]))), header]

    groups, current = Groups(), None
    blocks: list[list[str]] = [] if rows[depth:] else [started("")]
    for row in rows[depth:]:
        if row.is_band:
            groups.name(row.filled[0])
            continue
        group, spare = groups.enter()
        if spare or group != current:
            blocks += [*([name] for name in spare), started(current := group)]
        blocks[-1].append(_line(row, width))
    return "\n\n".join(["\n".join(lines).strip() for lines in blocks] + groups.left_over)


def _line(row: Row, width: int) -> str:
    cells = (one_line(row.at(column)).replace("|", r"\|") for column in range(width))
    return f"| {' | '.join(cells)} |"
