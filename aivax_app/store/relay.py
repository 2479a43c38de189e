"""Carries live events between replicas over one Redis channel. Imported only when Redis is set.

A message is a line that names its sender, then a line for each event: its topic, a space and its JSON.
Redis buffers nothing. A sender that may have dropped events adds the line `lost`, and a receiver that was
disconnected tells its own subscribers of the gap.
"""

import asyncio
import json
import logging
from collections.abc import Callable, Container
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.client import PubSub
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from aivax_app.core.errors import StartupError
from aivax_app.store.columns import new_id
from aivax_app.store.secrets import derive

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3
_RETRY_SECONDS = 0.5
# Events published within this time are sent as one message.
_BATCH_SECONDS = 0.005
_MAX_WAITING = 10_000
_LOST = b"lost"
_TROUBLE = (RedisError, OSError)


def connect(url: str) -> Redis:
    try:
        client = Redis.from_url(
            url.strip(),
            socket_timeout=_PATIENCE_SECONDS,
            socket_connect_timeout=_PATIENCE_SECONDS,
            # No retries: the library would resubscribe silently, and hide that events were missed.
            retry=Retry(NoBackoff(), 0),
        )
        client.connection_pool.make_connection()  # Refuses an unknown option in the address.
    except (ValueError, TypeError, RedisError):
        raise StartupError("AIVAX_REDIS_URL must look like redis://user:password@host:6379.") from None
    return client


async def answers(url: str) -> bool:
    try:
        async with connect(url) as client:
            return bool(await client.execute_command("PING"))
    except _TROUBLE:
        return False


def _encoded(event: object) -> dict[str, Any]:
    return {"type": type(event).__name__, **vars(event)}


class Relay:
    def __init__(
        self,
        url: str,
        topics: Container[str],
        deliver: Callable[[str, Any], None],
        missed: Callable[[], None],
    ) -> None:
        """Calls `deliver` with others' events on `topics`, and `missed` when some may have been lost."""
        self._redis = connect(url)
        self._topics, self._deliver, self._missed = topics, deliver, missed
        # Redis's channels ignore the database number, so installations that share a server need their own.
        self._channel = f"aivax:{derive('live events').hex()[:16]}"
        self._name = new_id().encode()
        self._waiting: list[tuple[str, Any]] = []
        self._has_lost = False
        self._has_work = asyncio.Event()
        self._is_listening = True
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        try:
            await self._redis.publish(self._channel, self._name)
            inbox = await self._subscribe()
        except _TROUBLE as error:
            await self._redis.aclose()
            raise StartupError(f"Cannot use the Redis server of AIVAX_REDIS_URL: {error}") from None
        self._tasks = [asyncio.create_task(self._keep_sending()), asyncio.create_task(self._listen(inbox))]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self._flush()
        await self._redis.aclose()

    def send(self, topic: str, event: Any) -> None:
        if len(self._waiting) < _MAX_WAITING:
            self._waiting.append((topic, event))
        else:
            self._has_lost = True
        self._has_work.set()

    async def _keep_sending(self) -> None:
        while await self._has_work.wait():
            self._has_work.clear()
            await self._flush()
            await asyncio.sleep(_RETRY_SECONDS if self._has_lost else _BATCH_SECONDS)

    async def _flush(self) -> None:
        lines = [self._name, *([_LOST] if self._has_lost else [])]
        lines += (f"{topic} {json.dumps(event, default=_encoded)}".encode() for topic, event in self._waiting)
        self._waiting, self._has_lost = [], False
        try:
            await self._redis.publish(self._channel, b"\n".join(lines))
        except _TROUBLE:
            self._has_lost = True
            self._has_work.set()
        except asyncio.CancelledError:
            self._has_lost = True
            raise

    async def _subscribe(self) -> PubSub:
        inbox = self._redis.pubsub()
        try:
            await inbox.subscribe(self._channel)
            if not await inbox.get_message(timeout=_PATIENCE_SECONDS):
                raise TimeoutError("It does not answer.")
        except BaseException:
            await inbox.aclose()
            raise
        return inbox

    async def _listen(self, inbox: PubSub | None) -> None:
        while True:
            try:
                if inbox is None:
                    inbox = await self._subscribe()
                    logger.info("Redis is back")
                    self._is_listening = True
                    self._missed()
                async with inbox:
                    await self._receive(inbox)
            except _TROUBLE as error:
                if self._is_listening:
                    logger.warning("Redis is away, so pages follow the database, more slowly: %s", error)
                inbox, self._is_listening = None, False
                self._missed()
                await asyncio.sleep(_RETRY_SECONDS)

    async def _receive(self, inbox: PubSub) -> None:
        while True:
            message = await inbox.get_message(timeout=_PATIENCE_SECONDS)
            if message is None:
                # Pings, because a connection to a host that has vanished looks like a quiet one.
                await inbox.ping()
                if (message := await inbox.get_message(timeout=_PATIENCE_SECONDS)) is None:
                    raise TimeoutError("It does not answer.")
            if message["type"] == "message" and not message["data"].startswith(self._name):
                self._unpack(message["data"])

    def _unpack(self, message: bytes) -> None:
        for line in message.split(b"\n")[1:]:
            topic, _, event = line.partition(b" ")
            if line == _LOST:
                self._missed()
            elif (name := topic.decode()) in self._topics:
                self._deliver(name, json.loads(event))
