"""What real people and real networks do to a page: double clicks, delay, and packets that go nowhere."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from tests.support.pauses import simulate_delay

DOUBLE_CLICK_MS = 150


def double_click(locator, gap_ms=DOUBLE_CLICK_MS, touch=False):
    """Unlike `dblclick`, it lets the page redraw, so the second click lands on whatever is there."""
    page = locator.page
    expect(locator).to_be_enabled()
    locator.hover()
    box = locator.bounding_box()
    point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for count in (1, 2):
        if touch:
            page.touchscreen.tap(*point)
        else:
            page.mouse.move(*point)
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
        if count == 1:
            simulate_delay(gap_ms / 1000)


class Network:
    """A TCP relay in front of a server, so sockets suffer too. Open pages at `url`, or at `to(address)`.

    `delay` is the round trip in seconds, and may be changed at any time: load the page first, then set it.
    """

    def __init__(self, server, delay=0.0):
        self.delay = delay
        self._server = server
        self._is_down = False
        self._writers = set()
        self._started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()
        self._started.wait()

    def to(self, address):
        """The same address of the server, by way of this network."""
        return address.replace(self._server.url, self.url)

    @contextmanager
    def dropped(self):
        """Nothing arrives and nothing is closed, as in a tunnel. What was sent arrives afterwards."""
        self._run(self._flowing.clear)
        try:
            yield
        finally:
            self._run(self._flowing.set)

    @contextmanager
    def down(self):
        """Connections are cut, with whatever was on its way, and so are new ones: an outage."""
        self._is_down = True
        self._run(self._cut)
        try:
            yield
        finally:
            self._is_down = False

    def close(self):
        self._run(self._closing.set)
        self._thread.join()

    def _run(self, function):
        done = threading.Event()
        self._loop.call_soon_threadsafe(lambda: (function(), done.set()))
        done.wait()

    def _cut(self):
        for writer in self._writers:
            writer.transport.abort()
        self._writers.clear()

    async def _serve(self):
        self._loop, self._flowing, self._closing = (
            asyncio.get_running_loop(),
            asyncio.Event(),
            asyncio.Event(),
        )
        self._flowing.set()
        listener = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        self._started.set()
        await self._closing.wait()
        listener.close()
        self._cut()

    async def _connect(self, from_page, to_page):
        self._writers.add(to_page)
        with suppress(OSError, asyncio.CancelledError):
            if not self._is_down:
                from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server.port)
                self._writers.add(to_server)
                await asyncio.gather(self._carry(from_page, to_server), self._carry(from_server, to_page))
        to_page.transport.abort()

    async def _carry(self, reader, writer):
        on_its_way = asyncio.Queue()

        async def deliver():
            while True:
                due, piece = await on_its_way.get()
                await asyncio.sleep(due - self._loop.time())
                await self._flowing.wait()
                if not piece or writer.is_closing():
                    return writer.close()
                writer.write(piece)

        delivery = asyncio.create_task(deliver())
        with suppress(OSError):
            while piece := await reader.read(65536):
                on_its_way.put_nowait((self._loop.time() + self.delay / 2, piece))
        on_its_way.put_nowait((0, b""))
        await delivery


@pytest.fixture
def network(server):
    """The way to the shared server: `page.goto(network.to(url))`, then `network.delay = 0.4`."""
    network = Network(server)
    yield network
    network.close()
