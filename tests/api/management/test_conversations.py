import base64
import csv
import io
import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.support.far_ends.loopback import Reply
from tests.support.servers.server import data

LOGS = "/api/v1/conversations"


@pytest.fixture
def site(server_on, each_database, provider):
    return Site(server_on(each_database), provider)


class Site:
    """One gateway, to which every listing is confined."""

    def __init__(self, server, provider):
        self.server, self.api, self.provider = server, server.api, provider
        self.gateway = server.gateway(provider)
        self.name = f"Tea shop {uuid4().hex}"
        self.client = server.client(self.gateway, name=self.name)

    def talk(self, *prompts, **fields):
        session = self.server.session(self.client, **fields)
        for prompt in prompts:
            self.provider.say("Noted.", reasoning="Pondering")
            session.ask(prompt)
        return session

    def get(self, path="", filter="", **query):
        return self.api.get(LOGS + path, params={"filter": f"{filter} --gateway {self.gateway}"} | query)

    def found(self, filter="", field="title", **query):
        return [row[field] for row in data(self.get(filter=filter, **query))]

    def path(self, session):
        return f"{LOGS}/{self.found(f'--chat-session {session.id}', 'id')[0]}"


def test_search_is_blind_to_case_and_accents_and_spans_messages(site):
    first = site.talk("Não recebi o reembolso", "Pedido SKU-4471", tag="ana@example.com")
    site.talk("我想退款", "Order 44712 was refunded")
    portuguese, chinese = "Não recebi o reembolso", "我想退款"

    for typed in ("NAO", "não 4471", "reemb", "sku4471", '"recebi o"', "ana@example.com", first.id):
        assert site.found(typed) == [portuguese], typed
    assert site.found("退款") == site.found("refund") == [chinese]
    assert site.found("noted") == [chinese, portuguese]
    assert site.found("4471", "snippet") == ["Pedido SKU-4471"]
    for typed in (
        "nao refund",
        '"',
        "*",
        "a AND (b OR",
        "terms:x NEAR/2 ^",
        "'; %_\\",
        "👍",
        "\x00",
        "x" * 3000,
    ):
        assert site.found(typed) == [], typed


def test_flags_narrow_the_list(site):
    tagged = site.talk("tagged", tag="Ana Lima")
    site.provider.then(Reply({"error": {"message": "No such model"}}, status=400))
    site.talk().send("failed")
    row = data(
        site.api.patch(site.path(tagged), json={"labels": [" Late  Parcel", "late parcel"], "reviewed": True})
    )
    assert (row["labels"], row["reviewedBy"]) == (["late parcel"], "tests")

    for flags in (
        '--user "Ana Lima"',
        "--user='Ana Lima'",
        f"--id {row['id']}",
        f"--token {row['conversationToken']}",
        '--label "Late Parcel"',
        "--status reviewed",
        "--errors false --model scripted",
    ):
        assert site.found(flags) == ["tagged"], flags
    assert (
        site.found("--errors true")
        == site.found("--status unreviewed")
        == site.found("such model")
        == ["failed"]
    )
    assert site.found(f'--chat-client "{site.name}" --channel web') == ["failed", "tagged"]
    assert site.found("--channel api") == site.found("--feedback any") == site.found("--api-key other") == []
    for flags, cause in [
        ("--rid 1", "--rid is not supported"),
        ("--user", "--user needs a value"),
        ("--user a --user b", "given twice"),
        ("--status done", "'reviewed'"),
    ]:
        refused = site.get(filter=flags)
        assert refused.status_code == 400
        assert cause in refused.json()["error"]

    tagged.ask("One more thing")
    assert site.found("--status reviewed") == []


