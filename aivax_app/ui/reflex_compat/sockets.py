"""Background handlers that last as long as a socket. Reflex has no disconnect hook, so this polls."""

import asyncio
from collections.abc import Callable, Coroutine
from contextvars import Context
from typing import Any

import reflex as rx
from pydantic_core import to_json

_CHECK_SECONDS = 2


class Followers:
    """At most one task for each socket, which ends when the socket goes."""

    app: rx.App

    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._watching: asyncio.Task[None] | None = None

    async def run(self, socket_id: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if earlier := self._tasks.get(socket_id):
            earlier.cancel()
        task = self._tasks[socket_id] = asyncio.create_task(work())
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._cancel_disconnected(), context=Context())
        try:
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()
        finally:
            task.cancel()
            if self._tasks.get(socket_id) is task:
                del self._tasks[socket_id]

    async def _cancel_disconnected(self) -> None:
        while self._tasks:
            await asyncio.sleep(_CHECK_SECONDS)
            for socket_id, task in self._tasks.items():
                if not self.is_open(socket_id):
                    task.cancel()

    def is_open(self, socket_id: str) -> bool:
        namespace = self.app.event_namespace
        return namespace is not None and socket_id in namespace.sid_to_token

    async def emit(self, socket_id: str, name: str, arguments: list[Any]) -> None:
        """Sends an event of our own, in order with Reflex's. Socket.IO's `emit` would start a task for it."""
        assert self.app.sio
        assert self.app.event_namespace
        namespace = self.app.event_namespace.namespace
        if transport_id := self.app.sio.manager.eio_sid_from_sid(socket_id, namespace):
            await self.app.sio.eio.send(transport_id, f"2{namespace},{to_json([name, *arguments]).decode()}")


followers = Followers()
claimants = Followers()
