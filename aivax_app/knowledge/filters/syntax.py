"""Reads the text of a filter. An error names the character at which it was found, counting from 1."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, NoReturn

from aivax_app.knowledge.filters import conditions
from aivax_app.knowledge.filters.conditions import (
    DATES,
    NUMBER,
    ORDERINGS,
    PLACEHOLDER,
    TEXT_TESTS,
    Condition,
    Filter,
    Group,
    Relative,
    Template,
    Value,
)

MAX_LENGTH = 2048
MAX_CONDITIONS = 32
MAX_DEPTH = 8
MAX_LIST = 100
MAX_TEXT_LENGTH = 256
MAX_KEYS = 8
MIN_CONTAINED = 3

_TOKEN = re.compile(
    rf"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<now>(?i:now)\s*[-+]\s*\w*)
    |(?P<number>{NUMBER.pattern}(?![\w.]))
    |(?P<word>\w[\w-]*)
    |(?P<placeholder>\{{[^{{}}]*\}})
    |(?P<sign>[<>!=]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_KEY = re.compile(r"\w[\w-]*")
_RELATIVE = re.compile(r"now(?:([-+][0-9]{1,9})(mo|[mhdwy]))?")
_MOST_OF_UNIT = {"m": 525_600_000, "h": 8_760_000, "d": 365_000, "w": 52_000, "mo": 12_000, "y": 1000}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {'"': '"', "'": "'", "\\": "\\", "/": "/", "n": "\n", "r": "\r", "t": "\t"}
_CONSTANTS = {"true": True, "false": False, "null": None}
_MEANT_AS_PLACEHOLDER = re.compile(r"\{\s*(user|metadata)\b", re.IGNORECASE)

_ON_TEXT = ("=", "!=", *TEXT_TESTS, "in")
_OPERATORS = {
    **dict.fromkeys(("name", "content", "reference"), _ON_TEXT),
    "tags": ("has", "in"),
    **dict.fromkeys(DATES, ("=", "!=", *ORDERINGS)),
    "metadata": (*_ON_TEXT, *ORDERINGS, "has", "exists"),
}
_FIELDS = {name.lower(): name for name in _OPERATORS}


class InvalidFilter(ValueError):
    pass


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


def parse(text: str, *, placeholders: bool = False) -> Filter:
    """Without `placeholders`, braces inside quotes are plain text."""
    if len(text) > MAX_LENGTH:
        raise InvalidFilter(f"A filter can have at most {MAX_LENGTH:,} characters.")
    return _Parser(text, placeholders).whole()


def parsed_or_none(text: str) -> Filter | None:
    """For a box that takes either a filter or words to look for."""
    try:
        return parse(text)
    except InvalidFilter:
        return None


def _fail(at: int, cause: str) -> NoReturn:
    raise InvalidFilter(f"Invalid filter at character {at + 1}: {cause}")


class _Parser:
    def __init__(self, text: str, placeholders: bool) -> None:
        self._text = text
        self._takes_placeholders = placeholders
        self._conditions = 0
        self._next = self._token_from(0)

    def whole(self) -> Filter:
        filter = self._either(0)
        if self._next.kind != "end":
            _fail(self._next.at, 'Expected "and", "or" or the end.')
        return filter

    def _token_from(self, start: int) -> _Token:
        found = _TOKEN.search(self._text, start)
        if found is None:
            return _Token("end", "", len(self._text))
        if found[0] in ("'", '"'):
            _fail(found.start(), "This quote is never closed.")
        return _Token(found.lastgroup or "", found[0], found.start())

    def _take(self) -> _Token:
        token = self._next
        self._next = self._token_from(token.at + len(token.text))
        return token

    def _skips(self, text: str) -> bool:
        return self._next.text.lower() == text and bool(self._take())

    def _separated(self, separator: str, read: Callable[[], Filter]) -> Iterator[Filter]:
        yield read()
        while self._skips(separator):
            yield read()

    def _joined(self, word: Literal["and", "or"], read: Callable[[], Filter]) -> Filter:
        first, *others = self._separated(word, read)
        return Group(word, (first, *others)) if others else first

    def _either(self, depth: int) -> Filter:
        return self._joined("or", lambda: self._joined("and", lambda: self._single(depth)))

    def _single(self, depth: int) -> Filter:
        if depth == MAX_DEPTH and self._next.text.lower() in ("not", "("):
            _fail(self._next.at, f'Parentheses and "not" can nest at most {MAX_DEPTH} deep.')
        if self._skips("not"):
            return Group("not", (self._single(depth + 1),))
        if not self._skips("("):
            return self._condition()
        inner = self._either(depth + 1)
        self._close()
        return inner

    def _close(self) -> None:
        if not self._skips(")"):
            _fail(self._next.at, "Expected a closing parenthesis.")

    def _condition(self) -> Filter:
        self._conditions += 1
        if self._conditions > MAX_CONDITIONS:
            _fail(self._next.at, f"A filter can have at most {MAX_CONDITIONS} conditions.")
        field = self._field()
        path = self._path() if field == "metadata" else ()
        token = self._take()
        operator = token.text.lower()
        if operator not in _OPERATORS[field]:
            _fail(token.at, f"After {field}, expected one of: {' '.join(_OPERATORS[field])}")
        if operator == "exists":
            return Condition(field, path, operator, ())
        if operator == "in":
            return Condition(field, path, "has" if field == "tags" else "=", self._list(field))
        values = (self._value(field, operator),)
        if operator == "!=":
            return Group("not", (Condition(field, path, "=", values),))
        return Condition(field, path, operator, values)

    def _field(self) -> str:
        token = self._take()
        if field := _FIELDS.get(token.text.lower()):
            return field
        known = "name, content, reference, tags, createdAt, updatedAt, metadata.KEY"
        if token.kind == "word":
            _fail(token.at, f"There is no field {token.text[:50]}. Use one of: {known}")
        _fail(token.at, f"Expected a field: {known}")

    def _path(self) -> tuple[str, ...]:
        keys: list[str] = []
        while self._next.text == ".":
            at = self._next.at + 1
            # Read apart from other tokens, since a key may look like a number or like `now-1`.
            if plain := _KEY.match(self._text, at):
                key, self._next = plain[0], self._token_from(plain.end())
            elif self._take() and self._next.kind == "text":
                key = _unquoted(self._take())
            else:
                _fail(at, "Expected a key, as in metadata.plan.")
            keys.append(_short(key, at))
            if len(keys) > MAX_KEYS:
                _fail(at, f"A path can have at most {MAX_KEYS} keys.")
            if self._takes_placeholders and _MEANT_AS_PLACEHOLDER.search(key):
                _fail(at, "A placeholder can be a value, but not a key.")
        if not keys:
            _fail(self._next.at, "Expected a key, as in metadata.plan.")
        return tuple(keys)

    def _list(self, field: str) -> tuple[Value, ...]:
        if not self._skips("("):
            _fail(self._next.at, 'Expected a list, as in ("a", "b").')
        values = [self._value(field, "=")]
        while self._skips(","):
            if len(values) == MAX_LIST:
                _fail(self._next.at, f"A list can have at most {MAX_LIST} values.")
            values.append(self._value(field, "="))
        self._close()
        return tuple(values)

    def _value(self, field: str, operator: str) -> Value:
        token = self._take()
        text = _short(_unquoted(token), token.at) if token.kind == "text" else None
        if token.kind == "placeholder" or (text and self._takes_placeholders and _has_placeholder(text)):
            template = self._template(token, text)
            # `"{metadata.level}"` alone can only mean a number here.
            return template._replace(is_quoted=False) if operator in ORDERINGS else template
        if field in DATES:
            return _moment(token, text)
        number = conditions.as_number(token.text) if token.kind == "number" else None
        if operator in ORDERINGS:
            return number if number is not None else _fail(token.at, "Expected a number, with no quotes.")
        if text is not None:
            if operator == "contains" and len(text) < MIN_CONTAINED:
                _fail(token.at, f'"contains" needs at least {MIN_CONTAINED} characters.')
            return text
        if field != "metadata" or operator in TEXT_TESTS:
            _fail(token.at, "Expected text in quotes.")
        if token.text.lower() in _CONSTANTS:
            return _CONSTANTS[token.text.lower()]
        if number is None:
            _fail(token.at, "Expected text in quotes, a number, true, false or null.")
        return number

    def _template(self, token: _Token, quoted: str | None) -> Template:
        if not self._takes_placeholders:
            _fail(token.at, "Only a gateway's filter can hold a placeholder.")
        text = quoted or token.text
        # A misspelt placeholder must not pass for text: under `not`, it would match every document.
        if not PLACEHOLDER.search(text) or _has_placeholder(PLACEHOLDER.sub("", text)):
            _fail(token.at, "A placeholder is user.id or metadata.KEY, in braces.")
        return Template(text, is_quoted=quoted is not None)


def _has_placeholder(text: str) -> bool:
    return bool(_MEANT_AS_PLACEHOLDER.search(text) or re.search(r"\{[\w. ]+\}", text))


def _short(text: str, at: int) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        _fail(at, f"A value or key can have at most {MAX_TEXT_LENGTH} characters.")
    return text


def _unquoted(token: _Token) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        return _ESCAPED.get(escape[1]) or _fail(
            token.at + 1 + escape.start(), "Unknown escape. Write a backslash twice."
        )

    # By way of UTF-16, which joins the two escapes of a surrogate pair.
    text = _ESCAPE.sub(unescaped, token.text[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _moment(token: _Token, quoted: str | None) -> Value:
    if quoted and (date := conditions.as_date(quoted)):
        return date
    relative = _RELATIVE.fullmatch("".join(token.text.lower().split()))
    if relative is None:
        _fail(token.at, 'Expected a date, such as "2026-09-01", "2026-09-01T18:30Z" or now-3d.')
    amount, unit = int(relative[1] or 0), relative[2] or "d"
    if abs(amount) > _MOST_OF_UNIT[unit]:
        _fail(token.at, "A date can be at most 1,000 years from now.")
    return Relative(amount, unit)
