"""A fetched page or document as one text, for a model that browses. It runs in a child process."""

from aivax_app.media.documents.formats import SUFFIXES, parse
from aivax_app.media.documents.sections import Unreadable


def main_text(body: bytes, content_type: str | None, url: str, is_html: bool) -> str:
    """Raises `Unreadable`, but a page with no text gives an empty one."""
    kind = (content_type or "").partition(";")[0].strip().lower()
    if kind not in SUFFIXES and (kind.startswith("text/") or kind.endswith(("json", "/xml", "+xml"))):
        from w3lib.encoding import html_to_unicode

        return html_to_unicode(content_type, body)[1].strip()
    try:
        reading = parse(body, "", content_type or ("text/html" if is_html else ""), url)
    except Unreadable as refusal:
        if is_html and refusal.code == "empty":
            return ""
        raise
    reading.preamble = reading.preamble or reading.title
    return reading.text_with_problems
