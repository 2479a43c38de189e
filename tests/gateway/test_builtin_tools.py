import gzip
import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import sqlalchemy as sa

from aivax_app.core.errors import InvalidInput
from aivax_app.core.outbound import Fetched
from aivax_app.core.wire import MASK, parse
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.tools.builtin.open_url import MAX_CHARACTERS, readable
from aivax_app.gateway.tools.builtin_settings import BuiltinTools, with_request
from aivax_app.gateway.tools.tool import ToolFailed
from tests.support.documents import docx
from tests.support.far_ends.loopback import Reply
from tests.support.servers.databases import engine_of, set_time, stored_text
from tests.support.servers.server import GATEWAYS, data


def enabling(*flags, **options):
    return {"sentinelOptions": {"enabledFunctions": flags}, "builtinFunctionsOptions": options}


@pytest.fixture
def use(provider):
    """Has the model call a tool, and returns what it is told."""

    def call(session, name, **arguments):
        provider.call((name, arguments))
        provider.say("Done.")
        session.ask("Go on.")
        told = provider.messages[-1]["content"]
        return json.loads(told) if told[0] in "[{" else told

    return call


def site(server, gateway, namespace=None):
    return server.client(gateway, {"messagesPerHour": 1000}, userNamespace=namespace)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (enabling("Code"), "Code is not supported"),
        (enabling("Calender"), "'Calendar'"),
        (enabling(web_search_mode="summarized"), "web_search_mode is not supported"),
        (enabling("WebSearch"), "webSearchProvider"),
        (enabling("WebSearch", webSearchProvider="searxng"), "webSearchUrl"),
        (enabling("WebSearch", webSearchProvider="brave", webSearchApiKey=MASK), "webSearchApiKey"),
    ],
)
def test_settings_that_cannot_work_are_refused(server, parameters, cause):
    reply = server.api.post(GATEWAYS, json={"name": "Shop", "parameters": parameters})
    assert reply.status_code == 400
    assert cause in reply.text


def test_a_request_only_adds():
    own = parse(GatewayParameters, enabling("OpenUrl", allowSharedMemory=False))
    asked = {"tools": ["DateTime"], "options": {"allowSharedMemory": True, "web_search_max_results": 2}}
    new = own.model_copy(update=with_request(own, parse(BuiltinTools, asked)))
    assert new.sentinel_options.enabled_functions == ["OpenUrl", "DateTime"]
    assert new.builtin_functions_options.web_search_max_results == 2
    assert not new.builtin_functions_options.allow_shared_memory
    with pytest.raises(InvalidInput, match="needs a search provider"):
        with_request(own, BuiltinTools(tools=["WebSearch"]))
    with pytest.raises(InvalidInput, match="web_search_url"):
        parse(BuiltinTools, {"options": {"web_search_url": "http://127.0.0.1"}})


def test_the_clock_is_in_the_gateways_zone(server, provider, use):
    told = use(server.chat(provider, timeZone="Asia/Kolkata", **enabling("DateTime")), "get_date_time")
    assert (told["time_zone"], told["utc_offset"]) == ("Asia/Kolkata", "+05:30")
    assert told["date_time"] == f"{told['date']}T{told['time']}+05:30"
    assert abs(datetime.fromisoformat(told["date_time"]) - datetime.now(UTC)) < timedelta(minutes=5)


def test_open_url_refuses_what_is_not_public(server, provider, backend, use):
    session = server.chat(provider, **enabling("OpenUrl"))
    assert "must be public" in use(session, "open_url", url=backend.on("/page", "Private"))
    assert "http or https" in use(session, "open_url", url=f"ftp://127.0.0.1:{backend.port}/page")
    assert backend.requests == []


def page(body, kind="text/html", status=200):
    return Fetched(status, httpx.Headers({"content-type": kind}), body, "utf-8", "http://127.0.0.1/care")


