"""The messengers' two queues. Each keeps a chat's rows in order."""

from typing import Any

from aivax_app.channels.tables import Inbound, Outbound, Queued
from aivax_app.core import load
from aivax_app.jobs.queues import Queue, Row, Work
from aivax_app.store.database import Db

_AT_ONCE = 100
_MOST_STALLED = 2000


def _at_once() -> int:
    # Chats stalled on a silent model provider get extra slots, so that they do not block the others.
    return _AT_ONCE + min(load.stalled_by_gateway().total(), _MOST_STALLED)


ANSWERS = Queue("answer", Inbound, key="chat_id", together="batch", at_once=_at_once)
REPLIES = Queue(
    "reply", Outbound, key="chat_id", together="reply_id", counters=("timeouts",), at_once=_at_once
)

_BY_TABLE: dict[type, Queue[Any]] = {Inbound: ANSWERS, Outbound: REPLIES}


def wake(db: Db, queue: type[Queued]) -> None:
    _BY_TABLE[queue].wake(db)


def held(db: Db, claimed: Row) -> Row | None:
    return _BY_TABLE[type(claimed)].held(db, claimed)


async def serve(queue: type[Row], work: Work[Row]) -> None:
    await _BY_TABLE[queue].serve(work)
