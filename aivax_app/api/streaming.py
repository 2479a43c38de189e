"""Server-sent events, written as fast as they come and kept alive while they do not."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import pydantic_core
from fastapi.responses import StreamingResponse

KEEP_ALIVE_SECONDS = 15


def data_line(value: Any) -> bytes:
    text = pydantic_core.to_json(value)
    if not text.isascii():
        # Legal in JSON, but some clients split lines at these.
        for character in "\u2028\u2029\x85":
            text = text.replace(character.encode(), b"\\u%04x" % ord(character))
    return b"data: %b\n\n" % text


class EventStream:
    """Events that pile up while the caller reads slowly go out together."""

    def __init__(self, *, keep_alive: bool = True) -> None:
        self._patience = KEEP_ALIVE_SECONDS if keep_alive else None
        self._pending: list[bytes] = []
        self._ready = asyncio.Event()
        self._ended = False

    def send(self, value: Any) -> None:
        self._pending.append(data_line(value))
        self._ready.set()

    def end(self, last: bytes = b"") -> None:
        self._pending.append(last)
        self._ended = True
        self._ready.set()

    def response(self, on_close: Callable[[], object]) -> StreamingResponse:
        headers = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._chunks(on_close), media_type="text/event-stream", headers=headers)

    async def _chunks(self, on_close: Callable[[], object]) -> AsyncIterator[bytes]:
        try:
            while self._pending or not self._ended:
                if not self._pending:
                    self._ready.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(self._patience):
                            await self._ready.wait()
                chunk = b"".join(self._pending) if self._pending else b": keep-alive\n\n"
                self._pending.clear()
                yield chunk
        finally:
            on_close()
