"""Turns untrusted Markdown into HTML that is safe to put in a page."""

from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

import nh3

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BLOCKS = {"p", "blockquote", "pre", "hr", "ul", "ol", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
_TABLES = {"table", "thead", "tbody", "tr", "th", "td"}
_INLINE = {"a", "br", "code", "em", "s", "strong"}

_CLEANER = nh3.Cleaner(
    tags=_BLOCKS | _TABLES | _INLINE,
    attributes={"a": {"href", "title"}, "ol": {"start"}, "code": {"class"}, "th": {"style"}, "td": {"style"}},
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def render_markdown(text: str) -> str:
    """Raw HTML stays text, links open in a new tab, and an image becomes a link to it."""
    return _CLEANER.clean(_parser().render(text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("gfm-like", {"html": False, "breaks": True})
    assert parser.linkify
    # Otherwise a file name such as "setup.py" would link to a stranger's domain.
    parser.linkify.set({"fuzzy_link": False})
    parser.add_render_rule("image", _image_as_link)
    return parser


def _image_as_link(_renderer: Any, tokens: Any, index: int, _options: Any, _env: Any) -> str:
    """Loading an image would send its address, which a model can fill with secrets, to any host."""
    image = tokens[index]
    address = image.attrs["src"]
    return f'<a href="{escape(address)}">{escape(image.content or address)}</a>'