def test_the_window_and_the_pages(site):
    for title in "abc":
        site.talk(title)
    moment = datetime.now(UTC)
    soon, earlier = (moment + timedelta(hours=3)).isoformat(), (moment - timedelta(hours=1)).isoformat()

    assert site.found(timeStart=earlier) == site.found(timeEnd=soon, offsetminutes=0) == ["c", "b", "a"]
    assert site.found(timeStart=soon) == site.found(timeEnd=earlier) == site.found(timeEnd=soon) == []
    first = site.get(limit=2).json()
    rest = site.get(limit=2, cursor=first["nextCursor"]).json()
    assert [row["title"] for row in first["data"] + rest["data"]] == ["c", "b", "a"]
    assert rest["nextCursor"] is None
    for bad in (
        {"cursor": "x"},
        {"timeEnd": "0001-01-01T00:00:00Z"},
        {"timeStart": soon, "timeEnd": earlier},
    ):
        assert site.get(**bad).status_code == 400, bad


def test_notes_are_searched_and_everything_goes_with_its_conversation(site):
    path = site.path(site.talk("Hello"))
    note = data(site.api.post(f"{path}/notes", json={"text": " Chase the courier "}))
    assert [(n["author"], n["text"]) for n in data(site.api.get(path))["notes"]] == [
        ("tests", "Chase the courier")
    ]
    assert site.found("courier hello") == ["Hello"]
    data(site.api.delete(f"{path}/notes/{note['id']}"))
    assert (site.found("courier"), site.found("hello")) == ([], ["Hello"])

    for text in (" ", "x" * 10_001):
        assert site.api.post(f"{path}/notes", json={"text": text}).status_code == 400
    assert site.api.patch(path, json={"labels": ["x" * 51], "reviewed": True}).status_code == 400
    assert data(site.api.get(path))["reviewedAt"] is None

    assert site.server.http.delete(path).status_code == 401
    data(site.api.delete(path))
    assert site.found("hello") == []
    assert {site.api.get(path + end).status_code for end in ("", "/export.json", "/export.csv")} == {404}


def test_json_exports(site):
    content = "data:text/plain;base64," + base64.b64encode(b"two teas").decode()
    session = site.talk("First\u2028line")
    attached = {"type": "file", "file": {"filename": "order.txt", "file_data": content}}
    session.ask([{"role": "user", "content": [attached]}])
    site.talk("Second")
    path = site.path(session)

    lines = site.get("/management/export.jsonl").content.splitlines()
    assert [json.loads(line)["title"] for line in lines] == ["First line", "Second"]
    assert site.get("/management/export.jsonl", "second").content.splitlines() == lines[1:]
    assert site.api.get(f"{path}/export.json").json() == json.loads(lines[0])

    def messages(**options):
        return site.api.get(f"{path}/export.json", params=options).json()["messages"]

    assert messages()[1]["reasoning"] == "Pondering"
    assert "reasoning" not in messages(thinking="none")[1]
    assert messages(truncate=1) == messages()[2:]
    assert "file_data" not in messages()[2]["content"][0]["file"]
    assert messages(media="include")[2]["content"][0]["file"]["file_data"].endswith(content.partition(",")[2])
    assert site.server.http.get(f"{LOGS}/management/export.jsonl").status_code == 401


def test_csv_keeps_text_as_text(site):
    risky = ["=1+1", "+55 11", "-2", "@SUM(A1)", "\uff1d1", "007"]
    plain, long = 'Olá, "chá";\nverde', "word " * 4000 + "end"
    site.talk(*risky, plain, long, tag="5511999990000")

    reply = site.get("/management/export.csv", tz="Asia/Tokyo", separator="semicolon")
    assert reply.content.startswith(b"\xef\xbb\xbf")
    assert reply.content.endswith(b"\r\n")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""), delimiter=";"))
    said = [row["text"] for row in rows if row["role"] == "user"]
    assert said == [*(f"'{text}" for text in risky), plain, long[:16_000], long[16_000:]]
    assert {row["tag"] for row in rows} == {"'5511999990000"}
    began = datetime.fromisoformat(rows[0]["time"] + "+09:00")
    assert abs(datetime.now(UTC) - began) < timedelta(hours=1)
    for zone in ("Mars/Base", "../etc", "America"):
        assert site.get("/management/export.csv", tz=zone).status_code == 400, zone
