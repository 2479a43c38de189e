"""HTML: the page's own content, without its menus and footers.

Article extractors are not used, since they guess: on a short help page they keep the menu and lose
the headings, and they drop the questions of an FAQ that folds.
"""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
from w3lib.encoding import html_to_unicode

from aivax_app.media.documents import prose
from aivax_app.media.documents.sections import Reading, one_line

_NOT_CONTENT = (
    "//script | //style | //noscript | //template | //svg | //iframe | //select | //textarea | //dialog"
    " | //nav | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='dialog']"
    " | (//header | //footer | //aside)[not(ancestor::main or ancestor::article or .//h1[not(.//a)])]"
    " | //a[normalize-space() = '¶' or normalize-space() = '#']"
)
# The ids and classes that mark the same parts on pages without those elements.
_FURNITURE = re.compile(
    r"((site|main|top)[-_])?(nav(bar|igation)?|footer|sidebar|breadcrumbs?|skip-link|cookie[-_]\w+)", re.I
)
_BLOCKS = frozenset(
    "address article aside blockquote body center dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "form header hr li main ol p section table tbody td tfoot th thead tr ul caption".split()
)
_QUESTION_LEVEL = 7


def read(content: bytes, content_type: str) -> Reading:
    _, source = html_to_unicode(content_type, content)
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = lxml.html.document_fromstring(source.encode(), parser)
    title = one_line(page.findtext("head/title") or "")
    for element in [*page.xpath(_NOT_CONTENT), *filter(_is_furniture, page.xpath("body//*[@class or @id]"))]:
        if element.getparent() is not None:
            element.drop_tree()
    roots = page.xpath("(//main | //*[@role='main'])[normalize-space()]") or page.xpath("body")
    reading = prose.outlined(_blocks(roots[0]) if roots else [])
    reading.title = reading.title or title
    if not reading.sections:
        reading.problems.append("The page may need JavaScript to show its content.")
    return reading


def _is_furniture(element: Any) -> bool:
    names = f"{element.get('id', '')} {element.get('class', '')}".split()
    return any(map(_FURNITURE.fullmatch, names)) and not element.xpath("self::main | .//main | .//h1")


def _blocks(root: Any) -> Iterator[prose.Block]:
    words: list[str] = []
    for piece in [*_pieces(root), (None, "")]:
        if isinstance(piece, str):
            words.append(piece)
            continue
        text = re.sub(r" *\n *", "\n", re.sub(" +", " ", "".join(words))).strip()
        # A list item's dash is kept until the item's first text arrives.
        if text != "-":
            yield None, text
            words = []
        yield piece


def _pieces(element: Any) -> Iterator[str | prose.Block]:
    """Running text, and the blocks that interrupt it."""
    tag = element.tag
    if level := _heading_level(element):
        yield level, element.text_content()
    elif tag == "pre":
        yield None, element.text_content()
    elif tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):
        yield None, "\n".join(map(_row, element.iter("caption", "tr")))
    elif tag == "br":
        yield "\n"
    elif tag != "button":
        edge = [(None, "")] if tag in _BLOCKS else []
        yield from edge
        yield ("- " if tag == "li" and element.text_content().strip() else "") + _spaced(element.text)
        for child in element:
            yield from _pieces(child)
            yield _spaced(child.tail)
        yield from edge


def _heading_level(element: Any) -> int | None:
    if re.fullmatch("h[1-6]", element.tag):
        return int(element.tag[1])
    folds = element.tag == "button" and (
        "aria-expanded" in element.attrib or element.text_content().strip().endswith("?")
    )
    return _QUESTION_LEVEL if folds or element.tag == "summary" else None


def _row(row: Any) -> str:
    cells = row.xpath("td | th") or [row]
    return " | ".join(one_line(" ".join(text for _, text in _blocks(cell))) for cell in cells)


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
