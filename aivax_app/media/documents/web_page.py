"""HTML: the page's own content, without its menus and footers."""

import lxml.html
import trafilatura
from w3lib.encoding import html_to_unicode

from aivax_app.media.documents import prose
from aivax_app.media.documents.reading import Reading, one_line

# Trafilatura drops buttons, which is where an FAQ that folds keeps its questions.
_FOLDED_QUESTIONS = (
    "//summary | //button[@aria-expanded or contains(@class, 'accordion') or contains(@class, 'faq')]"
    "[not(ancestor::nav or ancestor::header or ancestor::footer or @aria-haspopup)]"
)
_IN_HEADING = "ancestor::*[self::h1 or self::h2 or self::h3 or self::h4 or self::h5 or self::h6]"


def read(content: bytes, content_type: str) -> Reading:
    _, source = html_to_unicode(content_type, content)
    page = lxml.html.document_fromstring(source.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    title = one_line(page.findtext("head/title") or "")
    for question in page.xpath(_FOLDED_QUESTIONS):
        words = question.text_content()
        question.clear(keep_tail=True)
        question.tag, question.text = "span" if question.xpath(_IN_HEADING) else "h6", words
    text = trafilatura.extract(page, output_format="markdown", favor_recall=True, include_comments=False)
    reading = prose.read_markdown(text or "")
    reading.title = reading.title or title
    if not reading.sections:
        reading.problems.append("The page may need JavaScript to show its content.")
    return reading
