"""Applies the styles that change what a page says: hidden, struck and raised text."""

import re
from itertools import pairwise
from typing import Any

from aivax_app.media.documents.markup.css_cascade import Cascade, Style

# Linked style sheets are not fetched, so the classes of the usual frameworks and shops are known by name.
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden"}
_SHOWN_AT_SOME_WIDTH = re.compile(r"\b(sm|md|lg|xl)[:-](block|flex|inline|grid|table)")
_STRUCK_CLASS = re.compile(
    r"line-through|(?<![a-z])(strike(through)?|(old|was|compare(-at)?)[-_]*price"
    r"|price[-_]*(old|was|compare)|preco[-_]*(antigo|anterior|riscado))(?![a-z])",
    re.I,
)
# Such as `has-old-price` around both prices, or `hover:line-through`.
_QUALIFIED_CLASS = re.compile(r"(?<![a-z])(has|with|without|no|not|show|hide)[-_]|:|table|wrap|container")
_CENTS_CLASS = re.compile(r"cents|centavos|decimal|fraction|\bsup(er(script)?)?\b|align-(top|super)", re.I)
_SPOKEN_CLASS = re.compile(r"sr-only|screen-reader|visually-?hidden|offscreen")
_PANEL = re.compile(r"faq|answer|resposta|accordion|collaps|panel|\btabs?\b|toggle|spoiler", re.I)
_MARKED = "ancestor-or-self::*[self::sup or self::sub or self::pre]"
_CONTROLS = "//@aria-controls | //@data-target | //@data-bs-target | //a/@href[starts-with(., '#')]"


def apply(page: Any) -> None:
    """Removes hidden text, unless a visitor can unfold it, and wraps the rest in `del` or `sup`."""
    cascade = Cascade(page)
    opened = {name.lstrip("#") for names in page.xpath(_CONTROLS) for name in names.split()}
    for element in page.xpath("body//*"):
        classes, style = element.get("class", ""), cascade.style(element)
        if not (classes or style or "hidden" in element.attrib or element.tag == "small"):
            continue
        if _is_hidden(element, classes, style, cascade) and not _unfolds(element, opened):
            # An empty cell keeps the cells after it in their columns.
            if element.tag in ("td", "th"):
                element.text, element[:] = None, []
                element.set("hidden", "")
            else:
                element.drop_tree()
        elif "line-through" in style.get("text-decoration", "") or _is_struck_by_name(classes):
            for part in element.xpath(".//td | .//th") or [element]:
                _wrap_content(part, "del")
        elif _is_raised(element, classes, style):
            _wrap_content(element, "sup")
        elif _SPOKEN_CLASS.search(classes):
            # Text for screen readers often repeats the price beside it.
            element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    _part_numbers(page)


def _is_struck_by_name(classes: str) -> bool:
    return any(_STRUCK_CLASS.search(name) and not _QUALIFIED_CLASS.search(name) for name in classes.split())


def _part_numbers(page: Any) -> None:
    """Digits that touch but differ in class are two numbers, which a linked style sheet sets apart."""
    for before, text in pairwise(page.xpath("body//text()")):
        if before[-1:].isdigit() and text[:1].isdigit():
            holders = [
                one.getparent().getparent() if one.is_tail else one.getparent() for one in (before, text)
            ]
            looks = {one.xpath("string(ancestor-or-self::*[@class][1]/@class)") for one in holders}
            if len(looks) > 1 and not any(one.xpath(_MARKED) for one in holders):
                setattr(text.getparent(), "tail" if text.is_tail else "text", f" {text}")


def _is_hidden(element: Any, classes: str, style: Style, cascade: Cascade) -> bool:
    is_off = style.get("display") == "none" or style.get("visibility") == "hidden"
    is_set_here = re.search(r"display\s*:\s*none|visibility\s*:\s*hidden", element.get("style", ""), re.I)
    is_shown_sometimes = element in cascade.shown_sometimes or _SHOWN_AT_SOME_WIDTH.search(classes)
    colour = style.get("color")
    # A child may set a size or a colour of its own.
    is_unseen = not len(element) and (
        re.fullmatch(r"0[a-z%]*", style.get("font-size", ""))
        or (
            colour != "inherit"
            and colour
            and colour == style.get("background-color", style.get("background"))
        )
    )
    return bool(
        "hidden" in element.attrib
        or (is_off and is_set_here)
        or ((is_off or _HIDING_CLASSES.intersection(classes.split())) and not is_shown_sometimes)
        or is_unseen
        or ("position" in style and any(re.match(r"-\d{4}", style.get(side, "")) for side in ("left", "top")))
    )


def _is_raised(element: Any, classes: str, style: Style) -> bool:
    alignment = style.get("vertical-align", "")
    if element.tag in ("sup", "td", "th") or element.find(".//sup") is not None:
        return False
    if alignment == "super":
        return True
    # These also lay out whole blocks, so they count only for the cents that follow a number.
    is_lifted = (
        alignment.endswith("top") or style.get("top", "").startswith("-") or _CENTS_CLASS.search(classes)
    )
    return bool(
        (is_lifted or element.tag == "small")
        and re.fullmatch(r"\d\d", element.text_content())
        and element.xpath("string(preceding::text()[1])")[-1:].isdigit()
    )


def _unfolds(element: Any, opened: set[str]) -> bool:
    """An FAQ's answer, a tab, or a whole page that waits for its script."""
    before = element.getprevious()
    is_asked = before is not None and (before.tag == "button" or before.text_content().strip().endswith("?"))
    return bool(
        is_asked
        or element.get("id") in opened
        or element.get("hidden") == "until-found"
        or element.get("role") in ("region", "tabpanel")
        or _PANEL.search(f"{element.get('class', '')} {element.get('id', '')}")
        or ("style" not in element.attrib and element.tag in ("p", "div", "dd") and _is_in_panel(element))
        or (element.tag == "div" and len(element) and element.xpath("parent::body") and _is_alone(element))
        or element.xpath("self::main | .//main | .//h1")
    )


def _is_alone(element: Any) -> bool:
    beside = "(preceding-sibling::* | following-sibling::*)[not(self::script or self::noscript)]"
    return not "".join(element.xpath(f"../text() | {beside}//text()")).strip()


def _is_in_panel(element: Any) -> bool:
    """An answer that a rule such as `.faq p` folds."""
    is_plain = not ({"class", "hidden"} & set(element.attrib))
    return is_plain and any(map(_PANEL.search, element.xpath("ancestor::*[position() <= 2]/@class")))


def _wrap_content(element: Any, tag: str) -> None:
    wrapper = element.makeelement(tag)
    wrapper.text, element.text = element.text, None
    wrapper.extend(list(element))
    element.append(wrapper)
