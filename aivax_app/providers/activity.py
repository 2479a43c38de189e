"""Lets background work pause while a user is waiting for a model."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_CHECK_SECONDS = 0.05

_waiting = 0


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
