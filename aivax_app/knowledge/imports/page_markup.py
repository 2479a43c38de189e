"""What a page's HTML says apart from its text: where it leads, and where it really lives.

It runs in a child process.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from aivax_app.knowledge.imports import addresses

# A longer wait is a page that reloads or signs its reader out, not one that has moved.
_LONGEST_REFRESH_SECONDS = 15
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_LOADING = "loading|carregando|a carregar|cargando|chargement|caricamento|wird geladen|lädt|جارٍ? التحميل"
_WAIT = "please wait|just a moment|one moment|(por favor,? )?(aguarde|espere)"
_ENABLE = "enabl|disabl|requir|need|turn on|ativ|activ|habilit|necess|precis"
_PLACEHOLDER = re.compile(
    rf"(({_LOADING}|{_WAIT})(( \w+){{1,3}}(?=\.\.|…|,))?\W*)+"
    rf"|(?=.*javascript).*\b({_ENABLE}).*",
    re.I,
)
_LONGEST_SHELL = 300
_LONGEST_LABEL = 40


@dataclass
class Markup:
    links: list[str] = field(default_factory=list)
    """Only those on the page's own site."""
    canonical: str | None = None
    moved_to: str | None = None
    has_scripts: bool = False


def read(content: bytes, url: str, content_type: str) -> Markup:
    import lxml.html
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
    from w3lib.encoding import html_to_unicode

    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        page = lxml.html.document_fromstring(html_to_unicode(content_type, content)[1].encode(), parser)
    except etree.ParserError:
        return Markup()
    base = addresses.cleaned(page.xpath("string(//base/@href)"), url) or url
    followed = (one for one in page.xpath("//a[@href] | //area[@href]") if "nofollow" not in _relations(one))
    related = page.xpath("//link[@href]")
    targets = [one.get("href") for one in [*followed, *(one for one in related if "next" in _relations(one))]]
    links = (addresses.cleaned(one, base) for one in [*targets, *page.xpath("//frame/@src")])
    canonical = next((one.get("href") for one in related if "canonical" in _relations(one)), None)
    moved_to = _refresh_target(page, base)
    return Markup(
        list(dict.fromkeys(link for link in links if link and addresses.site(link) == addresses.site(url))),
        addresses.cleaned(canonical, base) if canonical else None,
        None if moved_to == url else moved_to,
        bool(page.xpath("//script")),
    )


def _relations(element: Any) -> list[str]:
    return element.get("rel", "").lower().split()


def _refresh_target(page: Any, base: str) -> str | None:
    # One inside <noscript> leads to a page that asks for JavaScript.
    for meta in page.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
        found = meta.get("http-equiv").lower() == "refresh" and _REFRESH.match(meta.get("content", ""))
        if found and int(found[1]) <= _LONGEST_REFRESH_SECONDS:
            return addresses.cleaned(found[2], base)
    return None


def is_placeholder(text: str) -> bool:
    """True for "Loading..." and the like, alone or beside a label such as the site's name."""
    if len(text) > _LONGEST_SHELL:
        return False
    lines = [words for line in text.splitlines() if (words := line.strip("#*_>- "))]
    others = [line for line in lines if not _PLACEHOLDER.fullmatch(line)]
    label = " ".join(others)
    return len(others) < len(lines) and len(label) <= _LONGEST_LABEL and not re.search(r"[.!?\d]", label)
