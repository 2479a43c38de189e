"""Runs heavy or untrusted parsing in a child process, so that a bad file costs the server nothing."""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from aivax_app.core.errors import InvalidInput

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

MAX_CHILDREN = min(4, max(2, (os.cpu_count() or 2) // 2))

_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


class IsolationFailed(InvalidInput):
    """The child gave no result. `code` is `too_slow`, `out_of_memory` or `crashed`."""


async def run_isolated(
    function: Callable[..., Result], *args: Any, seconds: float = 60, megabytes: int = 1024
) -> Result:
    """`function` is a module-level one that imports its heavy libraries inside its body.

    Arguments and result are pickled. An `AivaxError` or a full disk is raised again here; any other
    ending is `IsolationFailed`. `seconds` does not count the wait for a free slot.
    """
    request = await asyncio.to_thread(pickle.dumps, (function, args))
    async with _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MAX_CHILDREN)):
        reply = await _run(request, seconds, megabytes)
    killed: Any = ("crashed", "It was killed.")
    ending, value = await asyncio.to_thread(pickle.loads, reply) if reply else killed
    if ending == "returned":
        return value
    if ending == "refused":
        kind, fields = value
        # Rebuilt without its constructor, whose arguments differ from one error to the next.
        error = kind.__new__(kind, fields["message"])
        vars(error).update(fields)
        raise error
    if ending == "disk_full":
        raise OSError(value, os.strerror(value))
    if ending == "out_of_memory":
        raise IsolationFailed(f"Reading it needs more than {megabytes:,} MB of memory.", code=ending)
    logger.warning("%s failed in its own process: %s", function.__qualname__, value)
    raise IsolationFailed("It could not be read. It may be damaged.", code="crashed")


async def _run(request: bytes, seconds: float, megabytes: int) -> bytes:
    # The child finds modules where this process does, and nowhere else.
    search_path = os.pathsep.join(str(Path(entry)) for entry in sys.path)
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", f"{__package__}.isolated_child", str(seconds), str(megabytes)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        async with asyncio.timeout(seconds):
            reply, _ = await child.communicate(request)
    except TimeoutError:
        raise IsolationFailed(f"Reading it takes longer than {seconds:g} s.", code="too_slow") from None
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    return reply if child.returncode == 0 else b""
