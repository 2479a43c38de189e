"""The child's end of the pipes to the server (see `supervisor.py`)."""

import errno
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from aivax_app.providers.local.status import Phase

NICENESS = 5


class ModelError(Exception):
    """The model cannot start, and the message tells the operator what to do about it."""

    def __init__(self, message: str, *, quote_log: bool = False) -> None:
        super().__init__(message)
        # Native libraries give their reasons only on stderr, which the server holds.
        self.quote_log = quote_log


class Parent:
    def __init__(self) -> None:
        self.request: dict[str, Any] = json.loads(sys.stdin.readline())
        # Reports get stdout to themselves: whatever a library prints goes to stderr.
        self._reports = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._last_progress: tuple[Phase, int] | None = None

    def report(self, phase: Phase, **fields: Any) -> None:
        self._reports.write(json.dumps({"phase": phase, **fields}) + "\n")

    def progress(self, phase: Phase, done: int = 0, total: int = 0) -> None:
        step = (phase, done * 100 // total if total else -1)
        if step != self._last_progress:
            self._last_progress = step
            self.report(phase, done=done, total=total)


def run(serve: Callable[[Parent], object]) -> NoReturn:
    """Call `serve`, and keep what it returns alive for as long as the server lives."""
    # Ctrl+C reaches the whole process group; the server stops us once its answers are finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(NICENESS)  # Before any thread starts: on Linux each has its own priority.
    parent = Parent()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        _server = serve(parent)
        threading.Event().wait()
    except ModelError as error:
        parent.report("failed", error=str(error), quote_log=error.quote_log)
    except Exception as error:
        traceback.print_exc()
        parent.report("failed", error=_explain(error), quote_log=False)
    os._exit(1)


def _exit_with_parent() -> None:
    # The system closes the pipe however the server ends, kill -9 included.
    sys.stdin.read()
    os._exit(0)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, or set HF_HOME to a folder on a larger disk."
    return f"{type(error).__name__}: {error}"
