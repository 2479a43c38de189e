"""Turns untrusted Markdown into HTML that is safe to put in a page."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING, Any

import nh3

from aivax_app.chat.clients import origins
from aivax_app.core.messages import Source
from aivax_app.gateway.context import citations
from aivax_app.ui.direction import direction_of, has_right_to_left

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

QUICK_CHARACTERS = 2000
"""Text up to this long takes about a millisecond, and is rendered on the event loop. A thread costs more."""

_BLOCKS = {"p", "blockquote", "pre", "hr", "ul", "ol", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
_TABLES = {"table", "thead", "tbody", "tr", "th", "td"}
_INLINE = {"a", "br", "code", "em", "img", "s", "strong", "sup"}
# A link needs one of these schemes. A relative one would point into this server.
_LINKABLE = re.compile(r"https?://|mailto:|tel:", re.IGNORECASE)

_CLEANER = nh3.Cleaner(
    tags=_BLOCKS | _TABLES | _INLINE,
    attributes={
        "*": {"dir"},
        "a": {"href", "title"},
        "code": {"class"},
        "img": {"src", "alt"},
        "ol": {"start"},
        "td": {"style"},
        "th": {"style"},
    },
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}, "img": {"referrerpolicy": "no-referrer"}},
)


def render_markdown(text: str, sources: Sequence[Source] = (), image_origins: Sequence[str] = ()) -> str:
    """Raw HTML stays text, links open in a new tab, and an image from another origin becomes a link."""
    parser = _parser(cites=bool(sources))
    return html_of(parser, parser.parse(text), sources, image_origins)


def plain_line(text: str) -> str:
    """The text without its markup, on one line, for a preview in a list."""
    return " ".join(unescape(nh3.clean(render_markdown(text), tags=set())).split())


def html_of(
    parser: "MarkdownIt",
    tokens: "Sequence[Token]",
    sources: Sequence[Source] = (),
    image_origins: Sequence[str] = (),
) -> str:
    env = {"sources": {one.number: one for one in sources}, "image_origins": image_origins}
    if any(has_right_to_left(token.content) for token in tokens):
        _set_directions(tokens)
    return _CLEANER.clean(parser.renderer.render(tokens, parser.options, env))


def _set_directions(tokens: "Sequence[Token]") -> None:
    """Each block takes the direction of its own words, leaving code out."""
    words: list[str] = []
    opened: list[tuple[Token, int]] = []
    for token in tokens:
        words += (child.content for child in token.children or () if child.type == "text")
        if token.nesting > 0:
            opened.append((token, len(words)))
        elif token.nesting < 0:
            block, start = opened.pop()
            # The rows of a table must agree on the order of its columns.
            if block.tag not in ("thead", "tbody", "tr") and (found := direction_of(" ".join(words[start:]))):
                block.attrs["dir"] = found


def new_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("gfm-like", {"html": False, "breaks": True})
    assert parser.linkify
    # Otherwise a file name such as "setup.py" would link to a stranger's domain.
    parser.linkify.set({"fuzzy_link": False})
    # linkify's own pretest still searches for such names, which takes a third of the parsing time.
    parser.linkify.pretest = lambda text: "//" in text or "@" in text
    parser.add_render_rule("image", _image)
    parser.add_render_rule("text", _text_with_citations)
    parser.add_render_rule("link_open", _link_edge)
    parser.add_render_rule("link_close", _link_edge)
    return parser


@cache
def _parser(*, cites: bool) -> "MarkdownIt":
    # Otherwise a closing line such as "[1]: Returns" would turn every [1] into a link to "Returns".
    return new_parser().disable("reference") if cites else new_parser()


def _link_edge(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    link = tokens[index]
    if link.nesting > 0:
        shown = env["in_link"] = bool(_LINKABLE.match(link.attrs["href"]))
    else:
        shown = env.pop("in_link", False)
    return renderer.renderToken(tokens, index, options, env) if shown else ""


def _text_with_citations(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    """Turns [1] into a citation. Code such as `items[1]`, and a number with no source, stay as text."""
    text = escape(tokens[index].content)
    sources: dict[int, Source] = env["sources"]
    if env.get("in_link") or not sources:
        return text

    def marked(marker: re.Match[str]) -> str:
        spans = [
            ("".join(_mark(sources[number]) for number in numbers if number in sources), written)
            for written, numbers in citations.spans_of(marker)
        ]
        if not any(marks for marks, _ in spans):
            return marker[0]
        return "".join(marks or f"[{written}]" for marks, written in spans)

    return citations.MARKERS.sub(marked, text)


def _mark(source: Source) -> str:
    address = f' href="{escape(source.url)}"' if source.url else ""
    return f'<sup><a{address} title="{escape(source.title)}">{source.number}</a></sup>'


def _image(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    address, label = tokens[index].attrs["src"], tokens[index].content
    if origins.serves_image(env["image_origins"], address):
        return f'<img src="{escape(address)}" alt="{escape(label)}">'
    if not _LINKABLE.match(address):
        return escape(label)
    text = escape(label or address)
    return text if env.get("in_link") else f'<a href="{escape(address)}">{text}</a>'
