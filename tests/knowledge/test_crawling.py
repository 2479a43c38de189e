import hashlib
import time
from email.utils import formatdate
from itertools import pairwise
from pathlib import Path

import pytest

from aivax_app.knowledge.imports import addresses, page_markup
from aivax_app.knowledge.imports.addresses import Scope
from tests.support.far_ends.loopback import Reply
from tests.support.imports import Imports, sitemap
from tests.support.servers.databases import set_time
from tests.support.servers.server import data, eventually

SAMPLES = Path(__file__).parent / "samples" / "site"


def html(source):
    """A page that answers 304 while it stays the same."""
    headers = {"content-type": "text/html", "etag": f'"{hashlib.sha256(source.encode()).hexdigest()}"'}
    return lambda request: (
        Reply(b"", 304)
        if request.headers["if-none-match"] == headers["etag"]
        else Reply(source, 200, headers)
    )


def page(text, *links, head=""):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    return html(f"<html><head>{head}</head><body><nav>{menu}</nav><main><p>{text}</p></main></body></html>")


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def moved(url, status=301):
    return Reply("", status, {"location": url})


def paths(backend, urls):
    return sorted(url.removeprefix(backend.url) for url in urls)


def changes(backend, job):
    return {kind: paths(backend, names) for kind, names in job["changes"].items() if names}


def texts(imports):
    return imports.server.api.get(f"{imports.path}/export.jsonl").text


def test_a_meta_refresh_is_followed_and_a_loading_shell_fails(server, backend):
    imports = Imports(server)
    backend.on("/returns", html((SAMPLES / "returns.html").read_text()))
    imports.address(backend.on("/refresh", html((SAMPLES / "refresh.html").read_text())))
    shell = imports.address(backend.on("/app", html((SAMPLES / "spa-loading.html").read_text())))
    assert (shell["state"], "JavaScript" in shell["error"]) == ("failed", True)
    assert paths(backend, imports.names()) == ["/returns"]
    assert "Return within thirty days." in texts(imports)
    assert "Redirecting" not in texts(imports)
    assert not backend.received("/robots.txt")


@pytest.mark.parametrize("canonical_is_here", [True, False])
def test_a_page_listed_under_many_addresses_is_one_document(server, backend, canonical_is_here):
    imports = Imports(server)
    returns, listed = ((SAMPLES / name).read_text() for name in ("returns.html", "dups.xml"))
    elsewhere = "http://127.0.0.1:8451"
    backend.on("/*", html(returns.replace(elsewhere, backend.url) if canonical_is_here else returns))
    job = imports.address(backend.on("/dups.xml", listed.replace(elsewhere, backend.url)))
    assert (paths(backend, imports.names()), job["added"], job["problems"]) == (["/returns"], 1, [])


def test_a_help_centre_is_imported_by_its_address(server, backend):
    imports = Imports(server)
    backend.on("/robots.txt", f"User-agent: *\nDisallow: /hc/*/search\nSitemap: {backend.url}/map.xml")
    backend.on("/map.xml", sitemap("urlset", "url", f"{backend.url}/hc/en-us/orphan", f"{backend.url}/shop"))
    unwanted = ["/hc/en-us-old", "/hc/pt-br", "/shop", "/hc/en-us/archive/1", "/hc/en-us/logo.png"]
    wanted = ["en-us/a?utm_source=menu#top", "en-us/print", "en-us/b", "en-us/search", "en-us/sneaky"]
    backend.on("/hc/en-us", page("", *wanted, *unwanted, "mailto:help@shop.example", "http://[broken"))
    backend.on("/hc/en-us/a", page("Free returns.", "deep/c", head=canonical("/")))
    backend.on("/hc/en-us/print", page("Free returns. Printed.", head=canonical("a")))
    backend.on("/hc/en-us/b", page("Open at nine.", head=canonical("missing")))
    backend.on("/hc/en-us/deep/c", page("Two years of warranty.", "../a", head=canonical("/")))
    backend.on("/hc/en-us/orphan", page("No link leads here."))
    backend.on("/hc/en-us/sneaky", moved("/hc/en-us/search"))
    start = backend.on("/help", moved("/hc/en-us"))

    job = imports.address(start, followLinks=True, exclude=["/hc/en-us/archive"])
    assert paths(backend, imports.names()) == [f"/hc/en-us/{name}" for name in ("a", "b", "deep/c", "orphan")]
    assert "Printed" not in texts(imports)
    assert job["problems"] == [
        f"{backend.url}/hc/en-us/missing: It answered with status 404.",
        f"The site's robots.txt forbids {backend.url}/hc/en-us/search and 1 more.",
    ]
    assert not {*unwanted, "/hc/en-us/search"} & {request.path for request in backend.requests}
    assert len(backend.received("/robots.txt")) == len(backend.received("/hc/en-us/a")) == 1


