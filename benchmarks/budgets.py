"""What the widget costs a page and what the idle server costs a machine: `python -m benchmarks.budgets`."""

import gzip
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import Page, Request, expect, sync_playwright

from aivax_app.ui.markdown_drafts import render_draft
from tests.support.pages.browser import CHROMIUM
from tests.support.servers.server import Server


def transferred(request: Request) -> int:
    sizes = request.sizes()
    return sizes["responseBodySize"] + sizes["responseHeadersSize"]


def requests_before_the_first_click(page: Page, server: Server) -> list[Request]:
    requests: list[Request] = []
    page.on("requestfinished", lambda request: requests.append(request))
    page.goto(f"{server.url}/demo", wait_until="networkidle")
    expect(page.locator("aivax-widget .launcher")).to_be_visible()
    return [request for request in requests if not urlsplit(request.url).path.startswith("/demo")]


def bytes_until_the_visitor_can_type(page: Page) -> Counter[str]:
    requests: list[Request] = []
    weights: Counter[str] = Counter()
    page.on("requestfinished", lambda request: requests.append(request))
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: weights.update(socket=len(data)))
    )
    page.locator("aivax-widget .launcher").click()
    chat = page.frame_locator("aivax-widget iframe")
    expect(chat.get_by_role("button", name="Shipping costs")).to_be_visible()
    expect(chat.get_by_role("textbox")).to_be_editable()
    for request in list(requests):
        name = (
            "page" if request.resource_type == "document" else PurePosixPath(urlsplit(request.url).path).name
        )
        weights[name] += transferred(request)
    return weights


def seconds_to_render_a_draft() -> float:
    """The mean CPU time over an answer of about 8 kB that grows by 20 characters at a time."""
    part = "Ferns like **shade** and `water`: see [care](https://a.example). They grow slowly in winter."
    answer = "".join(f"## Part {number}\n\n{part}\n\n- One item\n- Another item\n\n" for number in range(60))
    ends = range(0, len(answer), 20)
    render_draft(part)
    started = time.process_time()
    for end in ends:
        render_draft(answer[:end])
    return (time.process_time() - started) / len(ends)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(Path(folder)).start()
        try:
            idle_bytes = psutil.Process(server.process.pid).memory_info().rss
            loader_bytes = len(gzip.compress(server.http.get("/widget.js").content))
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
            early = {
                urlsplit(r.url).path: transferred(r) for r in requests_before_the_first_click(page, server)
            }
            weights = bytes_until_the_visitor_can_type(page)
        finally:
            server.kill()

    figures = [
        ("widget.js, kB gzip", loader_bytes / 1e3, 6),
        ("Requests before the first click", len(early), 2),
        ("Chat page until the visitor can type, kB", weights.total() / 1e3, 170),
        ("Rendering a draft, CPU ms", seconds_to_render_a_draft() * 1e3, 1),
        ("Idle server, MB RSS", idle_bytes / 1e6, 200),
    ]
    for name, measured, budget in figures:
        print(f"{name:<44}{measured:>7.1f}  of {budget}{'' if measured <= budget else '  OVER'}")
    for name, size in [*early.items(), *weights.most_common()]:
        print(f"  {size / 1e3:>6.1f} kB  {name}")
    return any(measured > budget for _, measured, budget in figures)


if __name__ == "__main__":
    sys.exit(main())
