import asyncio
import json
import subprocess
import sys
from contextlib import closing

import pytest

from aivax_app.core import load
from aivax_app.providers import embeddings, upstream
from tests.support.far_ends.embedder import Embedder
from tests.support.far_ends.loopback import Reply
from tests.support.servers.databases import set_time, stored_text
from tests.support.servers.server import ROOT, Server, data, eventually

SETTINGS = "/api/v1/settings/embeddings"


@pytest.fixture
def embedder():
    embedder = Embedder()
    yield embedder
    embedder.close()


class Shelf:
    def __init__(self, server):
        self.server = server
        self.id = data(server.api.post("/api/v1/collections", json={"collectionName": "Help"}))[
            "collectionId"
        ]
        self.path = f"/api/v1/collections/{self.id}/documents"

    def put(self, **documents):
        for name, contents in documents.items():
            data(self.server.api.put(self.path, json={"name": name, "contents": contents}))

    def status(self):
        return data(self.server.api.get(f"{SETTINGS}/status"))

    def settle(self, seconds=30):
        eventually(lambda: not self.status()["queuedDocuments"], seconds)

    def results(self, terms, server=None, **options):
        query = {"collections": [self.id], "terms": terms} | options
        return data((server or self.server).api.post("/api/v2/query", json=query))["results"]

    def find(self, terms, server=None, **options):
        return [result["document"]["name"] for result in self.results(terms, server, **options)]


PARAGRAPHS = [f"Chapter {n}. " + "Mist the leaves often. " * 15 for n in range(150)]


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def indexer(request, new_module_server):
    """A server and an embedder of its own, which tests may break."""
    with closing(Embedder()) as embedder:
        yield new_module_server(request.param, AIVAX_EMBEDDING_URL=embedder.base_url), embedder


@pytest.fixture
def shelf(indexer):
    """An empty collection, the only one on its server. `shelf.embedder` is that server's embedder."""
    server, embedder = indexer
    shelf = Shelf(server)
    shelf.embedder = embedder
    yield shelf
    embedder.trouble = lambda _: None
    data(server.api.delete(f"/api/v1/collections/{shelf.id}"))
    assert "Traceback" not in server.output


def test_documents_are_found_by_meaning_without_accents_and_by_part_number(shelf):
    shelf.put(guide="\n\n".join(PARAGRAPHS), cover="The warranty lasts a year.", city="Loja em São Paulo")
    shelf.put(pot="SKU-4471 is a pot.", other="What is the price of SKU-4417? The price is low.")
    shelf.settle()
    assert shelf.find("garantia", minScore=0.5) == ["cover"]
    assert shelf.find("SAO PAULO") == ["city"]
    assert shelf.find("What is the price of sku4471?", minScore=0.8)[0] == "pot"


def test_an_edit_embeds_only_the_passages_that_changed(shelf):
    shelf.put(guide="\n\n".join(PARAGRAPHS), cover="The warranty lasts a year.")
    shelf.settle()
    shelf.embedder.embedded.clear()
    shelf.put(guide="\n\n".join(["A new preface. " * 20, *PARAGRAPHS]), cover="No refund is given.")
    shelf.settle()
    assert sorted(text[:9] for text in shelf.embedder.embedded) == ["A new pre", "No refund"]
    assert (shelf.find("garantia", minScore=0.5), shelf.find("reembolso", minScore=0.5)) == ([], ["cover"])


def test_a_document_that_the_embedder_refuses_fails_alone_and_is_found_by_its_words(shelf):
    shelf.embedder.trouble = lambda texts: Reply("No.", 400) if "poison" in str(texts) else None
    shelf.put(bad="poison ivy", good="harmless moss")
    shelf.settle()
    assert (shelf.status()["failedDocuments"], shelf.find("ivy")) == (1, ["bad"])


def test_indexing_outlasts_an_outage_of_the_embedder_and_a_crash(shelf):
    server, embedder = shelf.server, shelf.embedder
    embedder.trouble = lambda _: Reply("Down for repairs.", 503)
    shelf.put(late="Delivery takes two days.")
    assert "Down for repairs." in eventually(lambda: shelf.status()["problem"])
    assert shelf.find("delivery") == ["late"]

    asked = len(embedder.requests)
    embedder.trouble = embedder.hang
    eventually(lambda: len(embedder.requests) > asked)
    server.kill()
    assert set_time(server, "document", "lease_until", -1, name="late") == 1
    embedder.trouble = lambda _: None
    server.start()
    shelf.settle()
    assert shelf.find("entrega", minScore=0.5) == ["late"]


def test_a_new_model_indexes_everything_again_even_what_failed(shelf):
    shelf.embedder.trouble = lambda texts: Reply("No.", 400) if "poison" in str(texts) else None
    shelf.put(guide="\n\n".join(PARAGRAPHS), bad="poison ivy", late="Delivery takes two days.")
    shelf.settle()
    shelf.embedder.trouble = lambda _: None
    shelf.embedder.dimensions = 300
    data(shelf.server.api.patch(SETTINGS, json={"modelName": "smaller"}))
    shelf.settle()
    assert shelf.status()["indexedDocuments"] == 3
    assert shelf.find("entrega", minScore=0.5) == ["late"]


