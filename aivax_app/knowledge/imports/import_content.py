"""Turns the bytes of a file or a page into documents. It runs in a child process."""

import codecs
import hashlib
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from aivax_app.core.errors import InvalidInput
from aivax_app.knowledge.imports import addresses, page_markup
from aivax_app.knowledge.imports.page_markup import Markup
from aivax_app.media.documents.formats import parse
from aivax_app.media.documents.sections import MAX_BYTES, Reading, Recognised, Section, Unreadable, over_limit

_SITEMAP = re.compile(rb"<(\w+:)?(urlset|sitemapindex)[\s>]")
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)", re.I | re.S)
_SHELL = "The page has no text to read. It may need JavaScript to show its content."
_MAX_NAME = 240
_MAX_PART = 1_000_000


class Refusal(NamedTuple):
    message: str
    code: str | None


@dataclass
class Content:
    """Either documents, as the fields of `NewDocument`, or the addresses that a sitemap lists."""

    documents: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    listed: list[str] | None = None
    is_index: bool = False
    markup: Markup | None = None
    """Only an HTML page has it."""
    refusal: Refusal | None = None
    """Why an HTML page gave no documents. It is not raised, because the page's links still count."""
    digest: str = ""
    """The same for two addresses with the same text."""
    scans: list[int] = field(default_factory=list)


def convert_file(content: bytes, name: str, recognised: Recognised | None = None) -> Content:
    return _documents(parse(content, name, recognised=recognised), name, None)


def convert_page(
    content: bytes, url: str, content_type: str, recognised: Recognised | None = None
) -> Content:
    if content.startswith(b"\x1f\x8b"):
        content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise over_limit(MAX_BYTES // 1_000_000, "MB once unpacked")
    if _SITEMAP.search(content[:2048]):
        return _sitemap(content, url)
    is_html = "html" in content_type.lower() or _HTML.match(content[:2048])
    if not is_html or content.startswith((b"%PDF", b"PK\x03\x04")):
        return _fetched_documents(content, url, content_type, recognised)
    markup = page_markup.read(content, url, content_type)
    if markup.moved_to:
        return Content(markup=markup)
    try:
        page = _fetched_documents(content, url, content_type)
    except Unreadable as error:
        is_shell = error.code == "empty" and markup.has_scripts
        return Content(markup=markup, refusal=Refusal(error.message, "shell" if is_shell else error.code))
    if markup.has_scripts and page_markup.is_placeholder(page.documents[0]["contents"]):
        return Content(markup=markup, refusal=Refusal(_SHELL, "shell"))
    page.markup = markup
    return page


def _fetched_documents(
    content: bytes, url: str, content_type: str, recognised: Recognised | None = None
) -> Content:
    parts = urlsplit(url)
    name = PurePosixPath(unquote(parts.path)).name or f"{parts.hostname}.html"
    made = _documents(parse(content, name, content_type, url, recognised), url, url)
    made.digest = hashlib.sha256("\0".join(one["contents"] for one in made.documents).encode()).hexdigest()
    return made


def _sitemap(content: bytes, url: str) -> Content:
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

    try:
        root = etree.fromstring(
            content.removeprefix(codecs.BOM_UTF8).lstrip(), etree.XMLParser(resolve_entities=False)
        )
    except etree.XMLSyntaxError as error:
        raise InvalidInput(f"The sitemap is not valid XML: {error.msg}.") from None
    listed = [address for entry in root.iterfind("{*}*/{*}loc") if (address := (entry.text or "").strip())]
    # An entry that is no web address stays as it is, to be named as a problem.
    listed = list(dict.fromkeys(addresses.cleaned(entry, url) or entry for entry in listed))
    return Content(listed=listed, is_index=root.tag.endswith("sitemapindex"))


def _documents(reading: Reading, origin: str, url: str | None) -> Content:
    sections = reading.sections
    if sections[0].row:
        made = [_row(section, reading.title, origin, url) for section in sections]
    elif sections[0].page:
        made = [_page(section, reading.title, origin, url, len(sections) > 1) for section in sections]
    else:
        # Text after a folded answer has no heading, and must not fall under that question.
        headings = (one.heading or (reading.title if at else "") for at, one in enumerate(sections))
        whole = "\n\n".join(
            f"## {heading}\n\n{one.text}" if heading else one.text
            for heading, one in zip(headings, sections, strict=True)
        )
        made = [
            {"name": origin, "title": reading.title, "url": url, "contents": whole[at : at + _MAX_PART]}
            for at in range(0, len(whole), _MAX_PART)
        ]
    seen: Counter[str] = Counter()
    for document in made:
        name = _shortened(document["name"])
        seen[name] += 1
        document["name"] = name if seen[name] == 1 else f"{name} [{seen[name]}]"
    return Content(made, reading.problems, scans=reading.scans)


def _row(section: Section, title: str, origin: str, url: str | None) -> dict[str, Any]:
    # Named by its question and not its number, so that a row added above it changes nothing.
    return {
        "name": f"{origin} › {section.heading or ' '.join(section.text[:80].split())}",
        "title": (section.heading or title)[:500],
        "url": section.link or url,
        "contents": f"{section.heading}\n\n{section.text}\n\n{section.context}".strip(),
    }


def _page(section: Section, title: str, origin: str, url: str | None, numbered: bool) -> dict[str, Any]:
    return {
        "name": f"{origin} › p. {section.page}",
        "title": f"{title}, p. {section.page}" if numbered else title,
        "url": url and f"{url}#page={section.page}",
        "contents": section.text,
        "metadata": {"page": section.page},
    }


def _shortened(name: str) -> str:
    if len(name) <= _MAX_NAME:
        return name
    return f"{name[: _MAX_NAME - 10]}… {hashlib.sha256(name.encode()).hexdigest()[:8]}"
