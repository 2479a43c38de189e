"""The one inference loop, which every door uses."""

import asyncio
import json
from typing import Any

from aivax_app.errors import ContextOverflow, InvalidInput, ProviderFailed
from aivax_app.gateway import fitting, model, prompt
from aivax_app.gateway.events import Emit, ModelAnswered, StepStarted, ToolFinished, ToolStarted
from aivax_app.gateway.inference import Inference
from aivax_app.logs.trace import Piece, Trace
from aivax_app.messages import Message, Tool, ToolCall, Usage, tool_result
from aivax_app.providers import upstream
from aivax_app.providers.assembler import Completion
from aivax_app.settings import settings


async def run(inference: Inference, emit: Emit) -> None:
    # The clock starts once the model is there: a download is not the provider's slowness.
    target = await model.reach(inference.gateway.parameters, emit)
    limit = settings().turn_timeout
    try:
        async with asyncio.timeout(limit):
            await _Run(inference, target, emit).to_the_end()
    except TimeoutError:
        raise ProviderFailed(f"The answer took longer than AIVAX_TURN_TIMEOUT, {limit:g} s.") from None


def client_tools(inference: Inference) -> dict[str, Tool]:
    """Identical tools collapse; two different ones with one name are refused."""
    own = inference.gateway.parameters.tools if inference.runs_gateway_tools else []
    tools: dict[str, Tool] = {}
    for tool in [*own, *inference.tools]:
        if tools.setdefault(tool.function.name, tool) != tool:
            raise InvalidInput(f"tools: there is already a different tool named {tool.function.name}.")
    return tools


class _Run:
    def __init__(self, inference: Inference, target: model.Model, emit: Emit) -> None:
        self._inference = inference
        self._parameters = inference.gateway.parameters
        self._model = target
        self._emit = emit
        self._tools = client_tools(inference)
        self._pieces: list[Piece] = []
        self._messages: list[Message] = []
        self._refused_size: int | None = None

    async def to_the_end(self) -> None:
        await self._prepare()
        rounds = self._parameters.max_tool_rounds
        for number in range(rounds + 1):
            completion = await self._ask(with_tools=number < rounds)
            calls = completion.message.tool_calls or []
            mistakes = [(call, text) for call in calls if (text := self._mistake(call, completion))]
            self._messages.append(completion.message)
            for call, text in mistakes:
                self._messages.append(tool_result(call, text))
                await self._emit(ToolStarted(call))
                await self._emit(ToolFinished(call, self._messages[-1], failed=True))
            if not calls or len(mistakes) < len(calls):
                return

    async def _prepare(self) -> None:
        inference = self._inference
        self._pieces = [
            Piece("gateway", self._parameters.system_instruction or ""),
            *await inference.load_context(),
            *(Piece("system message", message.text) for message in inference.messages if message.is_system),
        ]
        spoken = [message for message in inference.messages if not (message.is_system or message.is_empty)]
        spoken = prompt.with_front(fitting.paired(spoken), inference.disposable)
        self._messages = [prompt.media_as_notices(message) for message in spoken]

    def _mistake(self, call: ToolCall, completion: Completion) -> str | None:
        if call.function.name not in self._tools:
            return f"Error: there is no tool named {call.function.name}."
        if call.id in completion.bad_arguments:
            return "Error: the arguments were not a JSON object. Call the tool again with valid JSON."
        return None

    async def _ask(self, *, with_tools: bool) -> Completion:
        tools = [tool.to_wire() for tool in self._tools.values()] if with_tools else []
        options = self._parameters.sampling() | self._inference.options
        system = prompt.system_text(self._pieces)
        opening = [Message(role="system", content=system)] if system else []
        fixed = fitting.estimate(opening) + (fitting.estimate_text(json.dumps(tools)) if tools else 0)
        kept = self._fitted(fixed)
        while True:
            await self._emit(StepStarted(self._trace(tools, options, kept)))
            try:
                request = options | {"tools": tools} if tools else options
                completion = await upstream.complete(
                    self._model.upstream, opening + kept, request, self._emit
                )
                break
            except ContextOverflow:
                self._refused_size = fitting.estimate(kept)
                shorter = self._fitted(fixed)
                if len(shorter) >= len(kept):
                    raise
                kept = shorter
        if not with_tools and completion.message.tool_calls:
            completion = Completion(
                completion.message.model_copy(update={"tool_calls": None}), "stop", completion.usage
            )
        usage = completion.usage or Usage(
            prompt_tokens=fixed + fitting.estimate(kept),
            completion_tokens=fitting.estimate([completion.message]),
        )
        await self._emit(ModelAnswered(completion.message, usage, completion.finish_reason))
        return completion

    def _fitted(self, fixed: int) -> list[Message]:
        """`fixed` is the size of the system text and the tools."""
        limit, action = self._parameters.context_maximum_size, self._parameters.context_overflow_action
        kept = self._messages
        if action != "Throw":
            if limit:
                kept = fitting.truncated(kept, limit - fixed if action == "TruncateHard" else limit)
            if hard := self._model.hard_limit:
                kept = fitting.truncated(kept, hard - fixed, stride=max(1, (hard - fixed) // 2))
            if self._refused_size:
                kept = fitting.truncated(kept, self._refused_size * 3 // 5)
        if limit and action != "Truncate" and (size := fixed + fitting.estimate(kept)) > limit:
            raise ContextOverflow(f"The prompt has about {size} tokens, and contextMaximumSize is {limit}.")
        return kept

    def _trace(self, tools: list[dict[str, Any]], options: dict[str, Any], kept: list[Message]) -> Trace:
        return Trace(
            model=self._model.upstream.model,
            pieces=[piece for piece in self._pieces if piece.text or piece.failure],
            tools=tools,
            options=options,
            dropped_messages=len(self._messages) - len(kept),
            disposable_parts=len(self._inference.disposable),
        )
