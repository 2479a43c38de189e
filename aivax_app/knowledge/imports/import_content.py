"""Turns the bytes of a file or a page into documents. It runs in a child process."""

import codecs
import hashlib
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from aivax_app.core.errors import InvalidInput
from aivax_app.media.documents.formats import parse
from aivax_app.media.documents.sections import MAX_BYTES, Reading, Section, over_limit

_SITEMAP = re.compile(rb"<(\w+:)?(urlset|sitemapindex)[\s>]")
_MAX_NAME = 240
_MAX_PART = 1_000_000


@dataclass
class Content:
    """Either documents, as the fields of `NewDocument`, or the addresses that a sitemap lists."""

    documents: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    listed: list[str] | None = None
    is_index: bool = False


def convert_file(content: bytes, name: str) -> Content:
    return _documents(parse(content, name), name, None)


def convert_page(content: bytes, url: str, content_type: str) -> Content:
    if content.startswith(b"\x1f\x8b"):
        content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise over_limit(MAX_BYTES // 1_000_000, "MB once unpacked")
    if _SITEMAP.search(content[:2048]):
        return _sitemap(content)
    parts = urlsplit(url)
    name = PurePosixPath(unquote(parts.path)).name or f"{parts.hostname}.html"
    return _documents(parse(content, name, content_type), url, url)


def _sitemap(content: bytes) -> Content:
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

    try:
        root = etree.fromstring(
            content.removeprefix(codecs.BOM_UTF8).lstrip(), etree.XMLParser(resolve_entities=False)
        )
    except etree.XMLSyntaxError as error:
        raise InvalidInput(f"The sitemap is not valid XML: {error.msg}.") from None
    listed = [address for entry in root.iterfind("{*}*/{*}loc") if (address := (entry.text or "").strip())]
    return Content(listed=listed, is_index=root.tag.endswith("sitemapindex"))


def _documents(reading: Reading, origin: str, url: str | None) -> Content:
    sections = reading.sections
    if sections[0].row:
        made = [_row(section, reading.title, origin, url) for section in sections]
    elif sections[0].page:
        made = [_page(section, reading.title, origin, url, len(sections) > 1) for section in sections]
    else:
        whole = "\n\n".join(
            f"## {one.heading}\n\n{one.text}" if one.heading else one.text for one in sections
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
    return Content(made, reading.problems)


def _row(section: Section, title: str, origin: str, url: str | None) -> dict[str, Any]:
    # Named by its question and not its number, so that a row added above it changes nothing.
    return {
        "name": f"{origin} › {section.heading or ' '.join(section.text[:80].split())}",
        "title": (section.heading or title)[:500],
        "url": section.link or url,
        "contents": f"{section.heading}\n\n{section.text}".strip(),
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
