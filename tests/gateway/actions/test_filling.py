"""Whatever the arguments are, a request keeps the shape that its action gives it. Nothing is sent."""

import json
import posixpath
from urllib.parse import parse_qsl, unquote

import httpx2
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from aivax_app.core.wire import parse
from aivax_app.gateway.actions import request
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.tools.tool import ToolFailed

PIECES = [*"./\\?#&=%;@:{} \r\n\t\"'é+", "..", "%2e", "%2F", "%25", "{user.id}", "{text}", "bob", "who"]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=6).map("".join)
VALUE = st.recursive(
    TEXT | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
NAMES = ("order", "text", "other")
ARGUMENTS = st.dictionaries(st.sampled_from([*NAMES, "who", "user.id", "X-Who"]), VALUE)
ACTION = {
    "name": "act",
    "url": "https://shop.example/customers/{user.id}/orders/{order}/notes?who={user.id}&q=a+{text}",
    "parameters": {"properties": {name: {} for name in NAMES}},
    "headers": {"X-Who": "{user.id}"},
}
READ = parse(Action, ACTION)
WRITE = parse(Action, ACTION | {"method": "POST", "body": {"who": "{user.id}", "note": ["{text}"]}})


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from([READ, WRITE]), TEXT, ARGUMENTS, TEXT)
def test_no_argument_changes_the_host_the_path_a_key_or_the_customer(action, order, more, suffix):
    user, arguments = f"ana{suffix}", {"order": order} | more
    try:
        built = request.build(action, arguments, {"user.id": user})
    except ToolFailed:
        return
    url = httpx2.URL(built.url)
    path, _, query = url.raw_path.decode().partition("?")
    assert (url.scheme, url.netloc, url.fragment) == ("https", b"shop.example", "")
    segments = ["", "customers", user, "orders", request.as_text(arguments["order"]), "notes"]
    assert [unquote(one) for one in path.split("/")] == segments
    # As a proxy that decodes before it routes would read it.
    decoded = unquote(unquote(path)).replace("\\", "/")
    assert posixpath.normpath(decoded).split("/")[1:] == [one for one in decoded.split("/") if one]
    pairs = parse_qsl(query, keep_blank_values=True)
    assert [value for key, value in pairs if key == "who"] == [user]
    assert {key for key, _ in pairs} <= {"who", "q", "other"}
    assert set(built.headers) <= {"Accept", "Content-Type", "X-Who"}
    assert built.headers["X-Who"].isprintable()
    assert unquote(built.headers["X-Who"]) == user
    if action is WRITE:
        others = {"other": arguments["other"]} if "other" in arguments else {}
        note = [arguments["text"]] if "text" in arguments else []
        assert json.loads(built.body) == {"who": user, "note": note} | others


def test_values_keep_their_types_and_absent_ones_are_left_out():
    schema = {"properties": {name: {} for name in ("id", "tags", "page", "gift", "why")}}
    url = "https://shop.example/orders/{id}.json?tag={tags}&page={page}&all"
    action = {"name": "act", "method": "PUT", "url": url, "parameters": schema, "body": {"a b": "Why: {why}"}}
    arguments = {"id": 7.0, "tags": ["a", "b c"], "gift": True, "why": "é&"}
    built = request.build(parse(Action, action), arguments, {})
    assert built.url == "https://shop.example/orders/7.json?tag=a&tag=b%20c&all"
    assert json.loads(built.body) == {"gift": True, "a b": "Why: é&"}
    form = request.build(parse(Action, action | {"bodyFormat": "Form"}), arguments, {})
    assert form.body == b"gift=true&a%20b=Why%3A%20%C3%A9%26"
    assert form.headers["Content-Type"] == "application/x-www-form-urlencoded"