def test_a_page_is_read_without_its_furniture():
    source = f"""<html><head><meta charset="windows-1252"><script>track()</script></head><body>
        <nav><a href="/">Basket</a></nav><article><h1>Fern care</h1>
        <p>{"Água once a week keeps the soil damp. " * 10}See <a href="/soil">our soil</a>.</p></article>"""
    text = readable(page(source.encode("cp1252")))
    assert all(wanted in text for wanted in ("Fern care", "Água once", "http://127.0.0.1/soil"))
    assert not any(unwanted in text for unwanted in ("track()", "Basket", "<p>"))
    assert readable(page(b"<html><body><p>Open 9 to 5.</p></body></html>")) == "Open 9 to 5."

    assert readable(page(b"<p>Now <s>9</s> $7<sup>50</sup>")) == "Now ~~9~~ $7^50"
    assert readable(page(b"Item;Price\nMug;7", "text/csv")) == "Mug\nItem: Mug\nPrice: 7"
    assert readable(page(docx("Open 9 to 5."), "application/octet-stream")) == "Open 9 to 5."

    long = page(b"a" * MAX_CHARACTERS + b"the rest", "text/plain")
    assert readable(long).endswith(f"use offset {MAX_CHARACTERS}.]")
    assert readable(long, MAX_CHARACTERS) == "the rest"
    for bad, cause in [
        (page(b"%PDF", "application/pdf"), "application/pdf"),
        (page(b"Gone", status=404), "404"),
        (page(b"<html><body><script>draw()</script></body></html>"), "no readable text"),
    ]:
        with pytest.raises(ToolFailed, match=cause):
            readable(bad)


def behind_the_limiter(answer):
    """SearXNG's checks of headers, from its searx/botdetection, and a proxy that compresses."""

    def serve(request):
        accepted = {name.strip() for name in request.headers.get("Accept-Encoding", "").split(",")}
        is_welcome = (
            accepted & {"gzip", "deflate"}
            and request.headers.get("Accept-Language", "").strip()
            and any(kind in request.headers.get("Accept", "") for kind in ("text/html", "*/*"))
            and not request.headers.get("User-Agent", "unknown").startswith(("unknown", "Python", "curl"))
        )
        packed = Reply(gzip.compress(json.dumps(answer).encode()), headers={"Content-Encoding": "gzip"})
        return packed if is_welcome else Reply("Too Many Requests", 429)

    return serve


def test_searxng(server, provider, backend, use):
    results = [{"url": f"{backend.url}/{n}", "title": "Ferns", "content": "Shade"} for n in range(9)]
    address = backend.on("/search", behind_the_limiter({"results": results}))
    options = {"webSearchProvider": "searxng", "webSearchUrl": f"{address}?q=x", "web_search_max_results": 2}
    session = server.chat(provider, **enabling("WebSearch", **options))
    told = use(session, "web_search", query="!!g ferns & moss")
    assert told == [{"title": "Ferns", "url": f"{backend.url}/{n}", "snippet": "Shade"} for n in range(2)]
    assert backend.requests[0].query == {"q": "g ferns & moss", "format": "json"}
    for answer in (Reply("", 403), Reply("", 429), "<html>"):
        backend.on("/search", answer)
        assert use(session, "web_search", query="ferns") == "Error: the search could not be run."
    assert "pass_ip in its limiter.toml" in stored_text(server)


def test_brave_gets_the_key_and_nobody_else_does(server, provider, backend, use):
    result = {"url": backend.url, "title": "Ferns &amp; moss", "description": "Shade"}
    backend.on("/res/v1/web/search", {"type": "search", "web": {"results": [result]}})
    options = {"webSearchProvider": "brave", "webSearchUrl": backend.url, "webSearchApiKey": "brave-secret"}
    gateway = server.gateway(provider, **enabling("WebSearch", **options))
    assert "brave-secret" not in server.api.get(f"{GATEWAYS}/{gateway}").text + stored_text(server)
    again = enabling("WebSearch", **options | {"webSearchApiKey": MASK})
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": again}))
    session = server.session(server.client(gateway))
    assert use(session, "web_search", query="ferns")[0]["title"] == "Ferns & moss"
    assert backend.requests[0].headers["x-subscription-token"] == "brave-secret"
    backend.on("/res/v1/web/search", {"type": "search"})
    assert use(session, "web_search", query="ferns") == "No results."


