import re

from playwright.sync_api import expect

from aivax_app.ui.console import paths
from tests.support.documents import pdf, xlsx
from tests.support.far_ends.embedder import shared_embedder
from tests.support.far_ends.loopback import Reply
from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.pages.console import signed_in
from tests.support.servers.databases import stored_text
from tests.support.servers.server import data, eventually


def test_namesakes_a_failed_import_and_a_failing_model_are_shown(console, server, monkeypatch):
    page = console
    made = searchable_collection(server, [{"name": "hours", "contents": "We open at nine."}])
    page.goto(f"{server.url}{paths.KNOWLEDGE}/{made}/sources")

    def drop(*contents):
        files = [{"name": "faq.md", "mimeType": "text/markdown", "buffer": one} for one in contents]
        page.locator("[type=file]").set_input_files(files)

    expect(page.get_by_text("1 document", exact=True)).to_be_visible()
    drop(b"Free returns.", b"Free delivery.")
    expect(page.get_by_role("heading", name="faq (2).md")).to_be_visible()
    expect(page.get_by_text("3 documents", exact=True)).to_be_visible()
    drop(b" ")
    expect(page.get_by_text("Its old text still answers.")).to_be_visible()

    monkeypatch.setattr(shared_embedder(), "trouble", lambda _: Reply("Revoked.", 401))
    data(server.api.put(f"{COLLECTIONS}/{made}/documents", json={"name": "new", "contents": "New."}))
    eventually(lambda: "embeddings.failing" in stored_text(server))
    page.reload()
    expect(page.get_by_text("is failing, so searches cannot match by meaning")).to_be_visible()
    monkeypatch.undo()
    eventually(lambda: "embeddings.failing" not in stored_text(server), 60)


def test_a_site_keeps_its_settings_and_shows_what_changed(console, server, backend):
    page = console
    made = data(server.api.post(COLLECTIONS, json={"collectionName": "Help"}))["collectionId"]
    page.goto(f"{server.url}{paths.KNOWLEDGE}/{made}/sources")
    links = '<p>Welcome.</p><a href="price">Price</a> <a href="old">Old</a>'
    start = backend.on("/help/", Reply(links, headers={"content-type": "text/html"}))
    price = backend.on("/help/price", "Ten euros.")
    page.get_by_label("Site, page, PDF or sitemap").fill(start)
    page.get_by_label("Paths to leave out").fill("/help/old")
    page.get_by_label("Hours between refreshes").fill("24")
    page.get_by_role("button", name="Add address").click()
    expect(page.get_by_text("2 added")).to_be_visible()

    backend.on("/help/price", "Twelve euros.")
    page.get_by_role("button", name="Fetch again").click()
    expect(page.get_by_text("1 updated, 1 unchanged")).to_be_visible()
    page.get_by_text("What changed").click()
    expect(page.get_by_text(price)).to_be_visible()
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Hours between refreshes")).to_have_value("24")
    assert not backend.received("/help/old")


def test_an_operator_imports_searches_edits_and_exports(console, server, backend):
    page = console
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="API keys").first.scroll_into_view_if_needed()
    expect(page.get_by_role("link", name="API keys").first).to_be_in_viewport(ratio=1)
    page.get_by_role("navigation").get_by_role("link", name="Knowledge").click()
    page.get_by_role("link", name="New collection").click()
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_label("Name", exact=True).fill("Shop help")
    page.get_by_role("button", name="Create collection").click()

    rows = [("Pergunta", "Resposta"), *((f"Loja {n}?", "Aberta.") for n in range(30)), ("Há garantia?", None)]
    files = {"guide.pdf": pdf("Part SKU-4471 ships free."), "scan.pdf": pdf(None), "faq.xlsx": xlsx(FAQ=rows)}
    page.locator("[type=file]").set_input_files(
        [
            {"name": name, "mimeType": "application/octet-stream", "buffer": file}
            for name, file in files.items()
        ]
    )
    page.get_by_label("Site, page, PDF or sitemap").fill(backend.on("/hours", "We open at nine."))
    page.get_by_role("button", name="Add address").click()
    expect(page.get_by_text("The PDF is scanned")).to_be_visible()
    expect(page.get_by_text("Sheet FAQ, row 32 has no answer")).to_be_visible()
    expect(page.get_by_text("32 documents", exact=True)).to_be_visible()

    page.get_by_role("link", name="Documents", exact=True).click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("26 to 32 of 32 documents")).to_be_visible()
    page.get_by_label("Find").fill("guide.pdf")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_text("1 to 1 of 1 document")).to_be_visible()
    page.get_by_role("link", name="guide").click()
    page.get_by_label("Contents").fill("Part SKU-4471 ships free on Mondays.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    page.get_by_role("link", name="Shop help").click()
    page.get_by_role("link", name="Settings", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert len(download.value.path().read_bytes().splitlines()) == 32

    page.get_by_role("link", name="Test search").click()
    page.get_by_label("Question").fill("sku-4471")
    page.get_by_label("Match by").select_option("text")
    collection = re.search("/knowledge/([^/]+)", page.url)[1]
    query = {"collections": collection, "terms": "Mondays", "reranker": "lexical", "minScore": 0}
    eventually(lambda: "ships free on Mondays" in server.api.post("/api/v2/query", json=query).text)
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("ships free on Mondays")).to_be_visible()

    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("button", name="Delete").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("link", name="New collection")).to_be_visible()
    expect(page.get_by_role("link", name="Shop help")).to_have_count(0)


def test_a_first_search_says_that_the_model_is_on_its_way(page, new_server, backend, tmp_path):
    backend.on("/*", backend.hang)
    server = new_server(AIVAX_EMBEDDING_URL="", HF_ENDPOINT=backend.url, HF_HOME=tmp_path, HF_HUB_OFFLINE=0)
    made = data(server.api.post(COLLECTIONS, json={"collectionName": "Help"}))["collectionId"]
    data(
        server.api.put(
            f"{COLLECTIONS}/{made}/documents", json={"name": "hours", "contents": "We open at nine."}
        )
    )
    signed_in(page, server, f"{paths.KNOWLEDGE}/{made}/search")
    expect(page.get_by_text(re.compile("(Downloading|Loading) granite-embedding"))).to_be_visible()

    page.get_by_label("Question").fill("When do you open?")
    page.get_by_role("button", name="Search", exact=True).click()

    expect(page.get_by_text("We open at nine.")).to_be_visible()
    expect(page.get_by_text("The embedding model is not ready yet")).to_be_visible()
    expect(page.locator(".callout.bad")).to_have_count(0)
