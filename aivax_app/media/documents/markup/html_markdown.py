"""Turns HTML into Markdown under headings, with markdownify."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin

import lxml.html
from markdownify import MarkdownConverter

from aivax_app.media.documents.markup import html_tables, marks
from aivax_app.media.documents.sections import Block, one_line

# Headings are marked with a character that is not for text, since a paragraph may also start with "#".
_MARK = "\ufdd0"
_HEADING = re.compile(rf"(?:^[ >]*(?:-|\d+\.) +)?{_MARK}(\d)([^{_MARK}]*){_MARK}", re.M)
_ROLES = {"table": "table", "row": "tr", "columnheader": "th", "rowheader": "th", "cell": "td"}
_TABLE_PARTS = "(. | thead | tbody | tfoot)/tr/* | (. | thead | tbody | tfoot)/tr | * | ."
_NOT_OF_THE_HEAD = "head/*[self::main or self::article or self::section or self::header or self::details]"
_PLAIN = ["b", "strong", "i", "em", "img", "video", "hr"]


def parsed(source: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = lxml.html.document_fromstring(source.replace(_MARK, "").encode(), parser)
    # With no `<body>` tag, libxml2 leaves elements such as `section` in the head.
    if strays := page.xpath(_NOT_OF_THE_HEAD):
        if page.find("body") is None:
            page.append(page.makeelement("body"))
        page.body[:0] = strays
    return page


def heading(element: Any, level: int) -> None:
    """Makes any element a heading. One with no text ends the section of that level."""
    element.tag = "h6"
    element.set("data-level", str(level))


def blocks(root: Any, url: str = "") -> Iterator[Block]:
    text, *rest = _HEADING.split(_converted(root, url))
    yield None, text
    for level, name, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield int(level), name
        yield None, text


def markdown(root: Any, url: str = "") -> str:
    parts = (text if level is None else text and f"## {text}" for level, text in blocks(root, url))
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _converted(root: Any, url: str) -> str:
    # Tags that are never closed nest deeply, and markdownify recurses.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))
    converter = _Converter(url)
    _number_steps(root)
    for element in root.xpath(".//*[@role='table']/descendant-or-self::*[@role]"):
        element.tag = {**_ROLES, "rowgroup": "tbody"}.get(element.get("role"), element.tag)
    for table in list(root.iter("table")):
        if not table.xpath("ancestor::table") and html_tables.is_layout(table):
            for part in table.xpath(_TABLE_PARTS):
                part.tag = (
                    "div" if part.tag in ("table", "thead", "tbody", "tfoot", "tr", "td", "th") else part.tag
                )
    for table in root.xpath(".//table[not(ancestor::table)]"):
        written = html_tables.markdown(table, converter.cell)
        table.clear(keep_tail=True)
        table.tag = "div"
        table.set("data-markdown", written)
    return converter.element(root)


class _Converter(MarkdownConverter):
    def __init__(self, url: str) -> None:
        options: dict[str, Any] = {
            "escape_asterisks": False,
            "escape_underscores": False,
            "table_infer_header": True,
        }
        super().__init__(strip=_PLAIN, bullets="-", bs4_options="lxml", wrap=True, wrap_width=None, **options)
        self._url = url

    def element(self, element: Any) -> str:
        return self.convert(str(lxml.html.tostring(element, encoding=str, with_tail=False)))

    def cell(self, cell: Any) -> str:
        if not len(cell):
            return one_line(cell.text or "")
        # A tick or a cross is often a picture.
        labels = cell.xpath(".//img/@alt | .//@aria-label | .//@title")
        for line in cell.xpath(".//tr[following-sibling::tr]/*[last()]"):
            line.tail = ";"
        for part in cell.iterdescendants("td", "th"):
            part.tag, part.text = "span", f" {part.text or ''}"
        tag = cell.tag
        for part in cell.iter("td", "th", "tr", "table", "caption", "thead", "tbody"):
            part.tag = "div"
        # Numbers on two lines would read as one, such as "1 200".
        text = re.sub(r"(?<=\d) *\n\s*(?=\d)", "; ", _HEADING.sub(r" \2 ", self.element(cell)))
        cell.tag = tag
        return one_line(text) or one_line("".join(labels[:1]))

    def convert_hN(self, n: int, el: Any, text: str, parent_tags: set[str]) -> str:  # noqa: N802
        words, level = one_line(_HEADING.sub(r"\2", text)), el.get("data-level")
        # A heading becomes a title and part of other headings, so its links go under it.
        links = " ".join(
            marks.linked(one_line(link.get_text()), address)
            for link in el.find_all("a")
            if (address := self._address(link))
            and urldefrag(address).url not in (self._url, urljoin(self._url, "/"))
        )
        return f"\n\n{_MARK}{level or min(n, 6)}{words}{_MARK}\n\n{links}\n\n" if words or level else ""

    def convert_div(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{words}\n\n" if (words := el.get("data-markdown") or text.strip()) else ""

    convert_address = convert_aside = convert_center = convert_details = convert_fieldset = convert_div
    convert_figure = convert_footer = convert_form = convert_header = convert_legend = convert_div
    convert_dd = convert_dt = convert_summary = convert_div

    def _address(self, link: Any) -> str:
        """Empty if the link does not lead away from the page."""
        address = link.get("href", "").strip()
        with suppress(ValueError):
            whole = urljoin(self._url, address)
            if address[:1] not in ("", "#") and re.match(r"(https?|mailto|tel):|[^:]*$", whole, re.I):
                return whole
        return ""

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if not (whole := self._address(el)) or parent_tags & {"_inline", "pre"}:
            return text
        if not text.strip() and (picture := el.find("img", alt=True)):
            text = picture["alt"]
        # A card is a link around a heading and its text.
        return f"{text}\n\n{whole}\n\n" if _MARK in text or "\n|" in text else marks.linked(text, whole)

    def convert_del(self, el: Any, text: str, parent_tags: set[str]) -> str:
        parts = re.split(f"({_MARK}\\d?)", text)
        return "".join(part if part.startswith(_MARK) else marks.struck(part) for part in parts)

    convert_s = convert_strike = convert_del

    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        after = el.next_sibling
        is_before_digit = after is not None and after.get_text()[:1].isdigit()
        # A raised currency sign belongs to the number after it.
        if re.fullmatch(r"\s*[A-Z]{0,2}[$€£¥]\s*", text):
            return text
        return marks.raised(text) + " " * is_before_digit

    def convert_sub(self, el: Any, text: str, parent_tags: set[str]) -> str:
        before = el.previous_sibling
        return marks.lowered(text) if before is not None and before.get_text()[-1:].isdigit() else text

    def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if not (text := text.strip()):
            return ""
        if _MARK in text:
            label = f"{el['data-label']} " if el.get("data-label") else ""
            return "\n\n" + re.sub(f"{_MARK}\\d", lambda mark: mark[0] + label, text, count=1) + "\n\n"
        label = f"{el.get('data-label', '-')} "
        return label + re.sub(r"\n(?=.)", "\n" + " " * len(label), text) + "\n"


def _label(number: int, kind: str) -> str:
    """A step's label, where `kind` is the `type` of an `ol`."""
    text = str(number)
    if kind in ("a", "A") and number > 0:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind in ("i", "I") and 0 < number < 40:
        text = (
            "x" * (number // 10) + ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][number % 10]
        )
    return f"{text.upper() if kind.isupper() else text}."


def _number_steps(root: Any) -> None:
    for steps in root.iter("ol"):
        items, step = steps.xpath("li"), -1 if "reversed" in steps.attrib else 1
        number = _integer(steps.get("start"), len(items) if step < 0 else 1)
        for item in items:
            number = _integer(item.get("value"), number)
            item.set("data-label", item.get("data-label") or _label(number, steps.get("type", "1")))
            number += step


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,4}", text) else default