@pytest.fixture
def remembering(each_server, provider):
    """A gateway with the memory tools."""
    return each_server.gateway(provider, **enabling("Remember"))


def test_a_memory_is_saved_once_and_outlasts_its_session(each_server, remembering, use):
    server, client = each_server, site(each_server, remembering)
    first = server.session(client, tag="1")
    saved = use(first, "memory_save", content="Mora em São Paulo")
    assert use(first, "memory_save", content="Mora em São Paulo")["id"] == saved["id"]
    set_time(server, "chat_session", "expires_at", -1, id=first.id)
    later = server.session(client, tag="1")
    assert later.id != first.id
    assert [found["id"] for found in use(later, "memory_search", query="SAO")] == [saved["id"]]


def test_a_memory_belongs_to_one_person_on_one_site(each_server, remembering, use):
    server, client = each_server, site(each_server, remembering)
    saved = use(server.session(client, tag="1"), "memory_save", content="Mora em São Paulo")
    for other in (server.session(client, tag="2"), server.session(site(server, remembering), tag="1")):
        assert use(other, "memory_search") == "No memories."
        assert "Nothing matches" in use(other, "memory_search", query="paulo")
        assert "No memory has this id" in use(other, "memory_save", id=saved["id"])
        assert "No memory has this id" in use(other, "memory_save", id=saved["id"], content="Mine")


def test_a_malformed_or_oversized_memory_is_refused(each_server, remembering, use):
    session = each_server.session(site(each_server, remembering), tag="1")
    saved = use(session, "memory_save", content="Mora em São Paulo")
    assert use(session, "memory_save", id=saved["id"], text="Misspelt").startswith("Error")
    assert use(session, "memory_save").startswith("Error")
    assert "10,240 bytes" in use(session, "memory_save", content="é" * 5121)


def test_a_memory_is_edited_expires_and_is_deleted(each_server, remembering, use):
    session = each_server.session(site(each_server, remembering), tag="1")
    saved = use(session, "memory_save", content="Mora em São Paulo")
    use(session, "memory_save", id=saved["id"], content="Mora em Lisboa")
    assert "Nothing matches" in use(session, "memory_search", query="paulo")
    dated = use(session, "memory_save", id=saved["id"], expiresInDays=2)
    assert (dated["content"], bool(dated["expiresAt"])) == ("Mora em Lisboa", True)
    set_time(each_server, "memory", "expires_at", -1, id=saved["id"])
    assert use(session, "memory_save", id=use(session, "memory_save", content="Tea")["id"]) == "Deleted."
    assert use(session, "memory_search") == "No memories."


def test_memories_are_found_by_meaning(server, provider, use):
    session = server.session(site(server, server.gateway(provider, **enabling("Remember"))), tag="1")
    saved = use(session, "memory_save", content="Has a cat")
    use(session, "memory_save", content="Likes tea")
    assert [found["content"] for found in use(session, "memory_search", query="gato")] == ["Has a cat"]
    use(session, "memory_save", id=saved["id"], content="Has a dog")
    assert "Nothing matches" in use(session, "memory_search", query="gato")


def test_a_gateway_can_keep_to_its_own_memories(server, provider, use):
    gateways = [server.gateway(provider, **enabling("Remember", allowSharedMemory=s)) for s in (True, False)]
    sharing, apart = (server.session(site(server, gateway, "members"), tag="7") for gateway in gateways)
    shared = use(sharing, "memory_save", content="Tea")
    use(apart, "memory_save", content="Coffee")
    assert [found["content"] for found in use(apart, "memory_search")] == ["Coffee"]
    assert "No memory has this id" in use(apart, "memory_save", id=shared["id"])
    assert [found["content"] for found in use(sharing, "memory_search")] == ["Coffee", "Tea"]


