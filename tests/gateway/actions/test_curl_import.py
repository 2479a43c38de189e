"""Commands are only read: nothing here is run or sent."""

import json
import re
import shlex
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from aivax_app.core.errors import InvalidInput
from aivax_app.gateway.actions import command_words, curl_import

URL = "https://shop.example/v1/customers/42/orders/1001/cancel?notify=true"
COPIES = {
    "chrome": rf"""curl '{URL}' \
  -H 'accept: application/json, text/plain, */*' \
  -H 'authorization: Bearer s3cret' \
  -H 'content-type: application/json' \
  -b 'sid=mine' \
  -H 'sec-ch-ua: "Chromium";v="130"' \
  --data-raw $'{{"reason":"It\'s late\u0021","count":2}}'""",
    "chrome on windows": rf"""curl ^"{URL}^" ^
  -H ^"authorization: Bearer s3cret^" ^
  -H ^"sec-ch-ua: ^\^"Chromium^\^";v=^\^"130^\^"^" ^
  --data-raw ^"^{{^\^"reason^\^":^\^"It's 100^% late^\^",^\^"count^\^":2^}}^"
""".replace("\n", "\r\n"),
    "firefox": f"""curl '{URL}' --compressed -X POST -H 'User-Agent: Moz' -H 'Connection: keep-alive' """
    """-H 'Authorization: Bearer s3cret' --data-raw '{"reason":"late","count":2}'""",
    "postman": rf"""curl --location --request POST '{URL}' \
--header 'Authorization: Bearer s3cret' \
--data '{{
    "reason": "It'\''s late",
    "count": 2
}}'""",
    "postman for cmd": rf"""curl --location "{URL}" ^
--header "Authorization: Bearer s3cret" ^
--data "{{^
    \"reason\": \"It's late\",^
    \"count\": 2^
}}" """,
    "cmd": rf"""C:\Users\ana>curl.exe -XPOST "{URL}" -H "Authorization: Bearer s3cret" """
    r"""-d "{\"reason\":\"late\",\"count\":2}" """,
    "powershell": rf"""PS C:\> curl.exe "{URL}" `
  -H "Authorization: Bearer s3cret" `
  -d '{{\"reason\":\"It''s late\",\"count\":2}}'""",
    "a manual": f"""```sh
# Cancel an order
$ curl -sSL --oauth2-bearer s3cret -m 5 --json '{{"reason":"late","count":2}}' \\ --url {URL} | jq .
```""",
}


def read(command):
    found = curl_import.proposed(command)
    return json.loads(
        found.items[0].model_dump_json(context={"reveal": True}, exclude_defaults=True)
    ), found.notes


@pytest.mark.parametrize("source", COPIES)
def test_a_command_gives_the_same_action_wherever_it_was_copied(source):
    text, number = {"type": "string"}, {"type": "integer"}
    assert read(COPIES[source])[0] == {
        "name": "post_orders_cancel",
        "method": "POST",
        "url": "https://shop.example/v1/customers/{user.id}/orders/{order_id}/cancel?notify={notify}",
        "parameters": {
            "type": "object",
            "properties": {"order_id": text, "notify": text, "reason": text, "count": number},
            "required": ["order_id"],
        },
        "body": {"reason": "{reason}", "count": "{count}"},
        "auth": "Bearer",
        "authSecret": "s3cret",
        "requireApproval": True,
    }


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (
            "/refunds -u sk_1: -d charge=ch_1 -d 'meta[a]=b'",
            {"auth": "Basic", "authSecret": "sk_1", "bodyFormat": "Form"}
            | {"body": {"charge": "{charge}", "meta[a]": "{meta_a}"}},
        ),
        ("/ -H 'Authorization: Basic YTpi'", {"auth": "Basic", "authName": "a", "authSecret": "b"}),
        ("/ -H 'X-API-Key: {{key}}'", {"auth": "Header", "authName": "X-API-Key", "authSecret": None}),
        (
            "/ -H 'X-Customer-Id: 7' -H 'Version: 2'",
            {"headers": {"X-Customer-Id": "{user.id}", "Version": "2"}},
        ),
        ("/a?api_key=k -G --data-urlencode 'q=a b'", {"url": "/a?q={q}", "auth": "Query", "method": None}),
        ("/a/:sku/{{size}}/$COLOR/<id>/b/7.json", {"url": "/a/{sku}/{size}/{color}/{id}/b/{b_id}.json"}),
        ("/admin/api/2024-01/orders", {"url": "/admin/api/2024-01/orders"}),
        (
            """/ -d '{"query":"query($n:ID){order(n:$n){id}}","variables":{"n":{{n}},"user":{"id":1}}}'""",
            {
                "body": {
                    "query": "query($n:ID){ order(n:$n){ id}}",
                    "variables": {"n": "{n}", "user": {"id": "{user.id}"}},
                }
            },
        ),
    ],
)
def test_credentials_variables_and_bodies_are_recognised(rest, expected):
    action, _ = read(f"curl shop.example{rest}")
    action["url"] = action["url"].removeprefix("https://shop.example")
    assert {name: action.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("wget shop.example", "starts with curl"),
        ("Invoke-WebRequest -Uri shop.example", "Copy as cURL"),
        ("curl 'shop.example", "quote is not closed"),
        ("curl -s", "starts with curl|no address"),
        ("curl shop.example -H", "needs a value"),
        ("curl shop.example -d @order.json", "in a file"),
        ("curl shop.example -F a=@b", "multipart"),
        ("curl shop.example -d '<a/>'", "neither"),
        ("curl {{baseUrl}}/orders", "in place of {{baseUrl}}"),
        ("curl -I shop.example", "not a HEAD"),
    ],
)
def test_what_cannot_be_an_action_is_refused_with_its_cause(command, cause):
    with pytest.raises(InvalidInput, match=cause):
        curl_import.proposed(command)


WORD = st.text([*"ab \"'\\^`$%&|;<>(){}!é🌿\n"], max_size=8)


def as_chrome(word):
    escaped = word.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("!", "\\u0021")
    return f"$'{escaped}'"


def for_cmd(word):
    quoted = subprocess.list2cmdline([f" {word}"]).replace('" ', '"', 1)
    return re.sub(r"[^\w \n]", r"^\g<0>", quoted).replace("\n", "^\n\n")


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(
    st.lists(WORD, min_size=1, max_size=4), st.sampled_from([shlex.quote, as_chrome, for_cmd]), st.booleans()
)
def test_quoted_words_come_back_as_they_were(words, quote, breaks_lines):
    gap = (" ^\n  " if quote is for_cmd else " \\\n  ") if breaks_lines else " "
    assert command_words.split(gap.join(["curl", *map(quote, words)])) == ["curl", *words]


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(
    st.sampled_from(list(COPIES.values())),
    st.integers(0, 300),
    st.integers(0, 20),
    WORD | st.text(max_size=3),
)
def test_a_damaged_command_is_read_or_refused(command, at, cut, typed):
    with suppress(InvalidInput):
        [action] = curl_import.proposed(command[:at] + typed + command[at + cut :]).items
        assert action.url.startswith("http")
        assert "sid=mine" not in action.headers.values()
