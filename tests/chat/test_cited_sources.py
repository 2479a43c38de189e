"""What a visitor can open of a citation, through the routes that the chat page uses."""

import re

import pytest

from tests.support.documents import pdf
from tests.support.knowledge import COLLECTIONS, searchable_collection, uploaded
from tests.support.servers.server import data

RETURNS = {"name": "returns", "title": "Returns", "contents": "Refunds take **thirty** days. <b>Yes</b>"}
MANUAL = pdf("Welcome aboard.", "Paddles float.", title="Manual")


class Visitor:
    def __init__(self, server, provider, collection, client=None, **parameters):
        self.server, self.provider = server, provider
        self.gateway = server.gateway(
            provider, knowledgeCollections=[collection], rerankerName="lexical", **parameters
        )
        self.client = server.client(self.gateway, **client or {})
        self.session = server.session(self.client)

    def ask(self, question, answer="So it says [1]."):
        self.provider.say(answer)
        self.result = self.session.ask(question)
        return self.result["createdMessages"][-1]["id"]

    def open(self, message, number=1, **headers):
        return self.server.http.get(
            f"{self.session.talk_url}/messages/{message}/sources/{number}", headers=headers
        )

    def texts(self, message, number=1):
        return [
            re.sub("<.*?>", "", one["html"]).strip() for one in self.open(message, number).json()["passages"]
        ]

    def file_url(self, message):
        [file] = self.open(message).json()["files"]
        return file["url"]


def empty_collection(server, **fields):
    return data(server.api.post(COLLECTIONS, json={"name": "Manuals"} | fields))["id"]


def stored_file(server, job):
    return next(server.data_dir.glob(f"files/*/{job['id']}.original"), None)


def test_only_the_session_and_the_answer_that_cited_a_passage_open_it(server, provider):
    others = [
        {"name": "staff", "contents": "Refunds for staff are instant.", "metadata": {"secret": 1}},
        {"name": "site", "contents": "Parcels travel overnight.", "url": "https://shop.example/parcels"},
    ]
    collection = searchable_collection(server, [RETURNS, *others])
    visitor, stranger = Visitor(server, provider, collection), Visitor(server, provider, collection)
    message = visitor.ask("Refunds in thirty days?")
    assert "[2] staff" in provider.messages[-1]["content"]

    assert stranger.open(message).status_code == 404
    assert visitor.open(message, 2).status_code == visitor.open("%00").status_code == 404
    assert server.http.get(f"/chat/nobody/messages/{message}/sources/1").status_code == 401
    html = "<p>Refunds take <strong>thirty</strong> days. &lt;b&gt;Yes&lt;/b&gt;</p>\n"
    assert visitor.open(message).json() == {
        "passages": [{"headings": "", "html": html}],
        "note": "",
        "files": [],
    }
    assert "digest" not in str([visitor.result, visitor.session.history(), visitor.session.log()])

    linked = visitor.ask("Parcels?", "Overnight [2], and as I said [1].")
    assert [source["url"] for source in visitor.result["sources"]] == [None, others[1]["url"]]
    assert visitor.open(linked, 2).status_code == 404
    assert visitor.open(linked).json() == visitor.open(message).json()


def test_each_answer_opens_its_own_passages_until_they_change(server, provider):
    guide = "# Boats\n\n## Hulls\n\nHulls are red.\n\n## Oars\n\nOars are long."
    collection = searchable_collection(server, [{"name": "guide", "contents": guide}])
    documents, visitor = f"{COLLECTIONS}/{collection}/documents", Visitor(server, provider, collection)
    hulls, oars, both = visitor.ask("Red?"), visitor.ask("Oars?"), visitor.ask("Red or long?")
    assert visitor.texts(hulls) == ["Boats\nHulls\nHulls are red."]
    assert visitor.texts(oars) == ["Oars\nOars are long."]
    assert visitor.open(oars).json()["passages"][0]["headings"] == "Boats"

    data(server.api.put(documents, json={"name": "guide", "contents": guide.replace("red", "blue")}))
    assert visitor.texts(hulls) == []
    assert visitor.open(hulls).json()["note"].startswith("This source has changed")
    assert visitor.texts(both) == visitor.texts(oars) == ["Oars\nOars are long."]
    assert visitor.open(both).json()["note"].startswith("Part of this source")

    data(server.api.delete(f"{COLLECTIONS}/{collection}/reset-only"))
    gone = visitor.open(oars, **{"Accept-Language": "pt"}).json()
    assert (gone["passages"], gone["note"][:23]) == ([], "Esta fonte foi removida")


def test_a_correction_opens_without_its_question(server, provider):
    correction = {"title": "Can Ana Lima get a refund?", "tags": ["correction"], "name": "fix"}
    collection = searchable_collection(server, [correction | {"contents": "A refund takes a week."}])
    visitor = Visitor(server, provider, collection)
    message = visitor.ask("Refund?")
    assert visitor.texts(message) == ["A refund takes a week."]
    assert "Ana" not in visitor.open(message).text


def test_a_document_that_came_by_reference_opens_in_a_searching_tool_too(server, provider):
    fees = {"name": "fees", "contents": "Restocking is free.\n\n# More\n\nSo is tea.", "reference": "money"}
    collection = searchable_collection(server, [RETURNS | {"reference": "money"}, fees])
    visitor = Visitor(
        server, provider, collection, knowledgeUseReferences=True, queryStrategy="QueryFunction"
    )
    provider.call(("query", {"query": "refunds"}))
    assert visitor.texts(visitor.ask("Refunds?", "Free [2]."), 2) == ["Restocking is free.\nMore\nSo is tea."]


