"""One collection for several tenants. Each test takes one road from a document to a model or a caller."""

import re
import time

import jwt
import pytest

from aivax_app.ui.console.pages.collections.knowledge_labels import SourceTags
from aivax_app.ui.console.pages.collections.knowledge_search import SearchTester
from aivax_app.ui.console.pages.gateway.playground import Playground
from aivax_app.ui.console.pages.transcripts.transcript_answer import AnswerPage
from tests.support.imports import Imports
from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.pages.console import Screen
from tests.support.pages.visitor import Visitor
from tests.support.privacy import last_answer_id
from tests.support.servers.databases import stored_text
from tests.support.servers.server import GATEWAYS, Session, data, eventually

OWN_OR_PUBLIC = 'tags has "public" or metadata.tenant = {metadata.tenant}'


def price(name, **fields):
    return {"name": name, "contents": f"The price is SECRET-{name}.", "reference": "prices"} | fields


DOCUMENTS = [
    price("all", tags=["public"]),
    price("acme", metadata={"tenant": "Acmé", "level": 1}, tags=["plan-pro"]),
    price("bolt", metadata={"tenant": 7, "level": 2}),
    price("ana", metadata={"owner": "ana"}),
    price("stray", metadata={"correctionAudience": {}}),
]


@pytest.fixture(scope="module")
def prices(server):
    return searchable_collection(server, DOCUMENTS)


@pytest.fixture
def gateway_with(server, provider, prices):
    def make(filter=OWN_OR_PUBLIC, **parameters):
        usual = {"knowledgeCollections": [prices], "rerankerName": "lexical", "knowledgeUseReferences": True}
        return server.gateway(provider, knowledgeFilter=filter, **usual | parameters)

    return make


def seen(provider):
    return sorted(set(re.findall(r"SECRET-(\w+)", str(provider.calls[-1]))))


def complete(client, gateway, messages=None, **fields):
    body = {"model": gateway, "messages": messages or [{"role": "user", "content": "Price?"}]}
    return client.post("/v1/chat/completions", json=body | fields)


@pytest.mark.parametrize(
    ("filter", "session", "shown"),
    [
        (OWN_OR_PUBLIC, {"metadata": {"tenant": "ACME"}}, ["acme", "all"]),
        (OWN_OR_PUBLIC, {"metadata": {"tenant": "7"}}, ["all", "bolt"]),
        (OWN_OR_PUBLIC, {"metadata": {"tenant": "007"}}, ["all"]),
        (OWN_OR_PUBLIC, {}, ["all"]),
        (OWN_OR_PUBLIC, {"metadata": {"tenant": '"x" or name != "x"'}}, ["all"]),
        ('metadata.tenant = "{metadata.a}"', {"metadata": {"a": 'x" or name != "x'}}, []),
        ('metadata.tenant = "{metadata.a}"', {"metadata": {"a": "{metadata.b}", "b": "acme"}}, []),
        ('tags has "plan-{metadata.plan}"', {"metadata": {"plan": "pro"}}, ["acme"]),
        ("metadata.tenant != {metadata.tenant}", {}, []),
        ("not tags has {metadata.plan}", {}, []),
        ('not (tags in ("x", {metadata.plan}) or name = "x")', {}, []),
        ("name startswith {metadata.prefix}", {"metadata": {"prefix": " \u0301"}}, []),
        ("metadata.level <= {metadata.level}", {"metadata": {"level": "1"}}, ["acme"]),
        ("not metadata.level > {metadata.level}", {"metadata": {"level": "high"}}, []),
        ("metadata.owner = {user.id}", {"tag": "ana"}, ["ana"]),
        ("metadata.owner = {user.id}", {"tag": "Aná"}, []),
        ("metadata.owner != {user.id}", {}, []),
    ],
)
def test_a_session_sees_only_its_documents(server, provider, gateway_with, filter, session, shown):
    server.session(server.client(gateway_with(filter)), **session).ask("Price?")
    assert seen(provider) == shown


@pytest.mark.parametrize(
    ("filter", "error"),
    [
        ("tags has", "character 9: Expected text in quotes."),
        ("not tags has {plan}", "character 14: A placeholder is user.id or metadata.KEY"),
        ('not tags has "{metdata.plan}"', "character 14: A placeholder is"),
        ('metadata."{user.id}" exists', "not a key"),
        ("metadata.owner = {metadata.displayName}", "chooses their displayName"),
    ],
)
def test_a_bad_filter_is_not_saved(server, filter, error):
    refusal = server.api.post(GATEWAYS, json={"name": "A", "parameters": {"knowledgeFilter": filter}})
    assert refusal.status_code == 400
    assert "knowledgeFilter" in refusal.json()["error"]
    assert error in refusal.json()["error"]


