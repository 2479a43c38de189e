"""A database that is down and a disk that is full: recognising them, and retrying until they are back."""

import asyncio
import errno
import logging
import tempfile
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sqlalchemy.exc import DBAPIError, OperationalError

from aivax_app.core.settings import settings

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 2
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota or a file size limit as a failed write.
_SQLITE_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRES_NO_ROOM = "53100"
_PROBE_BYTES = 1_000_000


async def outlasting(work: Callable[[], Awaitable[Result]], seconds: float = 30) -> Result:
    """Retries `work` until the database is back. For writes that no caller will repeat.

    `work` must be safe to run twice: a transaction that seemed to fail may have committed.
    """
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


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, DBAPIError):
        return (
            getattr(error.orig, "sqlite_errorname", None) in _SQLITE_NO_ROOM
            or getattr(error.orig, "sqlstate", None) == _POSTGRES_NO_ROOM
        )
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def disk_has_room() -> bool:
    """Blocking. Tries a write, because the count of free bytes ignores quotas."""
    try:
        with tempfile.TemporaryFile(dir=settings().data_dir) as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError:
        return False
    return True
