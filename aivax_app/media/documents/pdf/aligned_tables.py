"""Finds the tables that have no boxes, by how their text lines up."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from aivax_app.media.documents.pdf.phrases import LEADER
from aivax_app.media.documents.pdf.shapes import Rules, Text, is_amount, stretches
from aivax_app.media.documents.pdf.tables import Cell, Table

Line = list[Text]
Span = tuple[float, float]


def find(lines: list[Line], rules: Rules) -> Iterator[Line | Table]:
    """Yields each table in place of its lines."""
    start = 0
    while start < len(lines):
        end = _end(lines, start) if len(lines[start]) > 1 else start + 1
        if table := _table(lines[start:end], rules):
            yield table
            start = end
        else:
            yield lines[start]
            start += 1


def _end(lines: list[Line], start: int) -> int:
    end, fullest, widest_pitch = start + 1, lines[start], 0.0
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        first = line[0]
        pitch = (first.base - above[0].base) / first.size
        is_new_header = len(line) > 1 and all(one.bold for one in line) and not any(one.bold for one in above)
        is_apart = pitch > (max(3.0, 1.3 * widest_pitch) if index > start + 1 else 4.5)
        if is_apart or (is_new_header and not any(is_amount(one.text) for one in line)):
            break
        if len(line) > 1:
            end, fullest = index + 1, max(fullest, line, key=len)
        elif first.size > 1.15 * fullest[0].size or sum(map(first.shares_width, fullest)) > 1:
            break
        elif end == index and pitch < 1.5 and (first.left > fullest[0].right or pitch < 0.85 * widest_pitch):
            end = index + 1
        widest_pitch = max(widest_pitch, pitch)
    return end


def _table(lines: list[Line], rules: Rules) -> Table | None:
    has_leaders = sum(LEADER in phrase.text for line in lines for phrase in line) > len(lines) / 2
    if has_leaders or sum(len(line) > 1 for line in lines) < 2:
        return None
    groups = _group_titles(lines)
    body = lines[1:] if groups else lines
    columns = _columns(body)
    if len(columns) < 2:
        return None
    stacks: list[list[Text]] = [[] for _ in columns]
    covers: dict[int, list[int]] = {}
    for phrase in (phrase for line in body for phrase in line):
        covers[id(phrase)] = _covered(phrase, columns)
        stacks[covers[id(phrase)][0]].append(phrase)
    if sum(len(places) > 1 for places in covers.values()) > len(covers) / 4 or not _lines_up(stacks):
        return None
    rows = _rows(_cells(stacks, body, rules), covers)
    if groups:
        rows.insert(0, _spread(groups, columns))
        if len({id(cell) for cell in rows[0] if cell}) < len(groups):
            return None
    _merge_centred_labels(rows)
    _merge_down(rows, columns, rules)
    has_rows = sum(sum(map(bool, row)) > 1 for row in rows) > max(1, 0.4 * len(rows))
    return Table(rows, columns) if has_rows else None


def _group_titles(lines: list[Line]) -> Line:
    """The first line, if it names groups of the columns that a second header line names."""
    header = max(lines[1:3], key=len)
    is_header = not any(is_amount(one.text) for line in lines[1 : lines.index(header) + 1] for one in line)
    has_amounts = any(is_amount(one.text) for line in lines[2:] for one in line)
    below = [one for one in header if one.right > lines[0][0].left]
    is_split = len(below) > len(lines[0]) or header[0].left > lines[0][0].right + header[0].size
    repeats = len({one.text for one in header}) < len(header)
    is_styled = all(one.bold for one in header) and not all(one.bold for one in lines[-1])
    is_grouped = repeats or (is_styled and is_split and len(header) > len(lines[0]))
    return lines[0] if is_header and has_amounts and is_grouped and len(lines[0]) <= len(header) else []


def _spread(titles: Line, columns: list[Span]) -> list[Cell]:
    """Gives each group's title to its columns. A title starts at its first column, or is centred."""
    row: list[Cell] = [[] for _ in columns]
    starts = [_covered(title, columns)[0] for title in titles]
    if all(abs(title.left - columns[start][0]) < 1.5 for title, start in zip(titles, starts, strict=True)):
        for title, start in zip(titles, starts, strict=True):
            row[start:] = [[title]] * (len(columns) - start)
        return row
    end = len(columns)
    for index, title in reversed(list(enumerate(titles))):
        least = _covered(titles[index - 1], columns)[-1] + 1 if index else 0
        firsts = range(min(least, starts[index]), starts[index] + 1)
        right = columns[end - 1][1]
        first = min(firsts, key=lambda one, at=title.centre, to=right: abs((columns[one][0] + to) / 2 - at))
        row[first:end] = [[title]] * (end - first)
        end = first
    return row


