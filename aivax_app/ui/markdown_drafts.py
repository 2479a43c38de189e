"""Renders a streaming answer without flicker. What is finished is kept, so only its end is parsed."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from aivax_app.ui.direction import has_right_to_left
from aivax_app.ui.markdown import html_of, new_parser, render_markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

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
# A plain word that ends a text, and the marks before it that a later one could still close.
_LAST_WORD = re.compile(r" ([^\W\d_][^\W_]*[,.:;]?) *\Z")
_LONGEST_WORD = 40
_UNPAIRED = re.compile(r"[*_~`<]|\[(?![\d, ]+\][^(])")
_PARAGRAPH_END = "</p>\n"
# A blank line does not end these: the next block may yet become a part of them.
_CONTINUABLE = ("bullet_list_open", "ordered_list_open", "code_block")


class _Rendered(NamedTuple):
    """The beginning of an answer, whose HTML the rest will not change."""

    text: str = ""
    html: str = ""


class DraftRenderer:
    """Follows one answer. If its text is replaced, it starts again."""

    def __init__(self, image_origins: Sequence[str] = ()) -> None:
        self._image_origins = image_origins
        self._blocks = _Rendered()
        self._words = _Rendered()
        """Goes further than `_blocks`, into the last paragraph. It holds until that line ends."""

    def unread_length(self, text: str) -> int:
        """About how many characters `render` would parse."""
        known = self._words if self._continues_line(text) else self._blocks
        return len(text.removeprefix(known.text))

    def render(self, text: str) -> str:
        """Closes open emphasis and code, and hides what is still ambiguous, such as half a link."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if _UNDECIDED_LINE.fullmatch(last_line := text.rpartition("\n")[2]):
            text = text.removesuffix(last_line)
        if self._continues_line(text):
            rest = text.removeprefix(self._words.text)
            (inline,) = _parser().parseInline(rest.rstrip(" \t"))
            html = self._words.html + self._html_of([inline]) + _PARAGRAPH_END
        else:
            self._words = _Rendered()
            tokens = self._open_blocks(text)
            rest, html = text.removeprefix(self._blocks.text), self._blocks.html + self._html_of(tokens)
            inline = tokens[-2] if tokens and tokens[-1].type == "paragraph_close" else None
        if inline and (word := _last_plain_word(rest, inline)) and html.endswith(f" {word}{_PARAGRAPH_END}"):
            self._words = _Rendered(text[: text.rindex(word)], html.removesuffix(word + _PARAGRAPH_END))
        return html

    def finished(self, text: str) -> str:
        """`render_markdown` of the whole answer, without parsing the finished blocks again."""
        # A link's definition, or a word from right to left, would change the blocks before it.
        if "]:" in text or has_right_to_left(text) or not text.startswith(self._blocks.text):
            return render_markdown(text, (), self._image_origins)
        rest = text.removeprefix(self._blocks.text)
        return self._blocks.html + render_markdown(rest, (), self._image_origins)

    def _continues_line(self, text: str) -> bool:
        if not (self._words.text and text.startswith(self._words.text)):
            return False
        rest = text.removeprefix(self._words.text)
        return rest[:1].isalpha() and "\n" not in rest and not has_right_to_left(rest)

    def _open_blocks(self, text: str) -> "list[Token]":
        """Moves the blocks that are finished to `_blocks`, and returns the others."""
        if not text.startswith(self._blocks.text):
            self._blocks = _Rendered()
        rest = text.removeprefix(self._blocks.text)
        tokens, lines = _parser().parse(rest), rest.split("\n")
        starts = [(index, one.map[0]) for index, one in enumerate(tokens) if one.level == 0 and one.map]
        if len(starts) > 1 and (lines[starts[-1][1] - 1] or tokens[starts[-2][0]].type in _CONTINUABLE):
            starts.pop()
        if len(starts) < 2:
            return tokens
        index, line = starts[-1]
        finished = "".join(f"{one}\n" for one in lines[:line])
        self._blocks = _Rendered(
            self._blocks.text + finished, self._blocks.html + self._html_of(tokens[:index])
        )
        return tokens[index:]

    def _html_of(self, tokens: "list[Token]") -> str:
        return html_of(_parser(), tokens, image_origins=self._image_origins)


def render_draft(text: str, image_origins: Sequence[str] = ()) -> str:
    return DraftRenderer(image_origins).render(text)


def _last_plain_word(text: str, inline: "Token") -> str:
    """The word that ends a paragraph, if nothing before it is left open."""
    found = _LAST_WORD.search(text[-_LONGEST_WORD:])
    if not found or has_right_to_left(text):
        return ""
    literal = (child.content for child in inline.children or () if child.type == "text")
    return "" if inline.meta.get("is_mended") or any(map(_UNPAIRED.search, literal)) else found[1]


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
    mended = _mended(_TABLE_HEAD.sub("", last.content))
    last.meta["is_mended"], last.content = mended != last.content, mended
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
