import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

from aivax_app.core import outbound
from aivax_app.gateway.tools.builtin import open_url
from tests.support.far_ends.loopback import Reply


def test_a_page_is_fetched_through_a_redirect_and_read_in_another_process(backend, monkeypatch):
    asked = []

    def only_the_mock(reach, address):
        asked.append(reach)
        return address == "127.0.0.1"

    monkeypatch.setattr(outbound.Reach, "allows", only_the_mock)
    monkeypatch.setattr(outbound, "_clients", {})
    # This process plays the server, which must never import a parser.
    for parser in ("markdownify", "w3lib.encoding"):
        monkeypatch.setitem(sys.modules, parser, None)
    html = "<html><body><script>track()</script><p>Open 9 to 5.</p></body></html>"
    page = backend.on("/hours", Reply(html, headers={"content-type": "text/html"}))
    moved = backend.on("/old", Reply("", 301, {"location": page}))

    async def read():
        [tool] = open_url.tools(None)
        try:
            return await tool.run({"url": moved}, None)
        finally:
            await outbound.close()

    # On a thread of its own, since the browser tests leave an event loop running on this one.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, read()).result() == "Open 9 to 5."
    assert set(asked) == {outbound.Reach.PUBLIC}
