"""Turns untrusted Markdown into HTML that is safe to put in a page."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

import nh3

from aivax_app.messages import Source

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BLOCKS = {"p", "blockquote", "pre", "hr", "ul", "ol", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
_TABLES = {"table", "thead", "tbody", "tr", "th", "td"}
_INLINE = {"a", "br", "code", "em", "s", "strong", "sup"}
# As `gateway.citations` reads them: [1], [1][2], [1, 2] and [1-3], but not the index in grid[0][1].
_CITATIONS = re.compile(r"([A-Za-z0-9_]?)((?:\[\d{1,4}(?: ?[,;\u2013-] ?\d{1,4})*\])+)")
_SPANS = re.compile(r"(\d+)(?: ?[\u2013-] ?(\d+))?")

_CLEANER = nh3.Cleaner(
    tags=_BLOCKS | _TABLES | _INLINE,
    attributes={"a": {"href", "title"}, "ol": {"start"}, "code": {"class"}, "th": {"style"}, "td": {"style"}},
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def render_markdown(text: str, sources: Sequence[Source] = ()) -> str:
    """Raw HTML stays text, links open in a new tab, and an image becomes a link to it."""
    return _CLEANER.clean(
        _parser(cites=bool(sources)).render(text, {"sources": {one.number: one for one in sources}})
    )


@cache
def _parser(*, cites: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("gfm-like", {"html": False, "breaks": True})
    assert parser.linkify
    # Otherwise a file name such as "setup.py" would link to a stranger's domain.
    parser.linkify.set({"fuzzy_link": False})
    if cites:
        # Otherwise a closing line such as "[1]: Returns" would turn every [1] into a link to "Returns".
        parser.disable("reference")
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("text", _text_with_citations)
    parser.add_render_rule("link_open", _link_edge)
    parser.add_render_rule("link_close", _link_edge)
    return parser


def _link_edge(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    env["in_link"] = tokens[index].nesting > 0
    return renderer.renderToken(tokens, index, options, env)


def _text_with_citations(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    """Code is not a text token, so `items[1]` stays as it is, as does a number that names no source."""
    sources: dict[int, Source] = {} if env.get("in_link") else env["sources"]

    def marks_of(span: re.Match[str]) -> str:
        first, last = int(span[1]), int(span[2] or span[1])
        return "".join(_mark(sources[n]) for n in sources if first <= n <= last)

    def marked(citation: re.Match[str]) -> str:
        spans = [] if citation[1] else [(marks_of(span), span[0]) for span in _SPANS.finditer(citation[2])]
        if not any(marks for marks, _ in spans):
            return citation[0]
        return "".join(marks or f"[{written}]" for marks, written in spans)

    return _CITATIONS.sub(marked, escape(tokens[index].content))


def _mark(source: Source) -> str:
    address = f' href="{escape(source.url)}"' if source.url else ""
    return f'<sup><a{address} title="{escape(source.title)}">{source.number}</a></sup>'


def _image_as_link(_renderer: Any, tokens: Any, index: int, _options: Any, _env: Any) -> str:
    """Loading an image would send its address, which a model can fill with secrets, to any host."""
    image = tokens[index]
    address = image.attrs["src"]
    return f'<a href="{escape(address)}">{escape(image.content or address)}</a>'
