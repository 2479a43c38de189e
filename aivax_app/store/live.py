"""Tells running tasks that something has happened.

An event is a hint and may be missed; the database is the truth. Events hold only what JSON can.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from aivax_app.store.database import Db, after_commit

Event = dict[str, Any]

_MAX_BACKLOG = 1000


class Subscription:
    def __init__(self) -> None:
        self._backlog: deque[Event] = deque(maxlen=_MAX_BACKLOG)
        self._arrived = asyncio.Event()

    def deliver(self, event: Event) -> None:
        self._backlog.append(event)
        self._arrived.set()

    async def take(self, seconds: float | None = None) -> list[Event]:
        """Everything since the last call, waiting for at least one event. Empty after `seconds`."""
        if not self._backlog:
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._arrived.wait()
        return self.poll()

    def poll(self) -> list[Event]:
        events = list(self._backlog)
        self._backlog.clear()
        return events


_subscriptions: dict[str, set[Subscription]] = {}


@contextmanager
def subscribe(*topics: str) -> Iterator[Subscription]:
    """Subscribe before reading the database, so that nothing falls between the two."""
    subscription = Subscription()
    for topic in topics:
        _subscriptions.setdefault(topic, set()).add(subscription)
    try:
        yield subscription
    finally:
        for topic in set(topics):
            _subscriptions[topic].discard(subscription)
            if not _subscriptions[topic]:
                del _subscriptions[topic]


def publish(topic: str, event: Event) -> None:
    for subscription in _subscriptions.get(topic, ()):
        subscription.deliver(event)


def publish_on_commit(db: Db, topic: str, event: Event) -> None:
    after_commit(db, lambda: publish(topic, event))
