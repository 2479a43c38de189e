"""HTML: the page's own content, without its menus and footers.

Article extractors are not used, since they guess: on a short help page they keep the menu and lose
the headings, and they drop the questions of an FAQ that folds.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from w3lib.encoding import html_to_unicode

from aivax_app.media.documents import prose
from aivax_app.media.documents.markup import html_markdown, html_styles
from aivax_app.media.documents.sections import Reading, one_line

_NOT_CONTENT = (
    "//script | //style | //noscript | //template | //svg/* | //iframe | //select | //textarea | //dialog"
    " | //nav | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='dialog']"
    " | (//header | //footer | //aside)[not(ancestor::main or ancestor::article or .//h1[not(.//a)])]"
    " | //a[normalize-space() = '¶' or normalize-space() = '#']"
)
# The ids and classes that mark the same parts on pages without those elements.
_FURNITURE = re.compile(
    r"((site|main|top)[-_])?(nav(bar|igation)?|footer|sidebar|breadcrumbs?|skip-link|cookie[-_]\w+)", re.I
)
_QUESTION_CLASS = re.compile(r"faq|question|pergunta|title|heading|header|toggle|accordion", re.I)
_QUESTION_LEVEL = 7
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def read(content: bytes, content_type: str, url: str = "") -> Reading:
    """`url` is the page's own address, which makes those of its links whole."""
    page = html_markdown.parsed(html_to_unicode(content_type, content)[1])
    title = one_line(page.findtext("head/title") or "")
    with suppress(ValueError):
        url = urljoin(url, page.xpath("string(//base/@href)"))
    html_styles.apply(page)
    for element in [*page.xpath(_NOT_CONTENT), *filter(_is_furniture, page.xpath("body//*[@class or @id]"))]:
        if element.getparent() is not None:
            element.drop_tree()
    roots = page.xpath("(//main | //*[@role='main'])[normalize-space()]") or page.xpath("body")
    for root in roots[:1]:
        _head_questions(root)
    reading = prose.outlined(html_markdown.blocks(roots[0], url) if roots else [])
    reading.title = reading.title or title
    if not reading.sections:
        reading.problems.append("The page may need JavaScript to show its content.")
    return reading


def _is_furniture(element: Any) -> bool:
    names = f"{element.get('id', '')} {element.get('class', '')}".split()
    return any(map(_FURNITURE.fullmatch, names)) and not element.xpath("self::main | .//main | .//h1")


def _head_questions(root: Any) -> None:
    """Makes each question that folds a heading, beside the question before it and not under it."""
    level = _QUESTION_LEVEL
    for element in list(root.iterdescendants()):
        if next(element.iterancestors(*_HEADINGS), None) is not None:
            continue
        if element.tag in _HEADINGS:
            folds = element.xpath(".//button | .//@aria-expanded | .//@data-toggle")
            level = int(element.tag[1]) if folds and element.tag != "h1" else _QUESTION_LEVEL
        elif _is_question(element):
            if element.tag == "summary":
                element.getparent().append(end := element.makeelement("p"))
                html_markdown.heading(end, level)
            html_markdown.heading(element, level)
        elif element.tag == "button" and not element.xpath("ancestor::a[@href]"):
            element.drop_tree()


def _is_question(element: Any) -> bool:
    if element.tag == "summary" or (element.tag == "button" and "aria-expanded" in element.attrib):
        return bool(element.text_content().strip())
    if element.tag not in ("button", "dt") and not _QUESTION_CLASS.search(element.get("class", "")):
        return False
    text = one_line(element.text_content())
    parts = element.xpath(".//*[self::p or self::div or self::summary or self::button][normalize-space()]")
    is_whole = all(one_line(part.text_content()) == text for part in parts)
    has_heading = next(element.iter(*_HEADINGS), None) is not None
    return text.endswith("?") and len(text) <= 200 and is_whole and not has_heading
