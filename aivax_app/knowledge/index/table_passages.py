"""Cuts a Markdown table between its rows, and repeats its header in each part."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from textwrap import wrap

_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
_MAX_CAPTION = 120
_MAX_LABEL = 100


def apart(paragraph: str) -> Iterator[tuple[str, bool]]:
    """The paragraph's text and tables, and whether each is a table. A short line on top is a caption."""
    lines, start, at = paragraph.split("\n"), 0, 1
    while at < len(lines):
        if at > start and "|" in lines[at - 1] and _RULE.fullmatch(lines[at]):
            end = next((row for row in range(at + 1, len(lines)) if "|" not in lines[row]), len(lines))
            top = at - 1
            if top == start + 1 and len(lines[start]) <= _MAX_CAPTION and "|" not in lines[start]:
                top = start
            if top > start:
                yield "\n".join(lines[start:top]), False
            yield "\n".join(lines[top:end]), True
            start = at = end
        at += 1
    if start < len(lines):
        yield "\n".join(lines[start:]), False


def cut(table: str, size: int) -> Iterator[str]:
    # Editors pad the columns to line them up, which would fill a passage with spaces.
    lines = [" ".join(line.split()) for line in table.split("\n")]
    rule = 1 if "|" in lines[0] else 2
    lines[rule] = re.sub("-{4,}", "---", lines[rule])
    header = held = "\n".join(lines[: rule + 1])
    for row in lines[rule + 1 :]:
        if len(held) + len(row) >= size and held != header:
            yield held
            held = header
        if len(held) + len(row) < size:
            held += f"\n{row}"
        else:
            yield from _labelled(_cells(lines[rule - 1]), _cells(row), size)
    if held != header:
        yield held
    elif len(lines) == rule + 1:
        yield from wrap(header, size, replace_whitespace=False)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _BAR.split(line.removeprefix("|").removesuffix("|"))]


def _labelled(names: list[str], cells: list[str], size: int) -> Iterator[str]:
    """A row too wide for one passage, as `name: value` lines. Each part starts with the row's first cell."""
    lines = [
        f"{name[:_MAX_LABEL]}: {part}" if name else part
        for name, cell in zip_longest(names, cells, fillvalue="")
        for part in wrap(cell, size - 2 * _MAX_LABEL - 3, break_on_hyphens=False)
    ]
    if not lines:
        return
    held = lines[0]
    for line in lines[1:]:
        if len(held) + len(line) >= size:
            yield held
            held = lines[0][:_MAX_LABEL]
        held += f"\n{line}"
    yield held