def test_a_refresh_asks_only_for_changes_and_reports_them(server_on, each_database, backend):
    server = server_on(each_database)
    imports = Imports(server)
    start = backend.on("/help/index.html", page("Welcome.", "price", "old", "flaky"))
    for name in ("price", "old", "flaky"):
        backend.on(f"/help/{name}", page(f"The {name} page."))
    first = imports.address(start, followLinks=True, refreshHours=24)
    assert (first["added"], first["refreshedAt"], first["refreshAt"] > first["createdAt"]) == (4, None, True)

    backend.on("/help/price", page("Now 12 euros.", "new"))
    backend.on("/help/new", page("Gift cards."))
    backend.on("/help/old", Reply("", 404))
    backend.on("/help/flaky", Reply("", 500))
    set_time(server, "import_job", "refresh_at", -1)

    def refreshed():
        job = data(server.api.get(f"{imports.path}/imports/{first['id']}"))
        return job["refreshedAt"] and job["state"] == "done" and job

    job = eventually(refreshed)
    assert changes(backend, job) == {
        "added": ["/help/new"],
        "changed": ["/help/price"],
        "removed": ["/help/old"],
        "failed": ["/help/flaky"],
    }
    counts = [job[count] for count in ("added", "updated", "unchanged", "removed", "failed", "kept")]
    assert (counts, job["refreshAt"] > first["refreshAt"]) == ([1] * 6, True)
    assert ["if-none-match" in one.headers for one in backend.received("/help/index.html")] == [False, True]

    # A 304 cannot bring back a document that staff edited.
    data(server.api.put(f"{imports.path}/documents", json={"name": start, "contents": "Edited."}))
    job = imports.address(start, followLinks=True)
    assert (changes(backend, job)["changed"], job["refreshAt"]) == (["/help/index.html"], None)
    imports.remove(job)
    assert imports.names() == []


def test_only_a_whole_crawl_removes_pages_that_still_answer(server, backend):
    imports = Imports(server)
    start = backend.on("/docs/", page("Welcome.", "section", "other"))
    backend.on("/docs/section", section := page("Delivery.", "article"))
    backend.on("/docs/other", page("Payment."))
    backend.on("/docs/article", page("We ship to Brazil."))
    assert imports.address(start, followLinks=True)["added"] == 4

    job = imports.address(start, followLinks=True, maxPages=2)
    assert (job["unchanged"], job["kept"], len(backend.received("/docs/other"))) == (2, 2, 1)
    assert job["problems"] == [
        "No document was removed, because the site was not read to its end.",
        "The limit of 2 pages was reached. The rest were left out.",
    ]
    for trouble in (Reply("", 500), moved("/login", 302), html((SAMPLES / "spa-loading.html").read_text())):
        backend.on("/docs/section", trouble)
        job = imports.address(start, followLinks=True)
        assert (job["removed"], job["unchanged"], job["kept"], job["failed"]) == (0, 3, 1, 1)
        assert job["problems"][0] == "No document was removed, because some pages could not be read."

    backend.on("/docs/section", section)
    backend.on("/robots.txt", Reply("", 503))
    job = imports.address(start, followLinks=True)
    assert (job["error"], job["kept"]) == ("The site's robots.txt answered with status 503.", 4)

    backend.on("/robots.txt", Reply("", 404))
    backend.on("/maintenance", page("Back soon."))
    backend.on("/docs/", moved("/maintenance", 302))
    job = imports.address(start, followLinks=True)
    assert job["problems"] == ["No document was removed, because the address led to no other page."]

    backend.on("/docs/", page("Welcome.", "section"))
    job = imports.address(start, followLinks=True)
    assert changes(backend, job)["removed"] == ["/docs/other", "/maintenance"]


