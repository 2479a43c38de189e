"""Reflex lets a background handler outlive its socket, and has no hook for a disconnection."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

import reflex as rx

_CHECK_SECONDS = 2


class Followers:
    """At most one task for each socket, which ends when the socket goes."""

    app: rx.App

    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def run(self, socket_id: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if earlier := self._tasks.get(socket_id):
            earlier.cancel()
        task = self._tasks[socket_id] = asyncio.create_task(work())
        try:
            while not task.done() and self.is_open(socket_id):
                await asyncio.wait([task], timeout=_CHECK_SECONDS)
            if task.done() and not task.cancelled():
                task.result()
        finally:
            task.cancel()
            if self._tasks.get(socket_id) is task:
                del self._tasks[socket_id]

    def is_open(self, socket_id: str) -> bool:
        namespace = self.app.event_namespace
        return namespace is not None and socket_id in namespace.sid_to_token


followers = Followers()
claimants = Followers()