def test_a_provider_that_fails_later_is_reported_and_reindexing_hides_nothing(new_server, provider, embedder):
    server = new_server(AIVAX_EMBEDDING_URL=embedder.base_url)
    shelf = Shelf(server)
    shelf.put(cover="The warranty lasts a year.")
    shelf.settle()

    def answer_and_warnings(reranker):
        session = server.chat(provider, knowledgeCollections=[shelf.id], rerankerName=reranker)
        return session.ask("Warranty?")["completionText"], str(session.log()["warnings"])

    embedder.trouble = lambda _: Reply("The key was revoked.", 401)
    answer, warnings = answer_and_warnings("rrf")
    assert "lasts a year" in answer
    assert "Only words were matched" in warnings
    assert "The key was revoked." in warnings
    assert "The key was revoked." in eventually(lambda: shelf.status()["problem"])
    assert "embeddings.failing" in stored_text(server)

    # The new model answers questions, but has not got to the document yet.
    embedder.trouble = lambda texts: Reply("Busy.", 429) if "lasts a year" in str(texts) else None
    data(server.api.patch(SETTINGS, json={"modelName": "another"}))
    answer, warnings = answer_and_warnings("none")
    assert "lasts a year" in answer
    assert "still being indexed" in warnings

    embedder.trouble = lambda _: None
    shelf.settle()
    eventually(lambda: shelf.status()["problem"] is None)
    assert answer_and_warnings("none")[1] == "[]"


def test_the_work_of_indexing_grows_with_the_length_and_not_its_square():
    command = [sys.executable, "-m", "benchmarks.indexing", "100000"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    short, long = map(json.loads, output.splitlines())
    assert long["sqlite_steps"] < 13 * short["sqlite_steps"]
    # SQLite rewrites the whole text each time. A slow machine adds a renewal of the lease every 3 s.
    assert long["document_writes"] < 40


def test_a_search_sees_what_another_process_wrote(server, tmp_path):
    other = Server(tmp_path, **server.env)
    other.key = server.key
    shelf = Shelf(server)
    shelf.put(first="Our warranty.")
    eventually(lambda: shelf.find("garantia", minScore=0.5))
    try:
        assert shelf.find("garantia", other.start(), minScore=0.5) == ["first"]
        shelf.put(first="Nothing now.", second="Their warranty.")
        eventually(lambda: shelf.find("garantia", other, minScore=0.5) == ["second"])
    finally:
        other.kill()


@pytest.mark.timeout(600)  # The first run downloads the model.
def test_a_provider_is_checked_and_the_built_in_model_crosses_languages(new_server, embedder):
    server = new_server()
    key = "a key for embeddings"
    chosen = {"baseAddress": f"{embedder.base_url}/embeddings/", "modelName": "mine", "apiKey": key}
    assert server.http.patch(SETTINGS, json=chosen).status_code == 401
    embedder.trouble = lambda _: Reply(f"Wrong key: {key}", 401)
    refused = server.api.patch(SETTINGS, json=chosen)
    assert (refused.status_code, "Wrong key: ********" in refused.text) == (400, True)
    embedder.trouble = lambda _: None
    data(server.api.patch(SETTINGS, json=chosen))
    shown = data(server.api.get(SETTINGS))
    assert shown == {"baseAddress": embedder.base_url, "modelName": "mine", "apiKey": "********"}
    data(server.api.patch(SETTINGS, json=shown))
    assert embedder.requests[-1].headers["authorization"] == f"Bearer {key}"
    assert key not in stored_text(server) + server.output

    data(server.api.patch(SETTINGS, json={"baseAddress": None}))
    shelf = Shelf(server)
    shelf.put(a="Plants can be returned within 30 days.", b="We take credit cards.", dense="東x9$" * 200)
    shelf.settle(500)
    assert shelf.status()["indexedDocuments"] == 3
    assert shelf.find("Posso devolver uma planta?", minScore=0.4) == ["a"]
    assert shelf.find("What is the capital of Mongolia?") == []
    assert data(server.api.get(SETTINGS))["modelName"] == "granite-embedding-107m-multilingual"


@pytest.mark.anyio
async def test_embedding_for_storage_waits_while_a_chat_does(embedder, monkeypatch):
    monkeypatch.setattr(embeddings, "_GIVE_WAY_SECONDS", 60)
    model = embeddings.EmbeddingSettings(base_address=embedder.base_url, model_name="any")
    async with load.someone_waits():
        storing = asyncio.create_task(embeddings.for_storage(model, ["One", "Two"]))
        await asyncio.wait([storing], timeout=1)
        assert embedder.embedded == []
    await storing
    await upstream.close()
    assert embedder.embedded == ["One", "Two"]
