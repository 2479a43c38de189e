"""Filtered queries, browsing, similar documents and answers."""

from uuid import uuid4

import pytest

from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.servers.server import data, eventually

DOCUMENTS = [
    {"name": "b", "contents": "Ferns like mist and shade.", "tags": ["plants"], "reference": "green"},
    {"name": "a", "contents": "Mosses like mist and shade.", "tags": ["plants"], "reference": "green"},
    {"name": "Z", "contents": "Frogs like mist.", "tags": ["animals"], "reference": "green"},
    {"name": "c", "contents": "Parcels travel overnight."},
]
PLANTS = 'tags has "plants"'


@pytest.fixture
def garden(each_server):
    made = searchable_collection(each_server, DOCUMENTS)
    eventually(lambda: data(each_server.api.get(f"{COLLECTIONS}/{made}"))["state"]["indexedDocuments"] == 4)
    return made


def found(client, route, **body):
    return data(client.post(f"/api/v2/query{route}", json=body))


def names(results):
    return [result["document"]["name"] for result in results["results"]]


def public_client(server):
    return server.client_with({"x-api-key": server.new_public_key()})


def test_a_filter_holds_for_results_and_their_references(each_server, garden):
    api = each_server.api
    for reranker in ("rrf", "lexical", "none"):
        asked = {"collections": garden, "terms": "frogs like mist", "reranker": reranker, "minScore": 0.01}
        results = found(api, "", **asked, filter=PLANTS, include="references")
        assert sorted(names(results)) == ["a", "b"]
        assert sorted(one["name"] for each in results["results"] for one in each["references"]) == ["a", "b"]
    other = searchable_collection(each_server, [{"name": "fog", "contents": "Mist is fog."}])
    both = [other, {"id": garden, "filter": "name = 'z'"}]
    assert sorted(names(found(api, "", collections=both, terms="mist", minScore=0.01))) == ["Z", "fog"]

    older = {"collections": garden, "filter": PLANTS, "includeReferences": True}
    newest, _ = data(api.post("/api/v1/query", json=older))
    assert (newest["documentName"], newest["score"], len(newest["referencedDocuments"])) == ("a", 1, 1)
    assert public_client(each_server).post("/api/v1/query", json=older).status_code == 403
    assert "terms" in api.post("/api/v1/query", json={"collections": garden}).json()["error"]


def test_browsing_pages_through_documents_in_order(each_server, garden):
    api = each_server.api
    assert (
        public_client(each_server).post("/api/v2/query/browse", json={"collections": garden}).status_code
        == 403
    )
    first = found(api, "/browse", collections=garden, limit=3)
    rest = found(api, "/browse", collections=garden, limit=3, cursor=first["page"]["cursor"])
    assert (names(first), names(rest), rest["page"]["hasMore"]) == (["b", "a", "Z"], ["c"], False)
    assert first["results"][0]["document"]["content"] == "Ferns like mist and shade."
    assert names(found(api, "/browse", collections=garden, sort={"by": "name"})) == ["Z", "a", "b", "c"]
    assert names(found(api, "/browse", collections=garden, filter=PLANTS, sort={"dir": "desc"})) == ["a", "b"]
    assert (
        api.post("/api/v2/query/browse", json={"collections": garden, "sort": {"by": "score"}}).status_code
        == 400
    )


def test_similar_documents_come_nearest_first_without_the_source(each_server, garden):
    ferns = found(each_server.api, "/browse", collections=garden)["results"][0]["document"]["id"]
    public = public_client(each_server)
    results = found(public, "/similar", documentId=ferns)
    assert names(results) == ["a", "Z"]
    assert results["results"][0]["scores"]["similarity"] == pytest.approx(0.8)
    assert names(found(public, "/similar", documentId=ferns, filter=f"not {PLANTS}")) == ["Z"]
    assert public.post("/api/v2/query/similar", json={"documentId": str(uuid4())}).status_code == 404


def test_an_answer_comes_with_its_passages_and_runs_no_tool(each_server, provider, garden):
    server = each_server
    server.gateway(
        provider, knowledgeCollections=[garden], sentinelOptions={"enabledFunctions": ["DateTime"]}
    )
    provider.say("Mist [1].")
    body = {"collections": [garden], "terms": "ferns", "filter": PLANTS, "reranker": "lexical"}
    body |= {"prompt": "What do they like?", "includeReferences": True}
    answered = data(server.api.post("/api/v1/answer", json=body))
    [result] = answered["queryResults"]
    assert (answered["answer"], [source["title"] for source in answered["sources"]]) == ("Mist [1].", ["b"])
    assert (result["documentName"], result["documentContent"]) == ("b", "Ferns like mist and shade.")
    assert [one["documentName"] for one in result["referencedDocuments"]] == ["a"]
    assert "What do they like?" in provider.messages[-1]["content"]
    assert "Frogs" not in str(provider.calls)
    assert not provider.calls[-1].get("tools")
    assert "terms or prompt" in server.api.post("/api/v1/answer", json={"collections": [garden]}).text


def test_an_answer_spends_its_keys_tokens(server, provider):
    collection = searchable_collection(server, DOCUMENTS)
    body = {
        "collections": [collection],
        "term": "ferns",
        "reranker": "lexical",
        "aiGatewayId": server.gateway(provider),
    }
    client = server.client_with({"x-api-key": server.new_key("--public", "--tokens-per-day", "1")})
    assert data(client.post("/api/v1/answer", json=body))["queryResults"]
    assert client.post("/api/v1/answer", json=body).status_code == 429
