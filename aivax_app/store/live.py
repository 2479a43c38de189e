"""Tells running tasks that something has happened: in this process at once, and in others through Redis.

An event is a hint and may be missed; the database is the truth. After a gap, every subscriber is sent
`{"type": "changed"}`. A topic has no spaces, and an event holds only what JSON can.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from aivax_app.core.settings import settings
from aivax_app.store.database import Db, after_commit

if TYPE_CHECKING:
    from aivax_app.store.relay import Relay

Event = Any
"""A dict, or an instance of a `typed` dataclass."""
Kind = TypeVar("Kind")

_MAX_BACKLOG = 1000
# A subscriber reads the database after a gap, so the notices are spread out over time.
_SECONDS_BETWEEN_SUBSCRIBERS = 0.01
_SECONDS_BETWEEN_GAPS = 2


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
            # Not `asyncio.timeout`, which costs several times as much at each draft.
            timer = (
                None if seconds is None else asyncio.get_running_loop().call_later(seconds, self._arrived.set)
            )
            try:
                await self._arrived.wait()
            finally:
                if timer:
                    timer.cancel()
        return self.poll()

    def poll(self) -> list[Event]:
        events = list(self._backlog)
        self._backlog.clear()
        return events


_subscriptions: dict[str, set[Subscription]] = {}
_relays: "list[Relay]" = []
_decoders: dict[str, TypeAdapter[Any]] = {}


def typed(kind: type[Kind]) -> type[Kind]:
    """Lets a dataclass be published. It becomes JSON only on its way to another replica."""
    _decoders[kind.__name__] = TypeAdapter(kind)
    return kind


@contextmanager
def subscribe(*topics: str) -> Iterator[Subscription]:
    """Subscribe before reading the database, so that no change is missed between the two."""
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
    """Never waits and never fails. Do not change `event` afterwards."""
    _deliver(topic, event)
    for relay in _relays:
        relay.send(topic, event)


def _deliver(topic: str, event: Event) -> None:
    for subscription in _subscriptions.get(topic, ()):
        subscription.deliver(event)


def _deliver_relayed(topic: str, event: dict[str, Any]) -> None:
    # An event that this version cannot decode stays a dict, which subscribers take as a hint.
    with suppress(KeyError, ValidationError):
        event = _decoders[event["type"]].validate_python(event)
    _deliver(topic, event)


def publish_on_commit(db: Db, topic: str, event: Event) -> None:
    after_commit(db, lambda: publish(topic, event))


async def is_reachable() -> bool:
    """Whether Redis answers now. True if Redis is not configured."""
    if (url := settings().redis_url) is None:
        return True
    from aivax_app.store import relay

    return await relay.answers(url)


@asynccontextmanager
async def shared_with_replicas() -> AsyncIterator[None]:
    if (url := settings().redis_url) is None:
        yield
        return
    from aivax_app.store.relay import Relay

    gap = asyncio.Event()
    relay = Relay(url, _subscriptions, _deliver_relayed, gap.set)
    await relay.start()
    _relays.append(relay)
    telling = asyncio.create_task(_tell_of_gaps(gap))
    try:
        yield
    finally:
        telling.cancel()
        _relays.remove(relay)
        await relay.close()


async def _tell_of_gaps(gap: asyncio.Event) -> None:
    while await gap.wait():
        gap.clear()
        for subscription in set[Subscription]().union(*_subscriptions.values()):
            subscription.deliver({"type": "changed"})
            await asyncio.sleep(_SECONDS_BETWEEN_SUBSCRIBERS)
        await asyncio.sleep(_SECONDS_BETWEEN_GAPS)
