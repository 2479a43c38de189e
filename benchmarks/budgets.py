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

from aivax_app.ui.markdown_drafts import DraftRenderer
from tests.support.pages.browser import CHROMIUM
from tests.support.servers.server import Server

_QUIET_MS = 2000
# Browsers ask for Brotli only over https and from localhost. Under this name, they ask for gzip.
_PLAIN_HOST = "chat.test"
_CHROMIUM_FLAGS = [f"--host-resolver-rules=MAP {_PLAIN_HOST} 127.0.0.1", "--no-proxy-server"]


def transferred(request: Request) -> int:
    sizes = request.sizes()
    return sizes["responseBodySize"] + sizes["responseHeadersSize"]


def requests_before_the_first_click(page: Page, origin: str) -> dict[str, int]:
    requests: list[Request] = []
    page.on("requestfinished", lambda request: requests.append(request))
    page.goto(f"{origin}/demo", wait_until="networkidle")
    expect(page.locator("aivax-widget .launcher")).to_be_visible()
    sizes = {urlsplit(request.url).path: transferred(request) for request in requests}
    return {path: size for path, size in sizes.items() if not path.startswith("/demo")}


def bytes_to_open_the_chat(page: Page) -> Counter[str]:
    """The visitor can type before the socket has opened, so this counts on until nothing more arrives."""
    requests: list[Request] = []
    frames: list[str | bytes] = []
    page.on("requestfinished", lambda request: requests.append(request))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.locator("aivax-widget .launcher").click()
    chat = page.frame_locator("aivax-widget iframe")
    expect(chat.get_by_role("button", name="Shipping costs")).to_be_visible()
    expect(chat.get_by_role("textbox")).to_be_editable()
    arrived = 0
    while not frames or arrived != len(requests) + len(frames):
        arrived = len(requests) + len(frames)
        page.wait_for_timeout(_QUIET_MS)
    weights = Counter(socket=sum(len(one.encode() if isinstance(one, str) else one) for one in frames))
    for request in requests:
        is_page = request.resource_type == "document"
        weights["page" if is_page else PurePosixPath(urlsplit(request.url).path).name] += transferred(request)
    return weights


def seconds_to_render_a_draft() -> float:
    """The mean CPU time over an answer of about 8 kB that grows by 20 characters at a time."""
    part = "Ferns like **shade** and `water`: see [care](https://a.example). They grow slowly in winter."
    answer = "".join(f"## Part {number}\n\n{part}\n\n- One item\n- Another item\n\n" for number in range(60))
    ends = range(0, len(answer), 20)
    renderer = DraftRenderer()
    renderer.render(part)
    started = time.process_time()
    for end in ends:
        renderer.render(answer[:end])
    return (time.process_time() - started) / len(ends)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(Path(folder)).start()
        try:
            idle_bytes = psutil.Process(server.process.pid).memory_info().rss
            loader_bytes = len(gzip.compress(server.http.get("/widget.js").content))
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_CHROMIUM_FLAGS)
            page, plain_page = browser.new_page(locale="en-US"), browser.new_page(locale="en-US")
            early = requests_before_the_first_click(page, server.url)
            weights = bytes_to_open_the_chat(page)
            requests_before_the_first_click(plain_page, f"http://{_PLAIN_HOST}:{server.port}")
            plain_weights = bytes_to_open_the_chat(plain_page)
        finally:
            server.kill()

    figures = [
        ("widget.js, kB gzip", loader_bytes / 1e3, 6),
        ("Requests before the first click", len(early), 2),
        ("Chat page, kB", weights.total() / 1e3, 60),
        ("Chat page over plain http, kB", plain_weights.total() / 1e3, 60),
        ("Rendering a draft, CPU ms", seconds_to_render_a_draft() * 1e3, 1),
        ("Idle server, MB RSS", idle_bytes / 1e6, 200),
    ]
    for name, measured, budget in figures:
        print(f"{name:<44}{measured:>7.1f}  of {budget}{'' if measured <= budget else '  OVER'}")
    for name, size in early.items():
        print(f"  {size / 1e3:>6.1f} kB  {name}")
    for name, size in weights.most_common():
        print(f"  {size / 1e3:>6.1f} kB  {name} ({plain_weights[name] / 1e3:.1f} over plain http)")
    return any(measured > budget for _, measured, budget in figures)


if __name__ == "__main__":
    sys.exit(main())
