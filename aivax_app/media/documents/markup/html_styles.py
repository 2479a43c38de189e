"""Applies the styles that change what a page says: hidden, struck and raised text."""

import re
from collections import defaultdict
from typing import Any

import tinycss2

_HIDDEN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])font-size\s*:\s*0(px)?\s*(;|$)", re.I
)
_SHOWN = re.compile(r"display\s*:\s*(?!none)\w", re.I)
_STRUCK = re.compile(r"line-through", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.I)
# Linked style sheets are not fetched, so the classes of the usual frameworks and shops are known by name.
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden"}
_SHOWN_AT_SOME_WIDTH = re.compile(r"\b(sm|md|lg|xl)[:-](block|flex|inline|grid|table)")
_STRUCK_CLASS = re.compile(r"line-through|\bstrike(through)?\b|\b((old|was)[-_]price|price[-_]+(old|was))\b")
_PANEL = re.compile(r"faq|answer|resposta|accordion|collaps|panel|\btabs?\b|toggle|spoiler", re.I)
_CONTROLS = "//@aria-controls | //@data-target | //@data-bs-target | //a/@href[starts-with(., '#')]"


def apply(page: Any) -> None:
    """Removes hidden text, unless a visitor can unfold it, and wraps the rest in `del` or `sup`."""
    rules = _class_rules(page)
    opened = {name.lstrip("#") for names in page.xpath(_CONTROLS) for name in names.split()}
    for element in page.xpath("body//*[@style or @class or @hidden]"):
        classes = element.get("class", "")
        style = ";".join([*(rules.get(name, "") for name in classes.split()), element.get("style", "")])
        if _is_hidden(element, classes, style) and not _unfolds(element, opened):
            # An empty cell keeps the cells after it in their columns.
            if element.tag in ("td", "th"):
                element.text, element[:] = None, []
            else:
                element.drop_tree()
        elif _STRUCK.search(style) or _STRUCK_CLASS.search(classes):
            for part in element.xpath(".//td | .//th") or [element]:
                _wrap_content(part, "del")
        elif _RAISED.search(style) and element.tag != "sup":
            _wrap_content(element, "sup")


def _class_rules(page: Any) -> dict[str, str]:
    """The declarations of the page's own rules whose selector is one class."""
    rules: dict[str, str] = defaultdict(str)
    for sheet in page.xpath("//style[not(@media = 'print' or ancestor::noscript)]/text()"):
        for rule in tinycss2.parse_stylesheet(str(sheet), skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule":
                for selector in tinycss2.serialize(rule.prelude).split(","):
                    if named := re.fullmatch(r"\w*\.([\w-]+)", selector.strip()):
                        rules[named[1]] += f";{tinycss2.serialize(rule.content)}"
            elif rule.type == "at-rule" and _SHOWN.search(inner := tinycss2.serialize(rule.content or [])):
                # Hidden at one width, and shown at another.
                for name in re.findall(r"\.([\w-]+)", inner):
                    rules[name] = _HIDDEN.sub("", rules[name])
    return rules


def _is_hidden(element: Any, classes: str, style: str) -> bool:
    by_class = _HIDING_CLASSES.intersection(classes.split()) and not _SHOWN_AT_SOME_WIDTH.search(classes)
    hiding = _HIDDEN.search(style)
    # A parent's font size of zero only removes the gaps between its children.
    by_style = hiding and not (hiding[0].lower().startswith("font") and len(element))
    return bool("hidden" in element.attrib or by_class or by_style)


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
        or element.xpath("self::main | .//main | .//h1")
    )


def _wrap_content(element: Any, tag: str) -> None:
    wrapper = element.makeelement(tag)
    wrapper.text, element.text = element.text, None
    wrapper.extend(list(element))
    element.append(wrapper)
