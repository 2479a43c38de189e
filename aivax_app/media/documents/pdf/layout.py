"""Puts a page's phrases in reading order: column by column, with each table in its place."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from aivax_app.media.documents.pdf import aligned_tables, paragraphs, ruled_tables
from aivax_app.media.documents.pdf.direction import is_right_to_left
from aivax_app.media.documents.pdf.shapes import Rules, Text, is_amount, lines_of, stretches
from aivax_app.media.documents.pdf.tables import Table

Line = list[Text]

_MAX_DEPTH = 12


@dataclass(slots=True)
class _Placed(Text):
    """Stands for a ruled table while the columns are found."""

    table: Table | None = None


def blocks(phrases: list[Text], rules: Rules, size: float, *, has_sizes: bool = True) -> list[str | Table]:
    """`size` is that of the body text. The sizes that OCR gives are too rough to show headings."""
    for box, table in list(ruled_tables.find(phrases, rules)):
        if inside := list(filter(box.holds, phrases)):
            placed = _Placed("", box.left, box.right, box.top + size, size, inside[0].order, table=table)
            phrases = [*(phrase for phrase in phrases if not box.holds(phrase)), placed]
    found: list[str | Table] = []
    for column in _columns(lines_of(phrases), rules, 0):
        for is_table, run in groupby(_with_tables(column, rules), lambda one: isinstance(one, Table)):
            parts: list = list(run)
            if is_table:
                for table in parts:
                    if not (found and isinstance(found[-1], Table) and found[-1].takes(table)):
                        found.append(table)
            else:
                _add_prose(found, paragraphs.written(parts, size if has_sizes else math.inf))
    return found


def _add_prose(found: list[str | Table], text: str) -> None:
    """Joins a sentence that runs on from one column to the next."""
    before = found[-1] if found else None
    if isinstance(before, str) and re.search(r"[a-zà-ÿ,-]$", before[-1:]) and text[:1].islower():
        found[-1] = paragraphs.joined(before, text)
    else:
        found.append(text)


def written(found: list[str | Table]) -> str:
    return "\n\n".join(block if isinstance(block, str) else block.written() for block in found)


def body_size(phrases: Iterable[Text]) -> float:
    sizes: Counter[float] = Counter()
    for phrase in phrases:
        sizes[round(phrase.size, 1)] += len(phrase.text)
    return max(sizes, key=lambda size: sizes[size], default=10)


def _with_tables(lines: list[Line], rules: Rules) -> Iterator[Line | Table]:
    held: list[Line] = []
    for line in lines:
        if plain := [phrase for phrase in line if not isinstance(phrase, _Placed)]:
            held.append(plain)
        if tables := [phrase.table for phrase in line if isinstance(phrase, _Placed) and phrase.table]:
            yield from aligned_tables.find(held, rules)
            yield from tables
            held = []
    yield from aligned_tables.find(held, rules)


def _columns(lines: list[Line], rules: Rules, depth: int) -> Iterator[list[Line]]:
    runs = sorted(_gutters(lines), key=lambda run: run[0] - run[1]) if depth < _MAX_DEPTH else []
    for start, end, x in runs:
        phrases = [phrase for line in lines[start:end] for phrase in line]
        sides = [[one for one in phrases if one.left < x], [one for one in phrases if one.left >= x]]
        if _are_columns(sides[0], sides[1], rules):
            if is_right_to_left("".join(phrase.text for phrase in phrases)):
                sides.reverse()
            for part in (lines[:start], *map(lines_of, sides), lines[end:]):
                yield from _columns(part, rules, depth + 1)
            return
    if lines:
        yield lines


def _gutters(lines: list[Line]) -> Iterator[tuple[int, int, float]]:
    """Each run of lines that leaves a strip blank at some x, with text on both sides of it."""
    starts = Counter(round(phrase.left) - 0.5 * phrase.size for line in lines for phrase in line)
    ends = Counter(round(phrase.right) + 0.5 * phrase.size for line in lines for phrase in line)
    seen = set()
    for x in [x for edges in (starts, ends) for x, count in edges.most_common(10) if count > 1]:
        start = 0
        for index, line in enumerate([*lines, []]):
            is_crossed = not line or any(
                one.left - 0.25 * one.size < x < one.right + 0.25 * one.size for one in line
            )
            if not is_crossed and not (index and line[0].base - lines[index - 1][0].base > 4 * line[0].size):
                continue
            sides = [one.left < x for held in lines[start:index] for one in held]
            if 1 < sum(sides) < len(sides) - 1 and (key := (start, index, sum(sides))) not in seen:
                seen.add(key)
                yield start, index, x
            start = index + is_crossed


def _are_columns(left: list[Text], right: list[Text], rules: Rules) -> bool:
    """As opposed to the cells of a table, which are read across."""
    near = _beside(left, -1), _beside(right, 0)
    flows = [_flows(side) for side in near]
    if _are_drawn_apart(left, right) and not any(_are_values(side) for side in near):
        bases = {round(one.base) for one in near[0]}
        are_level = sum(round(one.base) in bases for one in near[1]) >= len(near[1]) / 2
        if any(flows) or not are_level or all(_width(side) > 12 * side[0].size for side in (left, right)):
            return True
    if not all(flows):
        return False
    x = (max(one.right for one in left) + min(one.left for one in right)) / 2
    breaks = [{round(b.base) for a, b in pairwise(side) if b.base - a.base > 1.6 * b.size} for side in near]
    has_rows = len(breaks[0] & breaks[1]) > max(1, len(breaks[0] | breaks[1]) / 2)
    return not has_rows and not rules.part(near[0][0].middle, near[0][-1].middle, x)


def _are_drawn_apart(left: list[Text], right: list[Text]) -> bool:
    """Programs draw a table row by row, and most draw columns one after the other."""
    drawn = sorted((one.order, side is left) for side in (left, right) for one in side)
    return sum(a[1] != b[1] for a, b in pairwise(drawn)) <= (1 if len(drawn) < 12 else 2)


def _are_values(column: list[Text]) -> bool:
    return sum(is_amount(one.text) for one in column) >= len(column) / 2


def _width(column: list[Text]) -> float:
    return max(one.right for one in column) - min(one.left for one in column)


def _beside(side: list[Text], which: int) -> list[Text]:
    """The phrases of the side's first or last column."""
    start, end = stretches(((one.left, one.right) for one in side), 0.8 * side[0].size)[which]
    return [one for one in side if start <= one.left <= end]


def _flows(column: list[Text]) -> bool:
    """Whether sentences run on from one line to the next."""
    width, lines = _width(column), [paragraphs.as_line(line) for line in lines_of(column)]
    close = [(a, b) for a, b in pairwise(lines) if b.base - a.base < 2 * b.size and b.text]
    running = sum(a.right - a.left > 0.6 * width and _runs_on(a.text, b.text) for a, b in close)
    return running > 0 and running >= 0.35 * len(close)


def _runs_on(line: str, following: str) -> bool:
    if line.count(" ") > 4 and line[-1].islower() and following.endswith("."):
        return True
    is_long = line.count(" ") > 1 or (len(line) > 10 and not line.isascii())
    return is_long and following[0].isalpha() and not following[0].isupper()
