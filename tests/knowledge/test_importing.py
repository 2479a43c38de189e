import gzip

import pytest

from tests.support.documents import pdf
from tests.support.loopback import Reply
from tests.support.server import data, eventually


class Imports:
    def __init__(self, server):
        self.server = server
        made = data(server.api.post("/api/v1/collections", json={"collectionName": "Help"}))
        self.path = f"/api/v1/collections/{made['collectionId']}"

    def post(self, route, **options):
        return self.server.api.post(f"{self.path}/imports/{route}", **options)

    def finished(self, started):
        def ended():
            job = data(self.server.api.get(f"{self.path}/imports/{started.json()['data']['id']}"))
            return job["state"] in ("done", "failed") and job

        return eventually(ended)

    def file(self, name, content):
        return self.finished(self.post("file", files={"file": (name, content)}))

    def names(self):
        return sorted(row["name"] for row in data(self.server.api.get(f"{self.path}/documents"))["items"])


def sitemap(kind, entry, *urls):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()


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
    assert imports.names() == ["a", "faq.csv › A?", "faq.csv › B?", "faq.csv › D?"]
    imports.server.api.delete(f"{imports.path}/imports/{failed['id']}")
    assert imports.names() == ["a"]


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


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_an_import_survives_a_restart(new_server, backend, ending):
    server = new_server()
    imports = Imports(server)
    started = imports.post("url", json={"url": backend.on("/slow", backend.hang)})
    eventually(lambda: backend.received("/slow"))
    getattr(server, ending)()
    backend.on("/slow", "Free returns.")
    server.start()
    assert imports.finished(started)["added"] == 1
