"""One collection for several tenants. Each test takes one road from a document to a model or a caller."""

import re

import pytest

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.server import GATEWAYS, data, eventually

OWN_OR_PUBLIC = 'tags has "public" or metadata.tenant = {metadata.tenant}'


def price(name, **fields):
    return {"name": name, "contents": f"The price is SECRET-{name}.", "reference": "prices"} | fields


DOCUMENTS = [
    price("all", tags=["public"]),
    price("acme", metadata={"tenant": "Acmé", "level": 1}, tags=["plan-pro"]),
    price("bolt", metadata={"tenant": 7, "level": 2}),
    price("ana", metadata={"owner": "ana"}),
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
