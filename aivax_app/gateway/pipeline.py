"""The one inference loop, which every door uses."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from aivax_app.core import background, load
from aivax_app.core.errors import AivaxError, ProviderFailed, WorkerStopped
from aivax_app.core.messages import Message, Part, Tool, ToolCall, Usage
from aivax_app.core.settings import settings
from aivax_app.gateway import model
from aivax_app.gateway.context import attachments, citations, context_window, prompt, setup
from aivax_app.gateway.context.retrieval import Retrieval
from aivax_app.gateway.events import (
    Emit,
    Event,
    ModelAnswered,
    ReasoningDelta,
    TextDelta,
    TokensSpent,
    ToolFinished,
    ToolStarted,
)
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.measurements import measured
from aivax_app.gateway.model_step import Asking
from aivax_app.gateway.tools import execution
from aivax_app.gateway.tools.tool import ServerTool
from aivax_app.gateway.workers import rewrites
from aivax_app.gateway.workers.worker import Worker
from aivax_app.providers.usage import meter
from aivax_app.transcripts.trace import Piece

ADDED_TOOLS = "added tools"
"""The source of a note that names the tools which came from the request or the worker."""

Adjust = Callable[[setup.Setup], None]
"""Has the last word on the context and the tools."""


@measured
async def run(inference: Inference, emit: Emit, adjust: Adjust | None = None) -> None:
    # The clock starts once the model is there: a download is not the provider's slowness.
    target = await model.reach(inference.parameters, emit)
    limit = settings().turn_timeout
    wait = load.Wait(inference.gateway.id)

    def hearing(event: Event) -> Awaitable[None]:
        if isinstance(event, TextDelta | ReasoningDelta):
            wait.hear()
        return emit(event)

    turn = _Run(inference, target, hearing)
    try:
        try:
            with wait.counted(), meter.charging(meter.Payer(inference.gateway.id, hear=turn.spend)):
                async with asyncio.timeout(limit):
                    await turn.to_the_end(adjust)
        except TimeoutError:
            raise ProviderFailed(f"The answer took longer than AIVAX_TURN_TIMEOUT, {limit:g} s.") from None
    except WorkerStopped:
        raise
    except AivaxError as error:
        turn.report_end(getattr(error, "cause", error.message))
        raise
    except asyncio.CancelledError:
        turn.report_end("The answer was stopped.")
        raise
    turn.report_end(None)


class _Run:
    def __init__(self, inference: Inference, target: model.Model, emit: Emit) -> None:
        self._inference = inference
        self._parameters = inference.parameters
        self._asking = Asking(inference, target, emit)
        self._knowledge = Retrieval(inference.parameters, target)
        self._emit = emit
        self._caller = inference.caller
        self._worker = Worker(url, inference.gateway.id) if (url := self._parameters.worker_url) else None
        self._given: list[Message] = inference.messages
        self._generated: list[Message] = []
        self._notes: list[Piece] = []
        self._tool_errors: list[str] = []
        self._usage = Usage()

    async def to_the_end(self, adjust: Adjust | None) -> None:
        prepared = await self._prepare(adjust)
        messages = await self._shaped()
        rounds = self._parameters.max_tool_rounds
        for number in range(rounds + 1):
            tools = prepared.tools(self._given + self._generated) if number < rounds else {}
            recent = prompt.with_recent_results(messages, self._parameters.tool_context_count)
            elided = sum(given is not whole for given, whole in zip(recent, messages, strict=True))
            cuts = [Piece("older results", details={"count": elided})] if elided else []
            completion = await self._asking.ask(
                prepared.pieces,
                [*prepared.notes, *self._notes, *self._knowledge.notes, *cuts],
                recent,
                [
                    (tool.definition if isinstance(tool, ServerTool) else tool).to_wire()
                    for tool in tools.values()
                ],
                self._knowledge.sources,
            )
            message, reason, usage = completion.message, completion.finish_reason, completion.usage or Usage()
            if number == rounds and message.tool_calls:
                message, reason = message.model_copy(update={"tool_calls": None}), "stop"
            if reason in ("length", "content_filter"):
                message.cut_by = reason
            if sources := self._knowledge.sources:
                message.sources = await asyncio.to_thread(citations.cited, message.text, sources)
            self._generated.append(message)
            await self._emit(ModelAnswered(message, usage, reason))
            calls = message.tool_calls or []
            # A client tool's call is ours to answer too, if its arguments are unusable.
            ours = [
                call
                for call in calls
                if call.id in completion.bad_arguments or not isinstance(tools.get(call.function.name), Tool)
            ]
            results = await self._answer(ours, tools, completion.bad_arguments)
            self._generated += results
            if not ours or len(ours) < len(calls):
                return
            messages = [*messages, message, *await self._readable(results)]

    async def spend(self, call: meter.Call) -> None:
        self._usage += meter.chat_usage([call])
        await self._emit(TokensSpent(call))

    async def _prepare(self, adjust: Adjust | None) -> setup.Setup:
        prepared = await setup.gather(self._inference, self._knowledge)
        if self._worker:
            await rewrites.consult(self._worker, self._inference, prepared)
        if adjust:
            adjust(prepared)
        if added := [setup.name_of(tool) for tool in prepared.added_tools]:
            self._notes.append(Piece(ADDED_TOOLS, details={"names": added}))
        if template := self._parameters.user_prompt_template:
            self._notes.append(Piece("prompt template", template))
        self._caller, self._given = prepared.caller, prepared.messages
        if self._inference.restore:
            self._given = await self._inference.restore(self._given)
        return prepared

    async def _shaped(self) -> list[Message]:
        """The given conversation as the model is to read it."""
        messages = context_window.paired([message for message in self._given if not message.is_empty])
        # Before the search, so that a voice note's words can be the query.
        messages = await self._readable(messages)
        passages = await self._knowledge.begin(messages)
        messages = prompt.with_front(messages, passages + await self._disposable())
        return prompt.templated(messages, self._parameters.user_prompt_template)

    async def _readable(self, messages: list[Message]) -> list[Message]:
        messages, notes = await attachments.for_model(self._inference, messages)
        self._notes += notes
        return messages

    async def _disposable(self) -> list[Part]:
        """Leaves no notes, since a request's `context` is never stored."""
        given = Message(role="user", content=self._inference.disposable)
        (readable,), _ = await attachments.for_model(self._inference, [given])
        return readable.parts

    async def _answer(
        self, calls: list[ToolCall], tools: dict[str, setup.AnyTool], bad: dict[str, str]
    ) -> list[Message]:
        if not calls:
            return []
        runner = execution.Calling(self._caller, self._worker, self._parameters.tool_timeout)

        async def answer(call: ToolCall) -> ToolFinished:
            tool = tools.get(call.function.name)
            if tool is None:
                finished = execution.refused(call, f"there is no tool named {call.function.name}.")
            elif call.id in bad or isinstance(tool, Tool):
                reason = "the arguments were not a JSON object. Call the tool again with valid JSON."
                finished = execution.refused(call, reason, f"The model wrote: {bad[call.id][:500]}")
            else:
                finished = await runner.run(tool, call)
            await self._emit(finished)
            return finished

        for call in calls:
            await self._emit(ToolStarted(call))
        tasks = [asyncio.create_task(answer(call)) for call in calls]
        try:
            results = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        self._tool_errors += [
            finished.cause or finished.result.text for finished in results if finished.failed
        ]
        return [finished.result for finished in results]

    def report_end(self, failure: str | None) -> None:
        if self._worker is None:
            return
        errors: list[dict[str, Any]] = [{"message": text, "fatal": False} for text in self._tool_errors]
        telling = self._worker.tell(
            "message.completed",
            self._caller,
            messages=[message.to_wire() for message in self._given + self._generated],
            errors=[*errors, {"message": failure, "fatal": True}] if failure else errors,
            fatal=failure is not None,
            usage=self._usage.to_wire(),
        )
        background.spawn(telling)
