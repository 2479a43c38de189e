"""Fills an action's address, headers and body. It sends nothing."""

import json
import re
from collections.abc import Callable, Mapping
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from aivax_app.gateway.actions import placeholders
from aivax_app.gateway.actions.settings import Action, query_pairs
from aivax_app.gateway.tools.exchange import Request
from aivax_app.gateway.tools.tool import ToolFailed

MAX_ADDRESS_LENGTH = 8000

_ABSENT: Any = object()
_SAFE_IN_HEADERS = punctuation.replace("%", "").replace(",", "").replace(";", "").replace('"', "")


def build(action: Action, arguments: Mapping[str, Any], session: Mapping[str, str]) -> Request:
    """`session` is from `placeholders.session_values`. Arguments that the action lacks are left out."""
    if missing := [name for name in action.session_names if name not in session]:
        raise ToolFailed("the user is not signed in.", f"The session has no {missing[0]}.")
    values = {name: arguments.get(name, _ABSENT) for name in action.arguments} | dict(session)
    others = {name: values[name] for name in action.other_arguments if values[name] is not _ABSENT}
    url = _address(action, values, others if action.others_go_to_query else {})
    if len(url) > MAX_ADDRESS_LENGTH:
        raise ToolFailed(f"the arguments make an address of more than {MAX_ADDRESS_LENGTH:,} characters.")
    content_type, body = _body(action, values, {} if action.others_go_to_query else others)
    headers = {"Accept": "application/json, */*;q=0.8"} | ({"Content-Type": content_type} if body else {})
    own = {name: _filled(text, session, _for_header) for name, text in action.headers.items()}
    return Request(action.method, url, with_headers(headers, own), body)


def with_headers(headers: Mapping[str, str], winning: Mapping[str, str]) -> dict[str, str]:
    taken = {name.lower() for name in winning}
    return {name: value for name, value in headers.items() if name.lower() not in taken} | dict(winning)


def as_text(value: Any) -> str:
    if value is _ABSENT or value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        # JSON Schema takes 7.0 for an integer, but /orders/7.0 is not found.
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def encoded(value: Any) -> str:
    return quote(as_text(value), safe="", errors="replace")


def _for_header(value: Any) -> str:
    return quote(as_text(value), safe=_SAFE_IN_HEADERS, errors="replace")


def _filled(text: str, values: Mapping[str, Any], encode: Callable[[Any], str]) -> str:
    """In one pass, so that a value which looks like a placeholder stays as it is."""
    return placeholders.PATTERN.sub(lambda at: encode(values[at[1]]) if at[1] in values else at[0], text)


def _address(action: Action, values: Mapping[str, Any], others: Mapping[str, Any]) -> str:
    parts = urlsplit(action.url)
    path = "/".join(_segment(segment, values) for segment in parts.path.split("/"))
    query: list[str] = []
    for key, value in query_pairs(action.url):
        if value is None:
            query.append(key)
        elif name := placeholders.whole(value):
            query += _pairs(key, values[name])
        elif all(values[name] not in (_ABSENT, None) for name in placeholders.names_in(value)):
            query.append(f"{key}={_filled(value, values, encoded)}")
    return parts._replace(path=path, query="&".join([*query, *_form(others)])).geturl()


def _segment(template: str, values: Mapping[str, Any]) -> str:
    segment = _filled(template, values, encoded)
    for name in placeholders.names_in(template):
        if not as_text(values[name]).strip() or _leaves_its_place(segment):
            if placeholders.is_session(name):
                raise ToolFailed("the action could not be run.", f"The session's {name} cannot go in a path.")
            raise ToolFailed(f'the argument {name} cannot be empty, or hold "." or ".." as a part of a path.')
    return segment


def _leaves_its_place(segment: str) -> bool:
    """Encoding is not enough: proxies decode %2F, some twice, and Java servers read `..;` as `..`."""
    for _ in range(3):
        segment = unquote(segment)
    pieces = [re.split(r"[;?#\x00]", piece)[0].strip() for piece in re.split(r"[/\\]", segment)]
    # An order's number may well start with #.
    is_blank = not re.split(r"[/\\;]", segment)[0].strip()
    return is_blank or "." in pieces or ".." in pieces


def _pairs(key: str, value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [f"{key}={encoded(item)}" for item in items if item is not _ABSENT and item is not None]


def _form(fields: Mapping[str, Any]) -> list[str]:
    return [pair for key, value in fields.items() for pair in _pairs(encoded(key), value)]


def _body(action: Action, values: Mapping[str, Any], others: Mapping[str, Any]) -> tuple[str, bytes | None]:
    if action.body is None and (action.others_go_to_query or not action.other_arguments):
        return "", None
    body = _filled_json({} if action.body is None else action.body, values)
    if isinstance(body, dict):
        body = {**others, **body}
        if action.body_format == "Form":
            return "application/x-www-form-urlencoded", "&".join(_form(body)).encode()
    return "application/json", as_text(body).encode(errors="replace")


def _filled_json(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is one placeholder takes its value's type, or is left out with it."""
    if isinstance(template, dict):
        pairs = ((key, _filled_json(value, values)) for key, value in template.items())
        return {key: value for key, value in pairs if value is not _ABSENT}
    if isinstance(template, list):
        return [value for item in template if (value := _filled_json(item, values)) is not _ABSENT]
    if isinstance(template, str):
        name = placeholders.whole(template)
        return values[name] if name else _filled(template, values, as_text)
    return template
