"""Works out which of a page's own style rules apply to each element. Linked style sheets are not fetched."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import cssselect
import tinycss2
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

Style = dict[str, str]

_PROPERTIES = re.compile(r"display|visibility|font-size|text-decoration(-line)?|vertical-align")
_NAME = re.compile(r"[.#][\w-]+")
# The state of a parent or a sibling, as in `.item.open p`.
_OPEN = re.compile(
    r"(?<=[\w-])(\.(is-)?(open|active|show|expanded)|:(hover|checked)|\[(open|aria-exp.*?)\])(?=[\s>+~])"
)
_SHEETS = "//style[not(@media = 'print' or ancestor::noscript)]/text()"


class Cascade:
    def __init__(self, page: Any) -> None:
        self._page = page
        self._named: dict[str, list[Any]] = defaultdict(list)
        for element in page.xpath("//*[@class or @id]"):
            for name in {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}:
                self._named[name].append(element)
        self._found: dict[str, list[Any]] = {}
        self._declared: dict[Any, list[tuple[tuple[int, ...], str, str]]] = defaultdict(list)
        self.shown_sometimes: set[Any] = set()
        """The elements that a rule shows at another width, or once a visitor unfolds them."""
        for sheet in page.xpath(_SHEETS):
            for selector, content, is_conditional in _rules(tinycss2.parse_stylesheet(str(sheet))):
                self._add(selector, content, is_conditional)
        for element in page.xpath("//*[@style]"):
            for is_important, name, value in _declarations(element.get("style")):
                self._declared[element].append(((is_important, 1), name, value))

    def style(self, element: Any) -> Style:
        declared = sorted(self._declared.get(element, ()), key=lambda one: one[0])
        return {name: value for _, name, value in declared}

    def _add(self, selector: str, content: list[Any], is_conditional: bool) -> None:
        declared = [one for one in _declarations(content) if _PROPERTIES.fullmatch(one[1])]
        if not declared:
            return
        matches = self._matches(selector)
        if any(
            name in ("display", "visibility") and value not in ("none", "hidden")
            for _, name, value in declared
        ):
            self.shown_sometimes.update(matches if is_conditional else ())
            if (folded := _OPEN.sub("", selector)) != selector:
                self.shown_sometimes.update(self._matches(folded))
            if (
                matches
                and (tabs := re.sub(r"(?<=[\w-])\.(is-)?(active|current|selected)$", "", selector))
                != selector
            ):
                self.shown_sometimes.update(self._matches(tabs))
        if matches and not is_conditional:
            weight = cssselect.parse(selector)[0].specificity()
            for element in matches:
                self._declared[element] += (
                    ((first, 0, *weight), name, value) for first, name, value in declared
                )

    def _matches(self, selector: str) -> list[Any]:
        # Most rules of a site's sheet are for other pages.
        if selector not in self._found and all(name in self._named for name in _NAME.findall(selector)):
            self._found[selector] = []
            with suppress(cssselect.SelectorError, etree.XPathError):
                self._found[selector] = self._search(selector)
        return self._found.get(selector, [])

    def _search(self, selector: str) -> list[Any]:
        if cssselect.parse(selector)[0].pseudo_element:
            return []
        # Starting from the elements that have the first name saves a walk of the whole page for each rule.
        first = re.match(rf"\w*({_NAME.pattern})", selector)
        axis, starts = ("self::", self._named[first[1]]) if first else ("descendant-or-self::", [self._page])
        find = etree.XPath(cssselect.HTMLTranslator().css_to_xpath(selector, axis))
        return list(dict.fromkeys(element for start in starts for element in find(start)))


def _rules(rules: list[Any], is_conditional: bool = False) -> Iterator[tuple[str, list[Any], bool]]:
    for rule in rules:
        if rule.type == "qualified-rule":
            for selector in re.split(r",(?![^(]*\))", tinycss2.serialize(rule.prelude)):
                yield selector.strip(), rule.content, is_conditional
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer", "container"):
            inner = tinycss2.parse_rule_list(rule.content or [])
            yield from _rules(inner, is_conditional or rule.lower_at_keyword != "layer")


def _declarations(content: str | list[Any]) -> Iterator[tuple[bool, str, str]]:
    for one in tinycss2.parse_blocks_contents(content):
        if one.type == "declaration":
            value = tinycss2.serialize(one.value).strip().lower()
            yield one.important, one.lower_name.removesuffix("-line"), value
