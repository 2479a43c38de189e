"""Text under headings: Markdown and plain text, and the outline that Word files and HTML share."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from aivax_app.media.documents.markup import rendered_markdown
from aivax_app.media.documents.sections import Block, Reading, Section, one_line, tidy
from aivax_app.media.documents.titles import real_title

_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?)\n---(\n|$)", re.S)
_LINK = re.compile(r"(?<!!)\[[^\[\]]+\]\([^#)][^)]*\)")
_TITLE_FIELD = re.compile(r"^title:[ \t]*(.+)$", re.M)


def read_plain(text: str) -> Reading:
    return outlined([(None, text)])


def read_markdown(text: str) -> Reading:
    text, title = tidy(text), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = named[1].strip("\"' ") if (named := _TITLE_FIELD.search(front[1])) else ""
    return outlined(_markdown_blocks(rendered_markdown.as_shown(text)), real_title(title))


def _markdown_blocks(text: str) -> Iterator[Block]:
    lines, start = text.split("\n"), 0
    tokens = MarkdownIt().parse(text)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield None, "\n".join(lines[start : token.map[0]])
            words = tokens[index + 1].children or []
            yield int(token.tag[1]), "".join(word.content for word in words if word.type != "html_inline")
            yield None, " ".join(_LINK.findall(tokens[index + 1].content))
            start = token.map[1]
    yield None, "\n".join(lines[start:])


def outlined(blocks: Iterable[Block], title: str = "") -> Reading:
    """A section for each heading, named with the headings above it. A lone top heading is the title.

    A heading with no text ends the section of its level.
    """
    blocks = [(level, kept) for level, text in blocks if (kept := tidy(text)) or level is not None]
    levels, preamble = [level for level, _ in blocks if level is not None], ""
    first = blocks[0][0] if blocks else None
    if first is not None and first <= 1 and all(level > first for level in levels[1:]) and len(blocks) > 1:
        top = one_line(blocks[0][1])
        if title in ("", top) and real_title(top):
            title, preamble, blocks = top, top, blocks[1:]

    sections: list[Section] = []
    trail: list[tuple[int, str]] = []
    body: list[str] = []
    is_bare = False
    for level, text in [*blocks, (-1, "")]:
        if level is None:
            body.append(text)
            is_bare = False
            continue
        names = [name for _, name in trail]
        if body:
            sections.append(Section("\n\n".join(body), " › ".join(names)))
        elif is_bare and level <= trail[-1][0]:
            # A heading with no text under it is kept as text itself.
            sections.append(Section(names[-1], " › ".join(names[:-1])))
        trail, body = [step for step in trail if step[0] < level], []
        if is_bare := bool(text):
            trail.append((level, one_line(text)))
    return Reading(title, sections, preamble=preamble)
