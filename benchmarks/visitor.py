"""A chat page without the browser: the same events, over the same socket."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.upstream import answer_of
from tests.support.pages.live_draft import LiveDraft

_ROOT = "reflex___state____state"
_CHAT = f"{_ROOT}.aivax_app___ui___chat___state____chat_state"
_PAGE = {"tab": "bench", "address": "https://ferns.example/shop"}
_PATIENCE_SECONDS = 60
_MASK_BYTES = 4


@dataclass(frozen=True)
class Answer:
    seconds: float
    first_words_seconds: float
    updates: int
    """Drafts with text that the page received, and the stored answer."""
    longest_pause_seconds: float
    socket_bytes: int
    """In both directions, with the WebSocket's own headers."""

    @property
    def updates_per_second(self) -> float:
        """From the first words until the stored answer."""
        return (self.updates - 1) / (self.seconds - self.first_words_seconds) if self.updates > 1 else 0


class Refused(Exception):
    pass


def _on_the_wire(frame: str) -> int:
    size = len(frame.encode())
    return size + (2 if size < 126 else 4 if size < 65_536 else 10)


class Visitor:
    last_html = ""

    def __init__(self, http: aiohttp.ClientSession, talk_url: str) -> None:
        self._http = http
        self._origin, _, key = talk_url.partition("/chat/")
        self._path, self._token = f"/chat/{key}", str(uuid4())
        self._updates: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._draft, self._drafted_at, self._bytes = LiveDraft(), list[float](), 0

    async def arrive(self) -> "Visitor":
        address = f"{self._origin}/_event/?EIO=4&transport=websocket&token={self._token}"
        self._socket = await self._http.ws_connect(address, max_msg_size=0)
        await self._socket.receive()
        await self._socket.send_str("40/_event,")
        await self._socket.receive()
        self._listening = asyncio.create_task(self._listen())
        await self._emit(f"{_ROOT}.hydrate_and_load")
        await self._until(lambda update: bool(update.get("connection")))
        await self._emit(f"{_CHAT}.resume", visitor={"visit": 0})
        await self._until(lambda update: bool(update.get("change")))
        await self._emit(f"{_CHAT}.describe", page=_PAGE)
        return self

    @property
    def is_connected(self) -> bool:
        return not self._listening.done()

    async def leave(self) -> None:
        await self._socket.close()
        await self._listening

    async def ask(self, words: int, gap: float = 0, shape: str = "paragraphs") -> Answer:
        """Checks that the whole answer came."""
        started, said = time.perf_counter(), []
        self._drafted_at, self._bytes = [], 0

        def is_answered(update: dict[str, Any]) -> bool:
            if update.get("refusal") or update.get("problem"):
                raise Refused(update.get("problem"))
            change = update.get("change") or {}
            said.extend(change.get("said", ()))
            for bubble in change.get("add", ()):
                self.last_html = self._draft.whole(bubble["content"])
            return bool(said) and said[-1]["role"] == "assistant"

        message = {"id": uuid4().hex, "text": f"{words} {gap} {shape} Where do ferns grow?", "fileIds": []}
        await self._emit(f"{_CHAT}.send", message=message, visitor={"visit": 0}, page=_PAGE)
        await self._until(is_answered)
        times = [*self._drafted_at, time.perf_counter()]
        assert said[-1]["text"] == answer_of(words, shape), said[-1]
        pause = max((later - earlier for earlier, later in pairwise(times)), default=0)
        return Answer(times[-1] - started, times[0] - started, len(times), pause, self._bytes)

    async def _until(self, wanted: Callable[[dict[str, Any]], bool]) -> None:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not wanted(await self._updates.get()):
                pass

    async def _emit(self, name: str, **payload: Any) -> None:
        route = {"pathname": self._path, "asPath": self._path, "query": {}}
        event = {"name": name, "payload": payload, "token": self._token, "router_data": route}
        frame = "42/_event," + json.dumps(["event", event])
        self._bytes += _on_the_wire(frame) + _MASK_BYTES
        await self._socket.send_str(frame)

    async def _listen(self) -> None:
        async for frame in self._socket:
            self._bytes += _on_the_wire(str(frame.data))
            if frame.data == "2":
                with suppress(ConnectionError):  # A ping can arrive as the visitor leaves.
                    await self._socket.send_str("3")
            elif str(frame.data).startswith('42/_event,["draft",'):
                self._draft.update(*json.loads(frame.data.removeprefix("42/_event,"))[1:])
                if self._drafted_at or self._draft.html:
                    self._drafted_at.append(time.perf_counter())
            elif str(frame.data).startswith("42/_event,"):
                delta = json.loads(frame.data.removeprefix("42/_event,"))[1].get("delta") or {}
                changed = delta.get(_CHAT, {})
                self._updates.put_nowait(
                    {name.removesuffix("_rx_state_"): to for name, to in changed.items()}
                )
