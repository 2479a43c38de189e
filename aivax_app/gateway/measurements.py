"""Counts answers, model calls, tools and tokens, from the pipeline's events."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from aivax_app.core.errors import ContextOverflow, ProviderFailed, SettingRefused, WorkerStopped
from aivax_app.core.settings import settings
from aivax_app.gateway.events import (
    Emit,
    Event,
    ModelAnswered,
    ReasoningDelta,
    StepStarted,
    TextDelta,
    TokensSpent,
    ToolFinished,
)
from aivax_app.gateway.inference import Inference

Rest = ParamSpec("Rest")
Run = Callable[Concatenate[Inference, Emit, Rest], Coroutine[Any, Any, None]]

_OUTCOMES = (
    (asyncio.CancelledError, "stopped"),
    ((WorkerStopped, ContextOverflow, SettingRefused), "refused"),
    (ProviderFailed, "provider_failed"),
    (BaseException, "failed"),
)


def measured(run: Run[Rest]) -> Run[Rest]:
    @wraps(run)
    def start(inference: Inference, emit: Emit, *args: Rest.args, **kwargs: Rest.kwargs) -> Any:
        if not settings().metrics_token:
            return run(inference, emit, *args, **kwargs)
        meter = _Meter(inference.gateway.name, emit)
        return meter.around(lambda: run(inference, meter.emit, *args, **kwargs))

    return start


class _Meter:
    def __init__(self, gateway: str, emit: Emit) -> None:
        from aivax_app.core import metrics

        self._metrics, self._gateway, self._emit = metrics, gateway, emit
        self._started = time.monotonic()
        self._has_spoken = self._is_asking = False

    async def around(self, answer: Callable[[], Coroutine[Any, Any, None]]) -> None:
        metrics, outcome = self._metrics, "done"
        metrics.answers_running.inc()
        try:
            await answer()
            metrics.answer_seconds.labels(self._gateway).observe(time.monotonic() - self._started)
        except BaseException as error:
            outcome = next(name for kind, name in _OUTCOMES if isinstance(error, kind))
            self._end_call("stopped" if outcome == "stopped" else "failed")
            raise
        finally:
            metrics.answers_running.dec()
            metrics.answers.labels(self._gateway, outcome).inc()

    def emit(self, event: Event) -> Any:
        if not isinstance(event, (TextDelta, ReasoningDelta)):
            self._count(event)
        elif not self._has_spoken:
            self._has_spoken = True
            self._metrics.first_token_seconds.labels(self._gateway).observe(time.monotonic() - self._started)
        return self._emit(event)

    def _count(self, event: Event) -> None:
        if isinstance(event, StepStarted):
            self._end_call("failed")
            self._is_asking = True
        elif isinstance(event, ToolFinished):
            self._metrics.tool_calls.labels(self._gateway, "failed" if event.failed else "done").inc()
        elif isinstance(event, ModelAnswered):
            self._end_call("done")
        elif isinstance(event, TokensSpent):
            self._metrics.tokens.labels(self._gateway, "input").inc(max(0, event.usage.prompt_tokens))
            self._metrics.tokens.labels(self._gateway, "output").inc(max(0, event.usage.completion_tokens))

    def _end_call(self, outcome: str) -> None:
        if self._is_asking:
            self._is_asking = False
            self._metrics.model_calls.labels(self._gateway, outcome).inc()
