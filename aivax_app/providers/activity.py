"""Lets background work step aside while someone is waiting for a model."""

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
    """Returns once nobody waits, or after `seconds`, so that a busy server still gets its work done."""
    for _ in range(round(seconds / _CHECK_SECONDS)):
        if not _waiting:
            return
        await asyncio.sleep(_CHECK_SECONDS)