@pytest.mark.parametrize("start", ["/help/", "/map.xml"])
def test_a_site_that_is_down_keeps_its_documents_for_a_day(server_on, each_database, backend, start):
    server = server_on(each_database)
    imports, articles = Imports(server), [f"/help/{name}" for name in "abcd"]
    front = page("Welcome.", *articles)
    listed = sitemap("urlset", "url", *(backend.url + path for path in ["/help/", *articles]))
    backend.on("/help/", front)
    backend.on("/map.xml", listed)

    def fetched(article):
        for path in articles:
            backend.on(path, article or page(f"About {path}."))
        return imports.address(backend.url + start, followLinks=start == "/help/")

    assert fetched(None)["added"] == 5
    backend.on("/help/notice", notice := page("Back soon."))
    for outage in (moved("/help/notice", 302), notice, Reply("", 404)):
        job = fetched(outage)
        assert (job["removed"], job["problems"][0][:23]) == (0, "No document was removed")
        assert "Back soon" not in texts(imports)

    backend.on(start, "Down for maintenance.")
    assert fetched(None)["error"].startswith("The address no longer lists pages")
    backend.on(start, front if start == "/help/" else listed)
    fetched(None)
    assert paths(backend, imports.names()) == ["/help/", *articles]

    assert fetched(Reply("", 404))["removed"] == 0
    set_time(server, "import_job", "shrunk_at", -25 * 3600)
    assert fetched(Reply("", 404))["removed"] == 4


@pytest.mark.parametrize("down", [["", *"abcdefg"], [*"efg"]], ids=["site", "section"])
def test_a_notice_on_several_pages_replaces_none_of_them_for_a_day(server, backend, down):
    imports = Imports(server)
    start = backend.on("/help/", page("Welcome.", *"abcdefg"))
    for name in "abcdefg":
        backend.on(f"/help/{name}", page(f"About {name}."))
    imports.address(start, followLinks=True)
    before = texts(imports)

    for name in down:
        backend.on(f"/help/{name}", page("Back soon."))
    job = imports.address(start, followLinks=True)
    assert (job["updated"], job["removed"], job["kept"], texts(imports)) == (0, 0, len(down), before)

    set_time(server, "import_job", "shrunk_at", -25 * 3600)
    assert imports.address(start, followLinks=True)["updated"] == 1


def test_broken_links_come_to_an_end(server, backend):
    start = backend.on("/calendar", page("No events.", *(f"/calendar/{day}" for day in range(200))))
    job = Imports(server).address(start, followLinks=True, maxPages=2)
    assert job["problems"][0] == "The limit of 108 addresses was reached. The rest were left out."
    assert (job["added"], job["failed"], job["problems"][-1]) == (1, 107, "And 8 more.")