def test_a_full_memory_says_so(server, provider, use):
    session = server.session(site(server, server.gateway(provider, **enabling("Remember"))), tag="1")
    saved = use(session, "memory_save", content="Tea")
    copy = "INSERT INTO memory (id, person_id, gateway_id, content, created_at, updated_at) SELECT :new, "
    copy += "person_id, gateway_id, content, created_at, updated_at FROM memory WHERE id = :id"
    with engine_of(server).begin() as connection:
        connection.execute(sa.text(copy), [{"id": saved["id"], "new": f"copy {n}"} for n in range(999)])
    assert "limit of 1,000 memories" in use(session, "memory_save", content="Coffee")
    assert use(session, "memory_save", id=saved["id"], content="Coffee")["content"] == "Coffee"


def test_an_anonymous_visitor_has_neither_memory_nor_calendar(server, provider, use):
    session = server.chat(provider, **enabling("Remember", "Calendar", "DateTime"))
    assert use(session, "memory_save", content="Tea").startswith("Error")
    assert [tool["function"]["name"] for tool in provider.calls[0]["tools"]] == ["get_date_time"]


class Calendar:
    """One person's calendar, in New York, with one appointment: `saved`. `other` is someone else."""

    def __init__(self, server, provider, use):
        client = site(server, server.gateway(provider, timeZone="America/New_York", **enabling("Calendar")))
        self.own, self.other = (server.session(client, tag=tag) for tag in "12")
        self._use = use
        self.saved = self.save(title="Médico", start="2099-07-01 23:00", end="2099-07-02T03:30Z")

    def save(self, **arguments):
        return self._use(self.own, "calendar_save", **arguments)

    def find(self, **arguments):
        return self._use(self.own, "calendar_search", **arguments)["appointments"]


@pytest.fixture
def calendar(each_server, provider, use):
    return Calendar(each_server, provider, use)


def test_an_appointment_is_kept_in_the_gateways_time_zone_and_keeps_its_length_when_moved(calendar):
    saved = calendar.saved
    assert (saved["start"], saved["end"]) == ("2099-07-01T23:00-04:00", "2099-07-01T23:30-04:00")
    moved = calendar.save(id=saved["id"], start="2099-12-01T09:00")
    assert (moved["title"], moved["end"]) == ("Médico", "2099-12-01T09:30-05:00")


def test_appointments_are_found_by_words_and_days(calendar):
    past = calendar.save(title="Barber", start="2001-01-01T09:00")
    assert calendar.find() == calendar.find(query="MEDICO", to="2099-07-01") == [calendar.saved]
    assert calendar.find(to="2099-06-30") == [past]
    assert calendar.find(**{"from": "2099-07-02"}) == []


def test_only_its_owner_sees_changes_or_deletes_an_appointment(calendar, use):
    other, saved = calendar.other, calendar.saved
    assert use(other, "calendar_search")["appointments"] == []
    assert "No appointment" in use(other, "calendar_delete", id=saved["id"])
    assert "No appointment" in use(other, "calendar_save", id=saved["id"], title="Mine")
    assert use(calendar.own, "calendar_delete", id=saved["id"]) == "Deleted."
    assert calendar.find() == []


def test_an_impossible_time_is_refused_with_its_cause(calendar):
    for change, cause in [
        ({"start": "tomorrow"}, "not a time"),
        ({"start": "2099-07-01"}, "time of day"),
        ({"start": "2030-03-10T02:30"}, "clocks change"),
        ({"end": "2099-07-01T08:00"}, "before the start"),
    ]:
        assert cause in calendar.save(id=calendar.saved["id"], **change)