def _columns(lines: list[Line]) -> list[Span]:
    fullest = sorted(lines, key=len)[-8:]
    narrow = [
        phrase
        for line in lines
        for phrase in line
        if not any(sum(map(phrase.shares_width, other)) > 1 for other in fullest)
    ]
    spans = stretches((phrase.left, phrase.right) for phrase in narrow)
    used = [
        {at for at, line in enumerate(lines) for one in line if a < one.right and one.left < b}
        for a, b in spans
    ]
    # A label that is aligned otherwise than its values may stand clear of them.
    for index in reversed(range(len(spans))):
        unlabelled = [at for at in (index + 1, index - 1) if 0 <= at < len(spans) and 0 not in used[at]]
        if used[index] == {0} and unlabelled:
            other = min(
                unlabelled, key=lambda at, here=spans[index]: (at < index, abs(spans[at][0] - here[0]))
            )
            spans[other] = (min(spans[other][0], spans[index][0]), max(spans[other][1], spans[index][1]))
            used[other].add(0)
            del spans[index], used[index]
    return spans


def _covered(phrase: Text, columns: list[Span]) -> list[int]:
    inside = [at for at, (left, right) in enumerate(columns) if left < phrase.right and phrase.left < right]
    return inside or [min(range(len(columns)), key=lambda at: abs(sum(columns[at]) / 2 - phrase.centre))]


def _lines_up(stacks: list[list[Text]]) -> bool:
    pairs = [pair for stack in stacks for pair in pairwise(stack)]
    # A header may be centred over values that are not, and a scan does not show that it is bold.
    has_header = len(stacks) > 2 and len({round(stack[0].base) for stack in stacks if stack}) == 1
    if has_header and len(below := [pair for stack in stacks for pair in pairwise(stack[1:])]) > 3:
        pairs = below
    aligned = sum(
        min(abs(a.left - b.left), abs(a.right - b.right), abs(a.centre - b.centre)) < 0.4 * a.size
        or is_amount(b.text)
        or a.bold > b.bold
        for a, b in pairs
    )
    return aligned > 0.6 * len(pairs)


def _cells(stacks: list[list[Text]], lines: list[Line], rules: Rules) -> list[list[Cell]]:
    """Joins the lines of each column that are one wrapped cell."""
    pitches = [b.base - a.base for stack in stacks for a, b in pairwise(stack) if b.base - a.base > 1]
    close = 1.08 * min(pitches, default=0)
    steps = [(a[0], b[0]) for a, b in pairwise(lines)]
    parted = sum(rules.part(a.middle, b.middle, b.centre) for a, b in steps)
    has_padding = parted > 1 or sum(b.base - a.base > close for a, b in steps) > 1
    has_close_amounts = any(
        is_amount(a.text) and is_amount(b.text) and b.base - a.base <= close
        for stack in stacks
        for a, b in pairwise(stack)
    )
    line_of = {id(phrase): line for line in lines for phrase in line}

    def wraps(above: Text, phrase: Text) -> bool:
        pitch, line = phrase.base - above.base, line_of[id(phrase)]
        if pitch < 0.3 * phrase.size:
            return True
        if pitch > min(close, 1.7 * phrase.size) or rules.part(above.middle, phrase.middle, phrase.centre):
            return False
        is_whole_row = len(line) == len(stacks) and not line[0].text[0].islower()
        # A tall cell starts above its row's other cells, if those are centred beside it.
        is_under_label = line_of[id(above)][0].shares_width(line[0])
        if (is_whole_row and is_under_label) or above.bold != phrase.bold:
            return False
        if has_padding and not has_close_amounts:
            return True
        has_label = any(line[0] is one for one in stacks[0]) and not line[0].text[0].islower()
        return not has_label and not any(is_amount(one.text) for one in line) and phrase.text[0].islower()

    columns: list[list[Cell]] = [[] for _ in stacks]
    for cells, stack in zip(columns, stacks, strict=True):
        for phrase in stack:
            if cells and wraps(cells[-1][-1], phrase):
                cells[-1].append(phrase)
            else:
                cells.append([phrase])
    return columns


