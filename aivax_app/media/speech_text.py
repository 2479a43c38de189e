"""Turns a Markdown answer into plain passages to read aloud."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token

# OpenAI takes 4,096 characters, but some of its models only 2,000 tokens, which can be as many ideograms.
PASSAGE_LENGTH = 1500

_UNSPOKEN = re.compile(
    r"""\s?(?:
        \[\^?\d{1,3}(?:\s?[,;–-]\s?\d{1,3})*\] | 【[^】]{0,80}】            # citation marks
        | \(?\b(?:https?://|www\.)\S*[^\s.,;:!?]                           # addresses
        | [\U0001F000-\U0001FAFF\u2600-\u27BF\u2B50\uFE0F]                 # emoji, which are read by name
    )""",
    re.VERBOSE,
)
_BREAKS = (re.compile(r"\n|[.!?…]\s|[。！？]"), re.compile(r"\s"))


def speakable(markdown: str) -> str:
    """A line for each block. Code blocks, images, addresses and citation marks are left out."""
    from markdown_it import MarkdownIt

    lines = (
        " ".join(_UNSPOKEN.sub("", line).split()) for line in _lines(MarkdownIt("js-default").parse(markdown))
    )
    # The full stop makes a voice pause after a heading or a list item.
    return "\n".join(f"{line}." if line[-1].isalnum() else line for line in lines if re.search(r"\w", line))


def _lines(tokens: "list[Token]") -> Iterator[str]:
    cells: list[str] | None = None
    for token in tokens:
        if token.type == "tr_open":
            cells = []
        elif token.type == "tr_close":
            yield ", ".join(filter(None, cells or []))
            cells = None
        elif token.type == "inline" and cells is not None:
            cells.append(_words(token))
        elif token.type == "inline":
            yield from _words(token).split("\n")


def _words(inline: "Token") -> str:
    """Inline code stays: it is mostly a name or a coupon that the sentence needs."""
    kept = ("text", "code_inline", "softbreak", "hardbreak")
    text = "".join(
        "\n" if child.type.endswith("break") else child.content
        for child in inline.children or ()
        if child.type in kept
    )
    return re.sub(r"<br ?/?>", " ", text)


def passages(text: str, length: int = PASSAGE_LENGTH) -> list[str]:
    """Cut between sentences where possible, and else between words."""
    found: list[str] = []
    while text := text.strip():
        end = len(text) if len(text) <= length else _last_break(text[:length])
        found.append(text[:end].strip())
        text = text[end:]
    return found


def _last_break(text: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, len(text) // 2)]:
            return ends[-1]
    return len(text)
