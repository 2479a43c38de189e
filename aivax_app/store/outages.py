"""For work that nobody would ask for again, and so must outlast a restart of the database or a full disk."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sqlalchemy.exc import OperationalError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 2


async def outlasting(work: Callable[[], Awaitable[Result]], seconds: float = 30) -> Result:
    """Repeats `work` while the database fails. A transaction that seemed to fail may have committed."""
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE_SECONDS
    while True:
        try:
            return await work()
        except OperationalError as error:
            if time.monotonic() >= deadline:
                raise
            if pause == _FIRST_PAUSE_SECONDS:
                logger.warning("Waiting for the database: %s", error.orig)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