def test_the_operator_can_withhold_passages(server, provider):
    collection = searchable_collection(server, [RETURNS])
    hidden = Visitor(server, provider, collection, {"showCitedPassages": False})
    assert hidden.open(hidden.ask("Refunds?")).status_code == 404

    visitor = Visitor(server, provider, collection)
    message = visitor.ask("Refunds?")
    detached = {"parameters": {"knowledgeCollections": []}}
    data(server.api.patch(f"/api/v1/ai-gateways/{visitor.gateway}", json=detached))
    assert visitor.texts(message) == []


def test_a_file_opens_at_its_page_only_while_that_is_allowed(server, provider):
    collection = empty_collection(server)
    path, visitor = f"{COLLECTIONS}/{collection}", Visitor(server, provider, collection)
    early = uploaded(server, collection, "manual.pdf", MANUAL)
    message = visitor.ask("Paddles?")
    assert data(server.api.get(path))["openFiles"] is early["needsUpload"] is False
    assert stored_file(server, early) is None

    data(server.api.put(path, json={"openFiles": True}))
    assert visitor.open(message).json()["files"] == []
    assert [job["needsUpload"] for job in data(server.api.get(f"{path}/imports"))] == [True]

    assert not uploaded(server, collection, "manual.pdf", MANUAL)["needsUpload"]
    url = visitor.file_url(message)
    assert url.endswith("/manual.pdf#page=2")
    assert visitor.session.talk_url.rpartition("/")[2] not in url
    file = server.http.get(url)
    assert (file.content, file.headers["content-type"]) == (MANUAL, "application/pdf")
    assert file.headers["cache-control"] == "no-store"
    for forged in (url.replace("/gAAAA", "/gAAAB"), "/chat/cited/file/é/manual.pdf"):
        assert server.http.get(forged).status_code == 404

    data(server.api.put(path, json={"openFiles": False}))
    assert visitor.open(message).json()["files"] == []
    assert server.http.get(url).text == "This file is no longer available."
    data(server.api.put(path, json={"openFiles": True}))
    assert server.http.get(url).content == MANUAL
    data(server.api.delete(f"/api/v1/web-chat-client/{visitor.client}"))
    assert server.http.get(url).status_code == 404


def test_a_page_is_only_downloaded_and_jsonl_is_never_kept(server, provider):
    collection = empty_collection(server, openFiles=True)
    page = b"<!doctype html><html><body><p>Paddles float.</p><script>alert(1)</script></body></html>"
    uploaded(server, collection, "ré #1?.html", page)
    lines = uploaded(server, collection, "faq.jsonl", b'{"docid": "a", "text": "Hulls are red."}')
    assert (stored_file(server, lines), lines["needsUpload"]) == (None, False)
    visitor = Visitor(server, provider, collection)
    file = server.http.get(visitor.file_url(visitor.ask("Paddles?")))
    assert (file.content, file.headers["content-type"]) == (page, "application/octet-stream")
    assert file.headers["content-disposition"] == "attachment; filename*=utf-8''r%C3%A9%20%231%3F.html"
    assert file.headers["content-security-policy"].startswith("sandbox;")


def test_a_new_import_replaces_the_file_and_a_failed_one_leaves_it(server, provider):
    collection = empty_collection(server, openFiles=True)
    first = uploaded(server, collection, "notes.txt", b"Paddles float.")
    visitor = Visitor(server, provider, collection)
    url = visitor.file_url(visitor.ask("Paddles?"))
    assert uploaded(server, collection, "notes.txt", b"")["state"] == "failed"
    assert server.http.get(url).content == b"Paddles float."

    second = uploaded(server, collection, "notes.txt", b"Paddles sink.")
    assert (stored_file(server, first), server.http.get(url).status_code) == (None, 404)
    assert server.http.get(visitor.file_url(visitor.ask("Paddles?"))).content == b"Paddles sink."

    data(server.api.put(f"{COLLECTIONS}/{collection}", json={"openFiles": False}))
    third = uploaded(server, collection, "notes.txt", b"Paddles fly.")
    assert stored_file(server, second) is stored_file(server, third) is None


@pytest.mark.parametrize("route", ["/imports/{id}", "/reset-only", ""])
def test_a_file_is_deleted_with_its_source_or_collection(server, route):
    collection = empty_collection(server, openFiles=True)
    job = uploaded(server, collection, "notes.txt", b"Paddles float.")
    assert stored_file(server, job).read_bytes() == b"Paddles float."
    data(server.api.delete(f"{COLLECTIONS}/{collection}{route.format(**job)}"))
    assert stored_file(server, job) is None


def test_a_filter_holds_for_a_citation_and_for_its_whole_file(server, provider):
    collection = empty_collection(server, openFiles=True)
    uploaded(server, collection, "manual.pdf", MANUAL)
    visitor = Visitor(server, provider, collection, knowledgeFilter="metadata.page >= {metadata.first}")

    def start_at(page):
        return server.session(visitor.client, tag="reader", metadata={"first": page})

    visitor.session = start_at("1")
    message = visitor.ask("Paddles?")
    url = visitor.file_url(message)
    assert server.http.get(url).content == MANUAL

    start_at("2")
    assert (visitor.texts(message), visitor.open(message).json()["files"]) == (["Paddles float."], [])
    assert server.http.get(url).status_code == 404
    start_at("3")
    assert visitor.texts(message) == []
