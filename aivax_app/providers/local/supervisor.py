"""Starts a model's child process on first use, follows its progress and replaces it after a crash.

The child gets one JSON line on stdin, which then stays open: its closing tells the child that the server
is gone. The child answers with JSON lines on stdout (see `worker/parent.py`). A thread reads them, so
a model is tied to no event loop and to no caller.

A model that `sleeps` ends its process when it has long been idle, and starts another on its next use.
"""

import asyncio
import json
import logging
import math
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import aivax_app
from aivax_app.core.errors import ProviderFailed
from aivax_app.providers.local.status import ModelStatus

logger = logging.getLogger(__name__)

CHAT_WORKER = "aivax_app.providers.local.worker.chat"
CRASH_LIMIT = 3
CRASH_WINDOW_SECONDS = 300
CRASH_PAUSE_SECONDS = 60
LOG_EVERY_PERCENT = 5
WAKE_SECONDS = 10


@dataclass(frozen=True)
class LocalEndpoint:
    """An OpenAI-compatible server on loopback. `base_url` ends in `/v1`."""

    base_url: str
    api_key: str = field(repr=False)
    model: str


class LocalModel:
    """`source` gives a Hugging Face repository or a GGUF path; `worker` is the module that serves it."""

    def __init__(
        self,
        source: Callable[[], str],
        *,
        worker: str = CHAT_WORKER,
        context_size: int = 4096,
        threads: Callable[[], int | None] = lambda: None,
        sleeps: bool = False,
    ) -> None:
        # Shrinks once loaded, if the model was trained for less.
        self.context_size = context_size
        self._threads = threads
        self._source = source
        self._worker = worker
        self._lock = threading.Lock()
        self._run: _Run | None = None
        self._crashes: deque[float] = deque(maxlen=CRASH_LIMIT)
        self._sleeps = sleeps
        self._has_slept = False
        self._users = 0
        self._last_used = 0.0

    @property
    def status(self) -> ModelStatus:
        if run := self._run:
            return run.status
        return ModelStatus("asleep" if self._has_slept else "idle", _short_name(self._source()))

    def start(self) -> None:
        """Get the model ready in the background. Failures show in `status`."""
        with suppress(ProviderFailed):
            self._live_run()

    async def endpoint(self) -> LocalEndpoint:
        """Wait until the model can answer. Ask again for each request: a restart changes the address."""
        run = self._live_run()
        endpoint = await asyncio.wrap_future(run.outcome)
        if endpoint is None:
            raise ProviderFailed(run.status.describe())
        self.context_size = run.context_size
        return endpoint

    async def wake(self) -> None:
        """Wait for a sleeping model to load. Call it before a short timeout, which waking would use up."""
        if self._has_slept and self.status.phase in ("asleep", "loading"):
            with suppress(ProviderFailed, TimeoutError):  # The request that follows reports the cause.
                await asyncio.wait_for(self.endpoint(), WAKE_SECONDS)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the model from sleeping during a request, however long that takes."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                self._last_used = time.monotonic()

    async def close(self) -> None:
        """Stop the child. A later call to `endpoint` starts a new one."""
        with self._lock:
            run, self._run = self._run, None
            self._crashes.clear()
            self._has_slept = False
        if run:
            await asyncio.to_thread(run.stop)

    def _live_run(self) -> "_Run":
        with self._lock:
            self._last_used = time.monotonic()
            if self._run and self._run.alive:
                return self._run
            if self._run and (pause := self._crash_pause()):
                raise ProviderFailed(
                    f"{self._run.status.describe()} After {CRASH_LIMIT} crashes it is paused for {pause} s.",
                    retry_after=pause,
                )
            self._run = _Run(
                self._worker, self._source().strip(), self.context_size, self._threads(), self._crashes.append
            )
            if self._sleeps and (seconds := _idle_seconds()):
                threading.Thread(target=self._sleep_when_idle, args=(self._run, seconds), daemon=True).start()
            return self._run

    def _sleep_when_idle(self, run: "_Run", seconds: float) -> None:
        run.outcome.result()  # A download is not idleness.
        left = seconds
        while not run.ends_within(left):
            with self._lock:
                if self._run is not run:
                    return
                left = seconds if self._users else self._last_used + seconds - time.monotonic()
                if left > 0:
                    continue
                self._run, self._has_slept = None, True
            run.stop()
            logger.info(ModelStatus("asleep", run.status.name).describe())

    def _crash_pause(self) -> int:
        if len(self._crashes) < CRASH_LIMIT or self._crashes[-1] - self._crashes[0] > CRASH_WINDOW_SECONDS:
            return 0
        return max(0, math.ceil(self._crashes[-1] + CRASH_PAUSE_SECONDS - time.monotonic()))


