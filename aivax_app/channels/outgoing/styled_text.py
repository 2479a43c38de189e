"""Reads Markdown into characters that each carry their own marks, so that it can be cut anywhere."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

MAX_LINK_LENGTH = 1000
_MAX_NESTING = 40


class Mark(NamedTuple):
    kind: str
    value: str = ""


Marks = tuple[Mark, ...]
Styled = list[tuple[str, Marks]]

QUOTE, BOLD, CODE = Mark("quote"), Mark("bold"), Mark("code")
_EMPHASES = {"strong": BOLD, "em": Mark("italic"), "s": Mark("strike")}
_OUTERMOST_FIRST = ("quote", "pre", "link", "bold", "italic", "strike", "code")


def plain(text: str, marks: Marks = ()) -> Styled:
    return [(character, marks) for character in text]


def link(label: Styled, url: str, marks: Marks = ()) -> Styled:
    """A URL that is not HTTP, or is too long to repeat in each piece, is written out after its label."""
    shown = "".join(character for character, _ in label).strip()
    if shown in ("", url):
        return plain(url, marks)
    if len(url) > MAX_LINK_LENGTH or not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        return label + plain(f" ({url.removeprefix('mailto:').removeprefix('tel:')})" if url else "", marks)
    linked = {
        own: _with(_without(own, "code", "link"), Mark("link", url)) for own in {own for _, own in label}
    }
    return [(character, linked[own]) for character, own in label]


def joined(parts: Sequence[Styled], separator: str, marks: Marks = ()) -> Styled:
    between = plain(separator, marks)
    return [item for part in parts if part for item in (*between, *part)][len(between) :]


def blocks(markdown: str) -> list[Styled]:
    """The top-level blocks. A heading, or a line that ends in a colon, stays with what it introduces."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(markdown)
    inner = (child for token in tokens for child in token.children or ())
    # Past its limit the parser drops text, and nobody nests so deeply on purpose.
    if any(token.level >= _MAX_NESTING - 1 for token in (*tokens, *inner)):
        return [plain(markdown)]
    found: list[Styled] = []
    introduces = False
    for node in SyntaxTreeNode(tokens).children:
        if block := _block(node, (), ""):
            found.append(joined([found.pop(), block], "\n\n") if introduces else block)
            introduces = node.type == "heading" or (node.type == "paragraph" and block[-1][0] == ":")
    return found


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without references, a line such as "[1]: https://…" is text and does not vanish.
    parser = MarkdownIt("gfm-like", {"html": False, "maxNesting": _MAX_NESTING}).disable("reference")
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})
    # A bare address is sent as written, and the messenger links it.
    parser.normalizeLinkText = lambda link: link
    return parser


def _with(marks: Marks, mark: Mark) -> Marks:
    return tuple(sorted({*marks, mark}, key=lambda one: _OUTERMOST_FIRST.index(one.kind)))


def _without(marks: Marks, *kinds: str) -> Marks:
    return tuple(mark for mark in marks if mark.kind not in kinds)


def _block(node: "Node", marks: Marks, indent: str) -> Styled:
    match node.type:
        case "fence" | "code_block":
            language = re.match(r"[\w+#.-]{0,30}", node.info.strip(), re.ASCII)
            return plain(node.content.rstrip(), (Mark("pre", language[0] if language else ""),))
        case "hr":
            return plain("———", marks)
        case "heading":
            return _inline(node, _with(marks, BOLD))
        case "blockquote":
            quoted = _with(marks, QUOTE)
            return joined([_block(child, quoted, indent) for child in node.children], "\n\n", quoted)
        case "bullet_list" | "ordered_list":
            return joined(list(_items(node, marks, indent)), f"\n{indent}", marks)
        case "table":
            rows = [
                joined([_cell(cell, marks) for cell in row.children], " | ", marks)
                for section in node.children
                for row in section.children
            ]
            return joined(rows, "\n", marks)
        case _:
            return _inline(node, marks)


def _items(node: "Node", marks: Marks, indent: str) -> Iterator[Styled]:
    deeper = f"{indent}   "
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        content = plain(f"{number}." if node.type == "ordered_list" else "•", marks)
        for index, child in enumerate(item.children):
            own_line = child.type in ("fence", "code_block", "blockquote")
            content += plain("\n" if own_line else f"\n{deeper}" if index else " ", marks)
            content += _block(child, marks, deeper)
        yield content


def _cell(node: "Node", marks: Marks) -> Styled:
    return _inline(node, _with(marks, BOLD) if node.type == "th" else marks) or plain("–", marks)


def _inline(node: "Node", marks: Marks) -> Styled:
    match node.type:
        case "text" | "text_special":
            return plain(node.content, marks)
        case "softbreak" | "hardbreak":
            return plain("\n", marks)
        case "code_inline":
            return plain(node.content, _with(_without(marks, "bold", "italic", "strike"), CODE))
    inner = _with(marks, _EMPHASES[node.type]) if node.type in _EMPHASES else marks
    content = [item for child in node.children for item in _inline(child, inner)]
    if node.type in ("link", "image") and node.info != "auto":
        return link(content, str(node.attrs.get("href") or node.attrs.get("src") or ""), marks)
    return content
