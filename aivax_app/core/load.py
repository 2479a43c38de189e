"""Load shedding: a busy process first streams in larger steps, and then refuses new answers.

Background work gives way while a user is waiting for a model.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from aivax_app.core.errors import Overloaded
from aivax_app.core.settings import settings

_LONGEST_PAUSE_SECONDS = 2
_CHECK_SECONDS = 0.05

_STALLED_AFTER_SECONDS = 2
_MOST_WITH_STALLED = 3
"""Times AIVAX_MAX_ANSWERS. A stalled answer costs memory and two sockets, but no CPU."""

_answers = 0
_waiting = 0
_waits: "set[Wait]" = set()


class Wait:
    """Tracks whether an answer has stalled. A stalled one counts only against its own gateway's limit."""

    def __init__(self, gateway_id: str) -> None:
        self.gateway_id = gateway_id
        self.stalls_at = 0.0

    def hear(self) -> None:
        self.stalls_at = time.monotonic() + _STALLED_AFTER_SECONDS

    @contextmanager
    def counted(self) -> Iterator[None]:
        _waits.add(self)
        try:
            yield
        finally:
            _waits.discard(self)


class Place:
    """One of the AIVAX_MAX_ANSWERS slots, held from an answer's admission until `release`."""

    def __init__(self, *, always: bool = False) -> None:
        global _answers
        if not always:
            expect_room()
        _answers += 1
        self._is_held = True
        self._may_refuse = not always

    def expect_room_for(self, gateway_id: str) -> None:
        """Checks the limit again for this gateway. Call it before anything is stored."""
        if self._may_refuse:
            _expect_room(_answers - 1, gateway_id)

    def release(self, _: object = None) -> None:
        global _answers
        _answers -= self._is_held
        self._is_held = False

    @contextmanager
    def released_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.release()
            raise


def expect_room() -> None:
    _expect_room(_answers, None)


def _expect_room(running: int, gateway_id: str | None) -> None:
    most = settings().max_answers
    if running < most:
        return
    stalled = stalled_by_gateway()
    own = stalled[gateway_id] if gateway_id else 0
    # At the hard cap, only gateways with many stalled answers are refused, so a healthy one still answers.
    is_hoarding = running >= most * _MOST_WITH_STALLED and own >= max(1, most // 10)
    if running - (stalled.total() - own) >= most or is_hoarding:
        if settings().metrics_token:
            from aivax_app.core import metrics

            metrics.overload_refusals.inc()
        raise Overloaded("The server is writing as many answers as it can. Try again in a moment.")


def stalled_by_gateway() -> Counter[str]:
    moment = time.monotonic()
    # Copied, because admission calls this from the database's thread.
    return Counter(wait.gateway_id for wait in tuple(_waits) if wait.stalls_at < moment)


def pause(updates_per_second: float) -> float:
    """How long each answer waits between updates, for all of them together to keep to this rate."""
    return min(_answers / updates_per_second, _LONGEST_PAUSE_SECONDS)


@asynccontextmanager
async def someone_waits() -> AsyncIterator[None]:
    global _waiting
    _waiting += 1
    try:
        yield
    finally:
        _waiting -= 1


async def give_way(seconds: float) -> None:
    """Waits until no user is waiting, but at most `seconds`, so that a busy server still gets work done."""
    for _ in range(round(seconds / _CHECK_SECONDS)):
        if not _waiting:
            return
        await asyncio.sleep(_CHECK_SECONDS)
