"""From a tap on the launcher until a slow phone's visitor can type: `python -m benchmarks.opening`."""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL

import httpx
from playwright.async_api import BrowserContext, async_playwright

from benchmarks.processes import free_port, running
from benchmarks.slow_link import SlowLink
from tests.support.far_ends.embedder import shared_embedder
from tests.support.pages.browser import CHROMIUM, PHONE
from tests.support.servers.server import ROOT, eventually

_CPU_SLOWDOWN = 4
_COLUMNS = ("Can type, ms", "Connected, ms", "Received, kB", "Sent, kB")
# Runs in the shop and in the chat's frame. Having one origin, they share the process that is throttled.
_STOPWATCH = """
const mark = (name) => (top.marks[name] ??= performance.timeOrigin + performance.now());
if (window === top) {
  window.marks = {};
  addEventListener("pointerup", () => mark("tapped"), true);
} else {
  const watcher = new MutationObserver(() => {
    if (!document.querySelector(".aivax-input")) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => mark("painted")));
  });
  watcher.observe(document, {childList: true, subtree: true});
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", ({data}) => data.includes('"serial"') && mark("connected"));
    }
  };
}
"""


@contextmanager
def serving(checkout: Path) -> Iterator[int]:
    port = free_port()

    def answers() -> bool:
        try:
            return httpx.get(f"http://127.0.0.1:{port}/demo", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with tempfile.TemporaryDirectory() as folder:
        own = {
            "PYTHONPATH": str(checkout.resolve()),
            "AIVAX_DATA_DIR": folder,
            "AIVAX_EMBEDDING_URL": shared_embedder().base_url,
        }
        command = [sys.executable, "-m", "aivax_app", "serve", "--port", port]
        with running(command, cwd=folder, env=os.environ | own, stdout=DEVNULL, stderr=DEVNULL):
            eventually(answers, 300)
            yield port


async def open_chat(profile: BrowserContext, link: SlowLink, url: str) -> tuple[float, ...]:
    """The figures of `_COLUMNS`, in a new tab."""
    page = await profile.new_page()
    await page.add_init_script(_STOPWATCH)
    await page.goto(f"{url}/demo")
    launcher = page.locator("aivax-widget .launcher")
    await launcher.wait_for()
    # A real visitor reads the page for a while, and has no connection to the chat's server left.
    link.start_afresh()
    devtools = await profile.new_cdp_session(page)
    await devtools.send("Emulation.setCPUThrottlingRate", {"rate": _CPU_SLOWDOWN})
    await launcher.tap()
    await page.wait_for_function("marks.painted && marks.connected", polling=500)
    marks = await page.evaluate("marks")
    carried = link.down.carried / 1e3, link.up.carried / 1e3
    await page.close()
    return marks["painted"] - marks["tapped"], marks["connected"] - marks["tapped"], *carried


async def measure(ports: dict[Path, int], rounds: int) -> None:
    links = {checkout: SlowLink(port) for checkout, port in ports.items()}
    urls = {checkout: await link.listen() for checkout, link in links.items()}
    runs: dict[tuple[Path, str], list[tuple[float, ...]]] = defaultdict(list)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        for _ in range(rounds):
            for checkout, link in links.items():
                async with await browser.new_context(locale="en-US", **PHONE) as profile:
                    for cache in ("cold", "warm"):
                        runs[checkout, cache].append(await open_chat(profile, link, urls[checkout]))
    print("".join(f"{name:>15}" for name in _COLUMNS))
    for (checkout, cache), figures in runs.items():
        medians = "".join(f"{statistics.median(column):>15.1f}" for column in zip(*figures, strict=True))
        print(f"{medians}  {cache} cache, {checkout}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "others", nargs="*", type=Path, help="other checkouts, which take turns with this one"
    )
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with ExitStack() as servers:
        ports = {checkout: servers.enter_context(serving(checkout)) for checkout in (ROOT, *arguments.others)}
        asyncio.run(measure(ports, arguments.rounds))


if __name__ == "__main__":
    main()
