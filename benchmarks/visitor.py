"""A chat page without the browser: the same events, over the same socket."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.upstream import word

_ROOT = "reflex___state____state"
_CHAT = f"{_ROOT}.aivax_app___ui___chat___state____chat_state"
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Answer:
    seconds: float
    first_words_seconds: float
    updates: int


class Refused(Exception):
    pass


class Visitor:
    def __init__(self, http: aiohttp.ClientSession, talk_url: str) -> None:
        self._http = http
        self._origin, _, key = talk_url.partition("/chat/")
        self._path, self._token = f"/chat/{key}", str(uuid4())
        self._updates: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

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
        return self

    @property
    def is_connected(self) -> bool:
        return not self._listening.done()

    async def leave(self) -> None:
        await self._socket.close()
        await self._listening

    async def ask(self, words: int, gap: float = 0) -> Answer:
        """Checks that the whole answer came."""
        started, drafts, said = time.perf_counter(), [], []

        def is_answered(update: dict[str, Any]) -> bool:
            if update.get("refusal") or update.get("problem"):
                raise Refused(update.get("problem"))
            if update.get("draft_html"):
                drafts.append(time.perf_counter() - started)
            said.extend((update.get("change") or {}).get("said", ()))
            return bool(said) and said[-1]["role"] == "assistant"

        message = {"id": uuid4().hex, "text": f"{words} {gap} Where do ferns grow?", "fileIds": []}
        await self._emit(f"{_CHAT}.send", message=message, visitor={"visit": 0}, page={"tab": "bench"})
        await self._until(is_answered)
        assert said[-1]["text"] == "".join(map(word, range(words))), said[-1]
        seconds = time.perf_counter() - started
        return Answer(seconds, drafts[0] if drafts else seconds, len(drafts))

    async def _until(self, wanted: Callable[[dict[str, Any]], bool]) -> None:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not wanted(await self._updates.get()):
                pass

    async def _emit(self, name: str, **payload: Any) -> None:
        route = {"pathname": self._path, "asPath": self._path, "query": {}}
        event = {"name": name, "payload": payload, "token": self._token, "router_data": route}
        await self._socket.send_str("42/_event," + json.dumps(["event", event]))

    async def _listen(self) -> None:
        async for frame in self._socket:
            if frame.data == "2":
                await self._socket.send_str("3")
            elif str(frame.data).startswith("42/_event,"):
                delta = json.loads(frame.data.removeprefix("42/_event,"))[1].get("delta") or {}
                changed = delta.get(_CHAT, {})
                self._updates.put_nowait(
                    {name.removesuffix("_rx_state_"): to for name, to in changed.items()}
                )