def test_a_site_sets_the_pace(server, backend):
    imports, times = Imports(server), []

    def busy_once(request):
        times.append(time.monotonic())
        return Reply("", 429, {"retry-after": "1"}) if len(times) == 1 else f"About {request.path}."

    backend.on("/robots.txt", "User-agent: aivax\nCrawl-delay: 0.2\n\nUser-agent: *\nDisallow: /")
    start = backend.on("/help", page("Welcome.", "/help/p/1", "/help/p/2"))
    backend.on("/help/p/*", busy_once)
    assert imports.address(start, followLinks=True)["added"] == 3
    # Only lower bounds, which a slow machine cannot break.
    after_refusal, between_pages = (later - earlier for earlier, later in pairwise(times))
    assert (after_refusal >= 1, between_pages >= 0.2) == (True, True)

    backend.on("/help/p/*", Reply("", 503, {"retry-after": formatdate(time.time() + 7200, usegmt=True)}))
    job = imports.address(start, followLinks=True)
    assert (job["error"][:23], job["kept"], len(backend.received("/help/p/2"))) == (
        "The site asked to wait ",
        2,
        1,
    )

    backend.on("/robots.txt", "User-agent: *\nDisallow: /help")
    assert imports.address(start, followLinks=True)["error"].startswith("The site's robots.txt forbids it.")


def test_an_address_in_a_page_is_private_only_on_the_typed_origin(server, backend):
    imports = Imports(server)
    other_origin = f"http://localhost:{backend.port}"
    backend.on("/inner*", "Not for the collection.")
    refresh = f'<meta http-equiv="Refresh" content="0;URL=\'{other_origin}/inner\'">'
    job = imports.address(backend.on("/moved", page("Moved.", head=refresh)))
    assert job["error"].endswith("localhost is not an address that this server may contact")

    backend.on("/robots.txt", f"Sitemap: {other_origin}/inner.xml")
    backend.on("/away", moved(f"{other_origin}/inner"))
    start = page("Welcome.", f"{other_origin}/inner", "/away", head=canonical(f"{other_origin}/inner"))
    assert imports.address(backend.on("/", start), followLinks=True)["added"] == 1
    assert not [one for one in backend.requests if one.headers["host"].startswith("localhost")]


@pytest.mark.parametrize(
    "options",
    [{"maxPages": 0}, {"maxPages": 5001}, {"refreshHours": 0}, {"exclude": ["https://shop.example/a"]}],
)
def test_a_bad_setting_is_named(server, backend, options):
    refused = Imports(server).post("url", json={"url": backend.url, **options})
    assert (refused.status_code, next(iter(options)) in refused.text) == (400, True)


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("/hc/en-us", "/hc/en-us/articles/1", "/hc/en-us-old"),
        ("/help/index.html", "/help/a.html", "/helpful.html"),
        ("/docs/", "/docs", "/docs/../admin"),
        ("/docs/v1.2", "/docs/v1.2/a", "/docs/v1.3/a"),
        ("/dúvidas", "/d%c3%bavidas/a", "/duvidas/a"),
    ],
)
def test_the_path_of_an_address(typed, inside, outside):
    home = addresses.cleaned(f"https://shop.example{typed}")
    scope = Scope(home, addresses.folder(home))
    found = [addresses.cleaned(f"http://www.shop.example{path}") for path in (inside, outside)]
    assert [scope.covers(url) for url in found] == [True, False]


@pytest.mark.parametrize(
    ("pattern", "matched", "spared"),
    [
        ("/help/old", "/help/old/a", "/help/older"),
        ("/help/old/*", "/help/old", "/help/older"),
        ("*.pdf", "/help/a.pdf?v=2", "/help/pdf"),
        ("*?page=*", "/help?page=2", "/help/page=2"),
        ("archive", "/help/archive/a", "/help/archived"),
    ],
)
def test_a_pattern_to_leave_out(pattern, matched, spared):
    scope = Scope("https://shop.example/", exclude=[pattern])
    assert [scope.excludes(f"https://shop.example{path}") for path in (matched, spared)] == [True, False]


def test_a_short_page_is_not_taken_for_a_shell():
    shells = [
        "Loading...",
        "# Ajuda\n\nCarregando artigos…",
        "You need to enable JavaScript to run this app.",
    ]
    pages = ["Loading bay closed", "# Loading\n\nUse dock 4.", "Open at nine", "Please wait at the desk."]
    assert [text for text in shells + pages if page_markup.is_placeholder(text)] == shells
