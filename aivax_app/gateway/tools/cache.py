"""Remembers what was fetched for a while. Requests that want it at the same moment share one fetch."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_FAILURE_SECONDS = 5


@dataclass
class _Entry(Generic[Value]):
    task: asyncio.Task[Value]
    since: float


class Cache(Generic[Value]):
    def __init__(self, size: int = 256) -> None:
        self._size = size
        self._entries: dict[Hashable, _Entry[Value]] = {}

    async def get(
        self, key: Hashable, seconds: float, load: Callable[[], Coroutine[Any, Any, Value]]
    ) -> Value:
        """A failure is remembered briefly too, and an expired value is never served in its place."""
        if not seconds:
            return await load()
        entry = self._entries.pop(key, None)
        if entry is None or _expired(entry, seconds):
            entry = _started(load())
        self._entries[key] = entry
        if len(self._entries) > self._size:
            del self._entries[next(iter(self._entries))]
        return await asyncio.shield(entry.task)

    async def put(self, key: Hashable, value: Value) -> None:
        self._entries.pop(key, None)
        await self.get(key, math.inf, lambda: asyncio.sleep(0, value))

    def forget(self, key: Hashable, is_stale: Callable[[Value], bool]) -> None:
        task = self._entries[key].task if key in self._entries else None
        if task and task.done() and not task.cancelled() and not task.exception() and is_stale(task.result()):
            del self._entries[key]


def _started(loading: Coroutine[Any, Any, Value]) -> _Entry[Value]:
    entry = _Entry(asyncio.create_task(loading), time.monotonic())

    def finished(task: asyncio.Task[Value]) -> None:
        entry.since = time.monotonic()
        # Reading the exception keeps asyncio from logging it when every waiter has left.
        if not task.cancelled():
            task.exception()

    entry.task.add_done_callback(finished)
    return entry


def _expired(entry: _Entry[Any], seconds: float) -> bool:
    if not entry.task.done():
        return False
    if entry.task.cancelled():
        return True
    lifetime = min(seconds, _FAILURE_SECONDS) if entry.task.exception() else seconds
    return time.monotonic() - entry.since >= lifetime
