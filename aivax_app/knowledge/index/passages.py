"""Cuts a document into passages, at the most natural boundary that gives a size which embeds well."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aivax_app.knowledge.index import table_passages

MAX_CHARACTERS = 800
# A paragraph this long always ends a passage, so an edit cannot shift the boundaries after it.
_STANDS_ALONE = 250
_MAX_HEADING = 300

_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_BOUNDARIES = [
    re.compile(pattern) for pattern in (r"[.!?]\s*\n|\n(?=[-*|\d])", r"[.!?]\s|[。！？]", r"\n", r"\s")
]


class Piece(NamedTuple):
    heading: str
    content: str


def split(title: str | None, contents: str) -> list[Piece]:
    pieces: list[Piece] = []
    for headings, paragraphs in _sections(contents):
        heading = " › ".join(dict.fromkeys(filter(None, [title, *headings])))[-_MAX_HEADING:]
        pieces += (Piece(heading, content) for content in _packed(paragraphs))
    return pieces


def searched_text(heading: str, content: str) -> str:
    unsaid = " › ".join(part for part in heading.split(" › ") if part not in content)
    return f"{unsaid}\n{content}".strip()


def _sections(contents: str) -> Iterator[tuple[list[str], list[str]]]:
    """The Markdown headings above each run of paragraphs. A heading's own line stays with what follows it."""
    trail: dict[int, str] = {}
    lines: list[str] = []
    has_body = in_code = False

    def section() -> tuple[list[str], list[str]]:
        return list(trail.values()), [part for part in re.split(r"\n{2,}", "\n".join(lines)) if part.strip()]

    for line in map(str.rstrip, contents.splitlines()):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (heading := _HEADING.match(line)):
            if has_body:
                yield section()
                lines, has_body = [], False
            level = len(heading[1])
            trail = {above: text for above, text in trail.items() if above < level}
            trail[level] = heading[2][:_MAX_HEADING]
        else:
            has_body |= bool(line)
        lines.append(line)
    yield section()


def _packed(paragraphs: list[str]) -> Iterator[str]:
    if len(whole := "\n\n".join(paragraphs)) <= MAX_CHARACTERS:
        yield from _cut(whole)
        return
    held, ends_in_table = "", False
    for paragraph, is_table in (part for one in paragraphs for part in table_passages.apart(one)):
        if is_table and len(held) + len(paragraph) + 2 > MAX_CHARACTERS:
            # A heading or a short introduction stays with the first rows.
            lead = held if len(held) < _STANDS_ALONE else ""
            parts = list(table_passages.cut(paragraph, MAX_CHARACTERS - len(lead) - 2)) or [""]
            yield from _cut(held.removeprefix(lead))
            yield from filter(None, [f"{lead}\n\n{parts[0]}".strip(), *parts[1:]])
            held = ""
            continue
        is_whole = len(held) >= _STANDS_ALONE or ends_in_table
        if is_whole and len(held) + len(paragraph) + 2 > MAX_CHARACTERS:
            yield from _cut(held)
            held = ""
        held = f"{held}\n\n{paragraph}" if held else paragraph
        ends_in_table = is_table
        if len(paragraph) >= _STANDS_ALONE:
            yield from _cut(held)
            held = ""
    yield from _cut(held)


def _cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= MAX_CHARACTERS else _boundary(text, start)
        if piece := text[start:end].strip():
            yield piece
        start = end


def _boundary(text: str, start: int) -> int:
    # Stops early enough that the last piece is not too short to make sense.
    latest = min(start + MAX_CHARACTERS, len(text) - _STANDS_ALONE // 2)
    for boundary in _BOUNDARIES:
        if ends := [match.end() for match in boundary.finditer(text, start + _STANDS_ALONE, latest)]:
            return ends[-1]
    return latest