class _Run:
    """The life of one child process."""

    def __init__(
        self,
        worker: str,
        source: str,
        context_size: int,
        threads: int | None,
        on_crash: Callable[[float], None],
    ) -> None:
        self.status = ModelStatus("loading", _short_name(source))
        self.context_size = context_size
        self._threads = threads
        self.outcome: Future[LocalEndpoint | None] = Future()
        # A running future cannot be cancelled, so one caller giving up leaves the others waiting.
        self.outcome.set_running_or_notify_cancel()
        self._api_key = secrets.token_urlsafe(32)
        self._on_crash = on_crash
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._last_logged: tuple[str, int] | None = None
        self._thread = threading.Thread(target=self._main, args=(worker, source), daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self.status.phase != "failed"

    def ends_within(self, seconds: float) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def stop(self) -> None:
        self._stopping = True
        if self._process:
            self._process.kill()
        self._thread.join()

    def _main(self, worker: str, source: str) -> None:
        try:
            error = self._supervise(worker, source)
        except Exception as failure:  # Any failure must reach the waiting callers.
            error = f"Its process could not be run: {failure}"
        self.status = ModelStatus("failed", self.status.name, error=error)
        if not self._stopping:
            logger.error(self.status.describe())
        if not self.outcome.done():
            self.outcome.set_result(None)

    def _supervise(self, worker: str, source: str) -> str:
        """Run the child to its end, and return why it ended."""
        request = {
            "source": source,
            "name": self.status.name,
            "api_key": self._api_key,
            "context_size": self.context_size,
            "threads": self._threads,
        }
        with tempfile.TemporaryFile() as stderr, _spawn(worker, stderr) as process:
            assert process.stdin
            assert process.stdout
            self._process = process
            if self._stopping:
                process.kill()
            with suppress(BrokenPipeError):  # The child has died, and its exit code is reported below.
                os.write(process.stdin.fileno(), json.dumps(request).encode() + b"\n")
            for line in process.stdout:
                report = json.loads(line)
                if report["phase"] == "failed":
                    return report["error"] + (f" {_last_output(stderr)}" if report["quote_log"] else "")
                self._advance(report)
            exit_code = process.wait()
            if self._stopping:
                return "It was stopped."
            self._on_crash(time.monotonic())
            return _explain_crash(worker, exit_code, stderr)

    def _advance(self, report: dict[str, Any]) -> None:
        status = ModelStatus(report["phase"], self.status.name, report.get("done", 0), report.get("total", 0))
        self.status = status
        step = (status.phase, (status.percent or 0) // LOG_EVERY_PERCENT)
        if step != self._last_logged:
            self._last_logged = step
            logger.info(status.describe())
        if status.phase == "ready":
            self.context_size = report["context_size"]
            self.outcome.set_result(LocalEndpoint(f"{report['address']}/v1", self._api_key, status.name))


def _idle_seconds() -> int:
    from aivax_app.core.settings import settings  # Not at the top: children import this module.

    return settings().local_idle_seconds


def _spawn(worker: str, stderr: IO[bytes]) -> "subprocess.Popen[bytes]":
    # -P and PYTHONPATH make the child run the same code as the server, whatever the working folder holds.
    paths = [str(Path(aivax_app.__file__).parent.parent), os.environ.get("PYTHONPATH")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", worker],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),  # On Unix the child calls nice.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    )


def _explain_crash(worker: str, exit_code: int, stderr: IO[bytes]) -> str:
    if exit_code == -9:
        smaller = "set AIVAX_LOCAL_MODEL to" if worker == CHAT_WORKER else "choose"
        return (
            "Its process was killed, which usually means that the machine ran out of memory. "
            f"Free some, or {smaller} a smaller model."
        )
    return f"Its process ended with code {exit_code}. {_last_output(stderr)}"


def _last_output(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 4096))
    lines = stderr.read().decode(errors="replace").splitlines()[-6:]
    return "Last output: " + (" / ".join(" ".join(line.split()) for line in lines if line.strip()) or "none")


def _short_name(source: str) -> str:
    """Visitors may see the name, so it leaves out the server's folders."""
    return Path(source.strip().rpartition(":")[2]).name.removesuffix(".gguf")
