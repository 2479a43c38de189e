"""Runs one tool call. Whatever the tool does, the model gets a result of bounded size in bounded time."""

import asyncio
import json
import logging
import time
from dataclasses import dataclass, field, replace
from typing import Any

from aivax_app.core.errors import InvalidInput, WorkerStopped
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import FAILURE_PREFIX, Message, ToolCall, tool_result
from aivax_app.core.wire import parse
from aivax_app.gateway.events import ToolFinished
from aivax_app.gateway.guardrails import redaction
from aivax_app.gateway.guardrails.settings import Guardrails
from aivax_app.gateway.inference import Caller
from aivax_app.gateway.tools import schemas
from aivax_app.gateway.tools.tool import MAX_RESULT_BYTES, Output, ServerTool, ToolFailed
from aivax_app.gateway.workers.worker import Worker, bad_action

logger = logging.getLogger(__name__)

_WITHHELD = "The action was carried out, but its result is not available."


def refused(call: ToolCall, reason: str, cause: str | None = None) -> ToolFinished:
    return ToolFinished(call, tool_result(call, FAILURE_PREFIX + reason, "failed"), failed=True, cause=cause)


async def check_arguments(tool: ServerTool, arguments: dict[str, Any]) -> None:
    if problems := await asyncio.to_thread(schemas.problems, tool.schema, arguments):
        raise ToolFailed(f"the arguments do not fit the tool's schema. {'; '.join(problems)}")


@dataclass(frozen=True)
class Calling:
    caller: Caller
    worker: Worker | None
    seconds: float
    rules: Guardrails = field(default_factory=Guardrails)

    async def run(self, tool: ServerTool, call: ToolCall) -> ToolFinished:
        finished = await self._finished(tool, call)
        if not self.rules.redact:
            return finished
        [result] = await redaction.on_a_thread(self.rules, [finished.result])
        return replace(finished, result=result, cause=finished.cause and await self._redacted(finished.cause))

    async def _redacted(self, text: str) -> str:
        return await asyncio.to_thread(redaction.of_text, self.rules, text)

    async def _finished(self, tool: ServerTool, call: ToolCall) -> ToolFinished:
        started = time.monotonic()
        try:
            outcome = await self._under_the_worker(tool, json.loads(call.function.arguments))
        except WorkerStopped as stop:
            outcome = ToolFailed("this call was blocked.", stop.cause)
        elapsed_ms = round((time.monotonic() - started) * 1000)
        if isinstance(outcome, ToolFailed):
            return ToolFinished(
                call, tool_result(call, _text(outcome), outcome.outcome), True, elapsed_ms, outcome.cause
            )
        marks = {
            "private": tool.private or None,
            "companions": outcome.companions or None,
            "sources": outcome.sources,
            "shown": outcome.shown,
        }
        return ToolFinished(
            call, tool_result(call, _text(outcome), "done").model_copy(update=marks), False, elapsed_ms
        )

    async def _under_the_worker(self, tool: ServerTool, arguments: dict[str, Any]) -> Output | ToolFailed:
        about = {"toolName": tool.name, "toolArguments": arguments}
        if given := await self._ask_worker("tool.called", about):
            return given
        outcome = await self._bounded(tool, arguments)
        about |= {"result": _text(outcome), "failed": isinstance(outcome, ToolFailed)}
        if self.worker and self.rules.redact and not tool.private:
            about["result"] = await self._redacted(_text(outcome))
        if tool.approval:
            return await self._reviewed(outcome, about)
        return await self._ask_worker("tool.fetched", about) or outcome

    async def _reviewed(self, outcome: Output | ToolFailed, about: dict[str, Any]) -> Output | ToolFailed:
        """The user is told how an approved call ended, so a worker can change only the result's text."""
        try:
            given = await self._ask_worker("tool.fetched", about)
        except WorkerStopped:
            given = Output(_WITHHELD if isinstance(outcome, Output) else "its result is withheld.")
        if given is None or isinstance(outcome, Output):
            return given or outcome
        if outcome.outcome == "unknown":
            return ToolFailed.perhaps(given.text, outcome.cause or "")
        return ToolFailed(given.text, outcome.cause)

    async def _ask_worker(self, event: str, about: dict[str, Any]) -> Output | None:
        action = self.worker and await self.worker.ask(event, self.caller, **about)
        if action is None:
            return None
        result, messages = action.get("result"), action.get("messages") or []
        if result is None or not isinstance(messages, list):
            raise bad_action(event, "It needs a result, and its messages must be an array.")
        try:
            companions = [parse(Message, message) for message in messages]
        except InvalidInput as error:
            raise bad_action(event, f"messages: {error.message}") from None
        if any(message.role == "tool" or message.tool_calls for message in companions):
            raise bad_action(event, "Its messages cannot hold tool calls or results.")
        return Output(
            result if isinstance(result, str) else json.dumps(result, ensure_ascii=False), companions
        )

    async def _bounded(self, tool: ServerTool, arguments: dict[str, Any]) -> Output | ToolFailed:
        try:
            async with asyncio.timeout(self.seconds):
                await check_arguments(tool, arguments)
                result = await tool.run(arguments, self.caller)
        except ToolFailed as failure:
            return failure
        except TimeoutError:
            return ToolFailed.perhaps(
                "the tool took too long.", f"It passed toolTimeout, {self.seconds:g} s."
            )
        except Exception as error:
            logger.exception("The tool %s failed", tool.name)
            failure = ToolFailed.perhaps if tool.approval else ToolFailed
            return failure("the tool could not be run.", f"{type(error).__name__}: {str(error)[:300]}")
        output = Output(result) if isinstance(result, str) else result
        if len(output.text.encode(errors="replace")) > MAX_RESULT_BYTES:
            if tool.approval:
                return Output(_WITHHELD)
            return ToolFailed(
                f"the result is larger than the limit of {MAX_RESULT_BYTES:,} bytes. Ask for less."
            )
        return output


def _text(outcome: Output | ToolFailed) -> str:
    return storable(
        FAILURE_PREFIX + outcome.message[:4000] if isinstance(outcome, ToolFailed) else outcome.text
    )
