from contextlib import closing

import pytest

from tests.support.far_ends.loopback import Loopback, Reply
from tests.support.knowledge import searchable_collection
from tests.support.servers.databases import stored_text
from tests.support.servers.server import data

SETTINGS = "/api/v1/settings/reranker"
KEY = "a key for reranking"
TEXTS = {
    "first": "Ferns like shade.",
    "second": "Ferns of type FN-2041 are tall.",
    "third": "Ferns are moist.",
}


def prefers_moist(request):
    scored = enumerate(request.json["documents"])
    results = [{"index": at, "relevance_score": 0.9 if "moist" in text else 0.1} for at, text in scored]
    return {"results": results[::-1], "usage": {"total_tokens": 77}}


@pytest.fixture(scope="module")
def ferns(server):
    return searchable_collection(server, [{"name": name, "contents": text} for name, text in TEXTS.items()])


@pytest.fixture
def reranker(server):
    with closing(Loopback()) as double:
        double.on("/v2/rerank", prefers_moist)
        chosen = {"baseAddress": f"{double.url}/v2/rerank", "modelName": "sorter", "apiKey": KEY}
        data(server.api.patch(SETTINGS, json=chosen))
        yield double
        data(server.api.patch(SETTINGS, json={"baseAddress": None, "deadlineSeconds": None}))


def results(server, collection, terms):
    query = {"collections": collection, "terms": terms, "reranker": "smart", "minScore": 0}
    return data(server.api.post("/api/v2/query", json=query))["results"]


def test_a_provider_is_checked_and_its_key_is_kept_secret(server, reranker):
    assert server.http.get(SETTINGS).status_code == 401
    shown = data(server.api.get(SETTINGS))
    address = f"{reranker.url}/v2"
    assert shown == {
        "baseAddress": address,
        "modelName": "sorter",
        "apiKey": "********",
        "deadlineSeconds": 5,
    }
    data(server.api.patch(SETTINGS, json=shown))
    assert reranker.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in stored_text(server)
    assert "reranker.updated" in stored_text(server)
    reranker.on("/v2/rerank", {"results": []})
    refused = server.api.patch(SETTINGS, json={"modelName": "other"})
    assert (refused.status_code, "a score for each" in refused.text) == (400, True)
    assert server.api.patch(SETTINGS, json={"deadlineSeconds": 16}).status_code == 400


def test_the_reranker_reorders_but_an_exact_code_stays_first(server, reranker, ferns):
    found = results(server, ferns, "Ferns in shade")
    assert [(one["document"]["name"], one["scores"]["rerank"]) for one in found[:2]] == [
        ("third", 0.9),
        ("first", 0.1),
    ]
    finals = [one["scores"]["final"] for one in found]
    assert finals == sorted(finals, reverse=True)
    assert results(server, ferns, "Ferns fn2041")[0]["document"]["name"] == "second"


def test_a_filter_holds_for_a_follow_up_and_for_what_the_reranker_reads(server, provider, reranker, ferns):
    only = {"knowledgeFilter": 'name != "second"', "knowledgeBaseMinimumScore": 0}
    session = server.chat(provider, knowledgeCollections=[ferns], rerankerName="smart", **only)
    for question in ("Ferns of type FN 2041", "How high are they?"):
        provider.say("Here you are.")
        session.ask(question)
        assert sorted(text.split("\n")[-1] for text in reranker.requests.pop().json["documents"]) == [
            TEXTS["third"],
            TEXTS["first"],
        ]
        assert "are tall" not in str(provider.messages)


def test_a_gateway_pays_for_reranking_and_goes_on_without_it(server, provider, reranker, ferns):
    def ask():
        session = server.chat(provider, knowledgeCollections=[ferns], rerankerName="smart")
        answer = session.ask("Ferns in shade")["completionText"]
        return answer.index("moist") < answer.index("like shade"), session.log()

    is_reordered, log = ask()
    assert (is_reordered, log["warnings"]) == (True, [])
    assert "'model': 'sorter', 'purpose': 'rerank', 'inputTokens': 77" in str(log)

    data(server.api.patch(SETTINGS, json={"deadlineSeconds": 0.1}))
    for trouble, cause in (
        (reranker.hang, "No answer in 0.1 s."),
        (Reply("Out of credit.", 402), "reranker failed"),
    ):
        reranker.on("/v2/rerank", trouble)
        is_reordered, log = ask()
        assert (is_reordered, cause in str(log["warnings"])) == (False, True)