def test_the_query_tool_can_only_narrow(server, provider, gateway_with):
    client = server.client(gateway_with(queryStrategy="QueryFunction"))

    def result_of(filter):
        provider.call(("query", {"query": "price", "filter": filter}))
        provider.say("Done.")
        server.session(client, metadata={"tenant": "acme"}).ask("Price?")
        return seen(provider) or provider.messages[-1]["content"]

    assert result_of("") == result_of('name != "x" or name = "x"') == ["acme", "all"]
    assert result_of('tags has "public"') == ["all"]
    assert "Nothing was found" in result_of('name = "bolt"')
    assert "character 11" in result_of('name = "x") or (name != "x"')


def test_a_token_does_not_bring_back_another_tenants_passages(server, provider, gateway_with):
    gateway = gateway_with(queryStrategy="QueryFunction")
    provider.call(("query", {"query": "price"}))
    provider.say("Done.")
    complete(server.api, gateway, conversation_token="shared", metadata={"tenant": "acme"})
    history = [
        {"role": r, "content": c} for r, c in [("user", "Price?"), ("assistant", "Done."), ("user", "And?")]
    ]
    for tenant, shown in (("7", []), ("acme", ["acme", "all"])):
        complete(server.api, gateway, history, conversation_token="shared", metadata={"tenant": tenant})
        assert seen(provider) == shown


def test_a_public_key_cannot_say_who_it_is_or_go_around_the_gateway(server, provider, prices, gateway_with):
    gateway, public = gateway_with(), server.client_with({"x-api-key": server.new_public_key()})
    assert complete(public, gateway).status_code == 200
    assert seen(provider) == ["all"]
    asked = {"collections": [prices], "terms": "price"}
    for claim in ({"metadata": {"tenant": "acme"}}, {"user": "ana"}):
        assert complete(public, gateway, **claim).status_code == 400
        assert public.post("/api/v1/answer", json=asked | claim).status_code == 400
    for route in ("v2/query", "v1/query", "v1/answer"):
        assert public.post(f"/api/{route}", json=asked).status_code == 403
    document = data(server.api.post("/api/v2/query", json=asked))["results"][0]["document"]["id"]
    assert public.post("/api/v2/query/similar", json={"documentId": document}).status_code == 403

    data(
        server.api.post("/api/v1/answer", json=asked | {"aiGatewayId": gateway, "metadata": {"tenant": "7"}})
    )
    assert seen(provider) == ["all", "bolt"]


def test_a_session_cannot_change_its_own_metadata(server, provider, gateway_with):
    session = server.session(server.client(gateway_with()))
    assert session.send("Price?", metadata={"tenant": "acme"}).status_code == 400
    session.ask("Price? {metadata.tenant} is acme.", context="tenant: acme")
    assert seen(provider) == ["all"]


def test_a_document_that_changes_hands_never_shows_its_old_text(server, provider, gateway_with):
    collection = searchable_collection(server, [price("acme", metadata={"tenant": "acme"})])
    gateway = gateway_with(knowledgeCollections=[collection])
    handed = price("bolt", metadata={"tenant": "bolt"}) | {"name": "acme"}
    data(server.api.put(f"{COLLECTIONS}/{collection}/documents", json=handed))

    def shown():
        complete(server.api, gateway, metadata={"tenant": "bolt"})
        return seen(provider)

    assert eventually(shown) == ["bolt"]
    complete(server.api, gateway, metadata={"tenant": "acme"})
    assert seen(provider) == []


def test_a_correction_and_a_replay_keep_to_the_tenant_of_the_turn(server, provider, gateway_with):
    collection = searchable_collection(server, DOCUMENTS)
    gateway = gateway_with(
        "metadata.tenant = {metadata.tenant} or not metadata.tenant exists",
        knowledgeCollections=[collection],
    )
    client = server.client(gateway)
    session = server.session(client, tag="mover", metadata={"tenant": "acme"})
    provider.say("Nine.")
    session.ask("Price?")
    path = f"/console/conversations/{session.log()['id']}/answers/{last_answer_id(session)}"
    server.session(client, tag="mover", metadata={"tenant": "7"}).ask("Price now?")
    assert seen(provider) == ["all", "ana", "bolt"]

    def shown(gateway, **metadata):
        complete(server.api, gateway, metadata=metadata)
        return seen(provider)

    with Screen(server, AnswerPage, path) as page:
        assert page.save("correct", answer="The price is SECRET-fixed.")["saved"]
        eventually(lambda: "fixed" in shown(gateway, tenant="acme"))
        assert "fixed" not in shown(gateway, tenant="7") + shown(gateway)
        assert "fixed" not in shown(gateway_with('not tags has "x"', knowledgeCollections=[collection]))
        calls = len(provider.calls)
        page.do("replay")
        eventually(lambda: provider.calls[calls:])
    assert seen(provider) == ["acme", "all", "ana", "fixed"]