def _rows(columns: list[list[Cell]], covers: dict[int, list[int]]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    bottom = 0.0
    for cell in sorted((cell for cells in columns for cell in cells), key=lambda one: one[0].top):
        places = covers[id(cell[0])]
        if not rows or cell[0].middle > bottom or rows[-1][places[0]]:
            rows.append([[] for _ in columns])
            bottom = 0.0
        bottom = max(bottom, cell[-1].bottom)
        for place in places:
            rows[-1][place] = rows[-1][place] or cell
    return rows


def _height(row: list[Cell]) -> float:
    return median((cell[0].middle + cell[-1].middle) / 2 for cell in row if cell)


def _merge_centred_labels(rows: list[list[Cell]]) -> None:
    """Repeats the first column's labels, if each is centred beside some rows and none is left over."""
    start = next((at for at, row in enumerate(rows) if any(is_amount(c[0].text) for c in row[1:] if c)), 0)
    labels = [row[0] for row in rows[start:] if row[0]]
    body = [row for row in rows[start:] if any(row[1:])]
    if not start or not any(rows[start - 1][1:]) or not 1 < len(labels) < len(body):
        return
    heights, spread = [_height(row[1:]) for row in body], []
    for label in labels:
        first, middle, slack = len(spread), _height([label]), 0.3 * label[0].size
        ends = (
            at for at in range(first, len(body)) if abs((heights[first] + heights[at]) / 2 - middle) < slack
        )
        if (last := next(ends, None)) is None:
            return
        spread += [label] * (last + 1 - first)
    # Labels on the first row of their groups can fit too: those of 2 and 2 rows look like those of 1 and 3.
    may_be_on_top = spread[1:2] != [labels[0]] and all(
        any(abs(height - _height([label])) < 0.3 * label[0].size for height in heights) for label in labels
    )
    if len(spread) == len(body) and not may_be_on_top:
        rows[start:] = [[label, *row[1:]] for label, row in zip(spread, body, strict=True)]


def _merge_down(rows: list[list[Cell]], columns: list[Span], rules: Rules) -> None:
    """Repeats a cell in each row that it spans, where its place or a gap in a rule shows that it does."""
    pitch = max((_height(b) - _height(a) for a, b in pairwise(rows)), default=0)
    for index in range(len(rows) - 2, 0, -1):
        above, row, below = rows[index - 1 : index + 2]
        filled = [place for place, cell in enumerate(row) if cell]
        is_between = _height(below) - _height(above) < 1.15 * pitch
        if is_between and not any(above[place] or below[place] for place in filled):
            for place in filled:
                up, down = index - 1, index + 1
                while up >= 0 and down < len(rows) and not rows[up][place] and not rows[down][place]:
                    rows[up][place] = rows[down][place] = row[place]
                    up, down = up - 1, down + 1
            del rows[index]
    heights = [_height(row) for row in rows]
    open_below = []
    for index, (upper, lower) in enumerate(pairwise(heights)):
        ruled = [rules.part(upper, lower, sum(column) / 2) for column in columns]
        # An underlined word or total has a rule too, but not one that runs on through the next column.
        if any(a and b for a, b in pairwise(ruled)) or (len(columns) == 2 and ruled[1]):
            open_below += [(index, place) for place, is_ruled in enumerate(ruled) if not is_ruled]
    for index, place in [*open_below, *reversed(open_below)]:
        if not (rows[index][place] and rows[index + 1][place]):
            rows[index][place] = rows[index + 1][place] = rows[index][place] or rows[index + 1][place]
