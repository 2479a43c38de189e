"""Renders a streaming answer without flicker. Finished blocks are cached, so only its end is parsed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from aivax_app.ui.markdown import html_of, new_parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# A last line that may yet become a list mark, a rule, a fence or a table's row.
_UNDECIDED_LINE = re.compile(r"[\s>#*+\-_=~`|:\d.)]*|[\s>*+\-\d.)]*(?:(?:```|~~~)[^`]*|\|.*)")
_TABLE_HEAD = re.compile(r"(?:^|\n)\|[^\n]*\Z")
_UNDECIDED_END = re.compile(r"(?:(?<!\\)\\|&#?\w{0,10}|(?<!\w)!|(?<!~)~|<(?:[a-z][^\s<>]{0,500})?)\Z")
_INLINE = re.compile(
    r"""\\.
    | (?P<ticks>`+)(?!`) (?: .*?(?<!`)(?P=ticks)(?!`) | (?P<open_code>.*)\Z )
    | (?P<open_link> !?\[ (?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]?){0,200}+
        (?: \] (?: \( (?:[^()\n]|\([^()\n]{0,200}\)?){0,2000}+ )? )? \Z )
    | \]\([^()\s]{0,2000}\) | https?://[^\s*]+(?<![_~])
    | (?P<marks>\*+|_+|~{2,})""",
    re.VERBOSE | re.DOTALL,
)
_OPENING_CHARACTERS = 64


@dataclass
class _Progress:
    settled: tuple[str, str] = ("", "")
    """The text and HTML of the finished blocks. One tuple, so that threads replace both at once."""


@lru_cache(maxsize=512)
def _progress_of(_opening: str, _image_origins: tuple[str, ...]) -> _Progress:
    return _Progress()


def render_draft(text: str, image_origins: Sequence[str] = ()) -> str:
    """Closes open emphasis and code, and hides what is still ambiguous, such as half a link."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _UNDECIDED_LINE.fullmatch(last_line := text.rpartition("\n")[2]):
        text = text.removesuffix(last_line)
    progress = _progress_of(text[:_OPENING_CHARACTERS], tuple(image_origins))
    settled, html = progress.settled
    if not text.startswith(settled):
        settled = html = ""

    rest = text.removeprefix(settled)
    tokens = _parser().parse(rest)
    blocks = [(index, token.map[0]) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    # The last block may still join the one before it, as the next item of a list does.
    if len(blocks) > 2:
        index, line = blocks[-2]
        settled += "".join(f"{done}\n" for done in rest.split("\n")[:line])
        html += html_of(_parser(), tokens[:index], image_origins=image_origins)
        progress.settled, tokens = (settled, html), tokens[index:]
    return html + html_of(_parser(), tokens, image_origins=image_origins)


@cache
def _parser() -> "MarkdownIt":
    # Reference links are off, since a later definition would change blocks that are already cached.
    parser = new_parser().disable("reference")
    parser.core.ruler.after("block", "mend", _mend_last_block)
    return parser


def _mend_last_block(state: Any) -> None:
    last = next((token for token in reversed(state.tokens) if token.nesting >= 0), None)
    if last is None or last.type != "inline" or state.src.endswith("\n\n"):
        return
    last.content = _mended(_TABLE_HEAD.sub("", last.content))
    if not last.content and state.tokens[-1].type == "paragraph_close":
        del state.tokens[-3:]


def _mended(text: str) -> str:
    text = _UNDECIDED_END.sub("", text)
    opened: list[str] = []
    for found in _INLINE.finditer(text):
        before = text[: found.start()]
        if found["open_code"] is not None:
            code = found["open_code"].rstrip("` ")
            return _closed(before + found["ticks"] + code + found["ticks"] if code else before, opened)
        if found["open_link"] or (found["marks"] and found.end() == len(text)):
            return _closed(before, opened)
        if found["marks"]:
            _follow_emphasis(opened, found["marks"], before[-1:] or " ", text[found.end()])
    return _closed(text, opened)


def _follow_emphasis(opened: list[str], marks: str, before: str, after: str) -> None:
    mark = marks[0]
    if opened[-1:] == [mark] and not before.isspace() and not (mark == "_" and after.isalnum()):
        del opened[-len(marks) :]
    elif not after.isspace() and (
        (len(marks) > 1 and mark != "_") or not (before.isalnum() or after in ".,/)")
    ):
        # Not 2*3, snake_case or *.py.
        opened.extend(marks)


def _closed(text: str, opened: list[str]) -> str:
    """Closes the open emphasis. Empty emphasis is dropped, since it would show as literal marks."""
    text = text.rstrip()
    while opened and text.endswith(opened[-1]):
        text, opened = text[:-1].rstrip(), opened[:-1]
    return text + "".join(reversed(opened))
