"""Rewrites the parts of a Markdown file whose source does not say what its reader sees."""

import re
from functools import partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from aivax_app.media.documents.tables import headers, pipe_tables
from aivax_app.media.documents.tables.rows import Row

_TABLE = re.compile(r"^(\|.*)\n\|[ |:-]+((?:\n\|.*)+)", re.M)
_REWRITTEN = re.compile(
    r"""
    (?P<code>`+)[^\n]*?(?P=code)
    | (?P<comment><!--.*?--> | (?<![^\n])\[[^]\n]*\]:[ ]*(?:\#|<>)[ ]+[("][^\n]*)
    | <(?P<tag>table|sup|del|s|strike|\w+(?=\s[^<>]*(?:\bhidden\b|display:\s*none|line-through)))
      (?:\s[^<>]*)?>.*?</(?P=tag)>
    | (?<![\]\w])\[(?P<text>[^][\n]+)\](?:\[(?P<label>[^][\n]*)\])?(?![(:])
    """,
    re.I | re.S | re.X,
)


def as_shown(text: str) -> str:
    """Numbers steps, puts a reference's address in its link, and reads HTML as a browser does. Code stays."""
    found: dict[str, Any] = {}
    lines, numbers, code = text.split("\n"), [], []
    for token in MarkdownIt().disable("inline").parse(text, found):
        if token.type == "ordered_list_open":
            numbers.append(int(token.attrs.get("start", 1)))
        elif token.type == "ordered_list_close":
            numbers.pop()
        elif token.type == "list_item_open" and token.info and token.map:
            # Authors often number every step 1. A list that skips numbers was not written for a renderer.
            if int(token.info) <= 1:
                lines[token.map[0]] = lines[token.map[0]].replace(token.info, str(numbers[-1]), 1)
            numbers[-1] += 1
        elif token.type in ("fence", "code_block") and token.map:
            code.append(token.map)
    rewrite, parts, start = partial(_rewritten, found.get("references", {})), [], 0
    for top, end in [*code, (len(lines), len(lines))]:
        if top > start:
            parts.append(_TABLE.sub(_with_one_header, _REWRITTEN.sub(rewrite, "\n".join(lines[start:top]))))
        parts += lines[top:end]
        start = end
    return "\n".join(parts)


def _with_one_header(table: re.Match[str]) -> str:
    """Markdown has one header row, so authors put a second one, or the units, first in the body."""
    lines = (re.split(r"(?<!\\)\|", line[1:].removesuffix("|")) for line in (table[1] + table[2]).split("\n"))
    rows = [Row(at, [cell.strip().replace(r"\|", "|") for cell in cells]) for at, cells in enumerate(lines)]
    return pipe_tables.markdown(rows, 1) if rows[0].filled and headers.depth(rows) > 1 else table[0]


def _rewritten(references: dict[str, Any], found: re.Match[str]) -> str:
    if found["tag"]:
        from aivax_app.media.documents.markup import html_markdown, html_styles

        page = html_markdown.parsed(f"<body>{found[0]}")
        html_styles.apply(page)
        return html_markdown.markdown(page.body)
    if found["text"] and (link := references.get(normalizeReference(found["label"] or found["text"]))):
        return f"[{found['text']}]({link['href']})"
    return "" if found["comment"] else found[0]
