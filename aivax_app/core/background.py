"""Tasks that belong to the server and not to a request."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from sqlalchemy.exc import OperationalError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_SECONDS_BETWEEN_COMPLAINTS = 60

SHUTDOWN = "shutdown"
"""The cancellation message for work that is still running when the shutdown's grace period ends."""

_running: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
    """Runs `work` in a task that outlives the caller. A shutdown waits for it."""
    task = asyncio.create_task(work, name=work.__qualname__)
    _running.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        logger.error("%s failed", task.get_name(), exc_info=error)


async def drain(seconds: float) -> None:
    """Gives spawned work `seconds` to finish, then cancels what is left."""
    deadline = asyncio.get_running_loop().time() + seconds
    while _running and (left := deadline - asyncio.get_running_loop().time()) > 0:
        await asyncio.wait(_running, timeout=left)
    cut_short()
    if _running:
        await asyncio.wait(_running, timeout=5)


def cut_short() -> None:
    for task in _running:
        task.cancel(SHUTDOWN)


async def repeat(chore: Callable[[], Awaitable[object]], every: float) -> None:
    name, quiet_until = getattr(getattr(chore, "func", chore), "__name__", chore), 0.0
    while True:
        try:
            await chore()
        except OperationalError as error:
            if time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + _SECONDS_BETWEEN_COMPLAINTS
                logger.error("%s waits for the database: %s", name, error.orig)
        except Exception:
            logger.exception("%s failed and will be tried again", name)
        await asyncio.sleep(every)
