import gzip

from tests.support.documents import pdf
from tests.support.far_ends.loopback import Reply
from tests.support.imports import Imports, sitemap
from tests.support.servers.databases import engine_of, set_time
from tests.support.servers.server import data, eventually


def test_a_file_replaces_its_own_documents(server_on, each_database):
    imports = Imports(server_on(each_database))
    lines = imports.file("a.jsonl", b'{"docid": "a", "text": "Hello"}\n{oops')
    assert (lines["added"], lines["problems"][0][:7]) == (1, "Line 2:")
    array = imports.file("b.jsonl", b'[\n{"docid": "b", "text": "One"},\n{"docid": "c", "text": "Two"}\n]\n')
    assert array["error"].startswith("The file is a JSON array.")
    imports.file("faq.csv", b"Question,Answer\nA?,One\nB?,Two\nC?,Three")
    again = imports.file("faq.csv", b"Question;Answer\nD?;Four\nA?;One\nB?;Five")
    assert [again[count] for count in ("added", "updated", "unchanged", "removed")] == [1, 1, 1, 1]
    failed = imports.file("faq.csv", b"")
    assert (failed["state"], failed["error"]) == ("failed", "The file has no text to read.")
    assert (again["kept"], failed["kept"]) == (0, 3)
    assert imports.names() == ["a", "faq.csv › A?", "faq.csv › B?", "faq.csv › D?"]
    imports.server.api.delete(f"{imports.path}/imports/{failed['id']}")
    assert imports.names() == ["a"]


def test_a_line_with_a_key_of_its_own_is_imported_and_the_key_is_named(server):
    imports, line = Imports(server), b'{"docid": "a", "text": "Hello", "__tag": "x", "lang": "en"}'
    job = imports.file("a.jsonl", line)
    assert job["problems"] == ["These keys are not a document's, and were left out: __tag, lang."]
    assert imports.names() == ["a"]
    direct = data(server.api.post(f"{imports.path}/documents", files={"documents": line}))
    assert (direct["skipped"], direct["failed"], direct["ignoredKeys"]) == (1, 0, ["__tag", "lang"])


def test_a_sitemap_index_is_followed_on_its_own_host(server, backend):
    imports = Imports(server)
    page = backend.on(
        "/help", Reply("<h1>Help</h1><p>Free returns.</p>", headers={"content-type": "text/html"})
    )
    guide = backend.on("/guide", pdf("Warranty"))
    elsewhere = f"http://localhost:{backend.port}/elsewhere"
    inner = backend.on(
        "/a.xml.gz", gzip.compress(sitemap("urlset", "url", page, guide, elsewhere, f"{page}/old"))
    )
    index = backend.on(
        "/sitemap.xml", sitemap("sitemapindex", "sitemap", inner, f"{backend.url}/sitemap.xml")
    )
    job = imports.finished(imports.post("url", json={"url": index}))
    assert job["problems"] == [
        f"{elsewhere}: It is not on the sitemap's host.",
        f"{page}/old: It answered with status 404.",
    ]
    assert not backend.received("/elsewhere")
    assert imports.names() == [f"{guide} › p. 1", page]
    for status, removed in ((503, 0), (404, 1)):
        backend.on("/guide", Reply("", status))
        assert imports.finished(imports.post("url", json={"url": index}))["removed"] == removed
    assert imports.post("url", json={"url": f"http://me:secret@127.0.0.1:{backend.port}"}).status_code == 400
    assert server.http.post(f"{imports.path}/imports/url", json={"url": index}).status_code == 401


def test_a_document_goes_only_with_its_last_source(server, backend):
    imports = Imports(server)
    data(server.api.put(f"{imports.path}/documents", json={"name": "typed", "contents": "By staff."}))
    a, b = backend.on("/a", "Free returns."), backend.on("/b", "Open at nine.")
    inner = backend.on("/inner.xml", sitemap("urlset", "url", a, b))
    imports.address(inner)
    imports.remove(imports.address(backend.on("/index.xml", sitemap("sitemapindex", "sitemap", inner))))
    imports.remove(imports.address(a))
    imports.remove(imports.file("export.jsonl", server.api.get(f"{imports.path}/export.jsonl").content))
    assert imports.names() == [a, b, "typed"]

    of_page = imports.address(a)
    backend.on("/inner.xml", backend.hang)
    asked = len(backend.received("/inner.xml"))
    running = imports.post("url", json={"url": inner}).json()["data"]
    eventually(lambda: len(backend.received("/inner.xml")) > asked)
    imports.remove(running)
    assert imports.names() == [a, "typed"]
    imports.remove(of_page)
    assert imports.names() == ["typed"]


def test_a_failing_page_keeps_only_its_own_text(server, backend):
    imports = Imports(server)
    good, locked, withdrawn = (backend.on(f"/{name}", f"The {name} page.") for name in ("a", "b", "c"))
    inner = backend.on("/inner.xml", sitemap("urlset", "url", good, locked, withdrawn))
    index = backend.on("/index.xml", sitemap("sitemapindex", "sitemap", inner, good))
    imports.address(index)

    backend.on("/inner.xml", Reply("", 403))
    job = imports.address(index)
    assert (job["removed"], job["kept"]) == (0, 2)
    assert (
        job["problems"][0]
        == "No document was removed, because one of the index's sitemaps could not be read."
    )

    backend.on("/inner.xml", sitemap("urlset", "url", good, locked))
    backend.on("/b", Reply("", 403))
    job = imports.address(index)
    assert (job["removed"], job["kept"], imports.names()) == (1, 1, [good, locked])


def test_an_import_survives_restarts_and_counts_all_that_it_stored(new_server, backend):
    server = new_server()
    imports = Imports(server)
    pages = backend.on("/quick", "Open at nine."), backend.on("/slow", backend.hang)
    url = backend.on("/sitemap.xml", sitemap("urlset", "url", *pages))
    started = imports.post("url", json={"url": url})
    eventually(lambda: backend.received("/slow"))
    server.stop()
    server.start()
    eventually(lambda: len(backend.received("/slow")) == 2)
    doomed = Imports(server)
    given_up = doomed.post("file", files={"file": ("a.txt", b"Hello")})
    doomed.finished(given_up)
    server.kill()
    with engine_of(server).begin() as connection:
        # As if the file's import had stored its document and then been killed for the third time.
        connection.exec_driver_sql(
            "UPDATE import_job SET state = 'running', attempts = 3 WHERE kind = 'file'"
        )
    set_time(server, "import_job", "lease_until", -1)
    backend.on("/slow", "Free returns.")
    server.start()
    job = imports.finished(started)
    assert (job["state"], job["added"], job["unchanged"], job["done"]) == ("done", 2, 0, 2)
    job = doomed.finished(given_up)
    assert (job["error"], job["added"]) == ("The server stopped 3 times during this import.", 1)