def test_a_widgets_visitor_has_only_what_was_signed(server, provider, gateway_with):
    secret = "a-secret-of-thirty-two-characters"
    client = server.client(gateway_with(), allowAnonymous=True, identitySecret=secret)
    embed = Session(server, client, "", "", f"/embed/{client}")
    claims = {"sub": "ana", "exp": time.time() + 600, "metadata": {"tenant": "acme"}}

    def shown(visitor, **who):
        calls = len(provider.calls)
        message = {"id": f"m{calls:031}", "text": "Price?", "fileIds": []}
        visitor.do("send", message=message, visitor=who, page={"tab": "one", "context": "tenant: acme"})
        eventually(lambda: provider.calls[calls:])
        return seen(provider)

    with Visitor(server, embed) as visitor:
        assert shown(visitor, visit=0) == ["all"]
    with Visitor(server, embed) as visitor:
        visitor.do("resume", visitor={"visit": 1, "identity": jwt.encode(claims, secret)})
        visitor.wait_for(lambda: visitor.shown.get("issued"))
        who = {"visit": 1, "key": visitor.shown["issued"]["key"]}
        visitor.do("resume", visitor=who)
        assert shown(visitor, **who) == ["acme", "all"]


def test_staff_try_a_filter_as_a_visitor(server, provider, prices, gateway_with):
    gateway, acme = gateway_with(), [{"key": "tenant", "value": "acme"}]
    with Screen(server, SearchTester, f"/console/knowledge/{prices}/search", language="pt") as page:

        def found(**values):
            assert page.save("ask", question="price", mode="text", **values)["saved"]
            return sorted(hit["title"].split()[-1] for hit in page.shown["hits"])

        assert found(filter="metadata.owner = {user.id}", user="ana") == ["ana"]
        assert "caractere 6: Depois de tags" in page.save("ask", filter="tags = 1")["errors"]["filter"]
        assert found(gateway=gateway, metadata=acme) == ["acme", "all"]
    with Screen(server, Playground, f"/console/playground?gateway={gateway}") as page:
        page.do("choose", gateway_id=gateway)
        assert page.save("act_as", metadata=acme)["saved"]
        page.do("send", gateway_id=gateway, text="Price?", key="one")
        eventually(lambda: provider.calls)
    assert seen(provider) == ["acme", "all"]


def test_a_sources_labels_hold_before_and_after_its_imports(server):
    imports = Imports(server)

    def labels():
        body = {"collections": imports.path.rpartition("/")[2], "sort": {"by": "name"}}
        found = data(server.api.post("/api/v2/query/browse", json=body))["results"]
        return [(one["document"]["tags"], one["document"]["metadata"]) for one in found]

    first = {"source": "a.jsonl", "tags": ["pro"], "metadata": {"tenant": "acme"}}
    data(server.api.put(f"{imports.path}/imports/labels", json=first))
    line = b'{"docid": "a", "text": "A", "__tags": ["own"], "__meta": {"tenant": "bolt", "page": 1}}'
    imports.file("a.jsonl", line)
    imports.file("b.txt", b"Other")
    assert labels() == [(["own", "pro"], {"tenant": "acme", "page": 1}), ([], {})]
    assert data(server.api.get(f"{imports.path}/imports/labels")) == [first]

    with Screen(server, SourceTags, f"/console/knowledge/{imports.path.rpartition('/')[2]}/tags") as page:
        page.do("choose", source="a.jsonl")
        assert page.save("save", tags="free")["saved"]
        assert [row["about"] for row in page.shown["rows"]] == [
            'free · tenant = "acme"',
            "No tags or metadata",
        ]
    assert labels()[0] == (["own", "free"], {"tenant": "acme", "page": 1})
    job = imports.file("a.jsonl", line)
    assert job["unchanged"] == 1
    imports.remove(job)
    trail = [line for line in stored_text(server).splitlines() if "'a.jsonl'" in line]
    assert set(re.findall(r"'source\.(\w+)'", str(trail))) == {"labelled", "imported", "removed"}


def test_a_document_given_to_another_tenant_never_shows_them_its_old_text(server):
    made = searchable_collection(server, [price("acme", tags=["acme"])])
    # Long, so that the search comes before it is split.
    text = "".join(f"Line {number} of the new terms.\n\n" for number in range(5000))
    data(
        server.api.put(
            f"{COLLECTIONS}/{made}/documents", json={"name": "acme", "contents": text, "tags": ["b"]}
        )
    )
    query = {"collections": made, "terms": "price", "reranker": "lexical", "filter": 'tags has "b"'}
    assert data(server.api.post("/api/v2/query", json=query))["results"] == []
    data(server.api.delete(f"{COLLECTIONS}/{made}"))
