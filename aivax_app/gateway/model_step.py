"""One step's call to the model: fits the prompt to the context, retries, then tries a fallback gateway."""

import asyncio
import json
import random
from collections.abc import Collection
from functools import partial
from typing import Any

from aivax_app.core.errors import ContextOverflow, NotFound, ProviderFailed, ProviderOverloaded
from aivax_app.core.messages import Message, Source
from aivax_app.gateway import gateways, model
from aivax_app.gateway.context import attachments, context_window, extracts, prompt
from aivax_app.gateway.events import Emit, StepStarted
from aivax_app.gateway.guardrails import data_marks
from aivax_app.gateway.inference import Inference
from aivax_app.providers import upstream
from aivax_app.providers.notices import Notice
from aivax_app.providers.prefill import Prefill
from aivax_app.providers.streams.assembler import Completion, Delta, TextDelta
from aivax_app.transcripts.trace import NOTICE, Piece, Trace

_BACKOFF_SECONDS = (0.5, 1.5)
_LONGEST_RETRY_AFTER = 30
_ABOUT_TOOLS = ("tool_choice", "parallel_tool_calls")
# Providers cache no prompt of under about 1,000 tokens.
_WORTH_CACHING = 2000


class Asking:
    """One instance serves a whole request, so later steps keep the fallback that an earlier one needed."""

    def __init__(self, inference: Inference, target: model.Model, emit: Emit) -> None:
        self._inference = inference
        self._parameters = inference.parameters
        self._model = target
        self._emit = emit
        self._tried = {inference.gateway.id}
        self._refused_size: int | None = None
        self._inputs: Collection[str] = self._taken_inputs()
        self._spoke = False
        self._steps = 0
        self._marks_data = data_marks.are_on(inference.parameters)

    async def ask(
        self,
        pieces: list[Piece],
        notes: list[Piece],
        messages: list[Message],
        tools: list[dict[str, Any]],
        sources: list[Source],
        *,
        may_prefill: bool = False,
    ) -> Completion:
        """`pieces` become the system text; `notes` only go to the log. The result always has usage."""
        if self._marks_data and (tools or sources or data_marks.holds_data(messages)):
            pieces = [*pieces, data_marks.RULE]
        system = prompt.system_text(pieces)
        opening = [Message(role="system", content=system)] if system else []
        fixed = context_window.estimate(opening) + (
            context_window.estimate_text(json.dumps(tools)) if tools else 0
        )
        waits, setbacks = list(_BACKOFF_SECONDS), []
        self._steps += 1
        self._spoke = False
        while True:
            messages, as_text = await attachments.limited_to(self._inputs, messages)
            setbacks += as_text
            kept, options = self._fitted(messages, fixed), self._options(tools)
            prefill = self._prefill(kept) if may_prefill else None
            begun = [Piece("prefill", prefill.text)] if prefill else []
            trace = Trace(
                model=self._model.upstream.model,
                pieces=[*pieces, *notes, *begun, *setbacks, *self._cut_warning(fixed, kept)],
                tools=tools,
                options=self._parameters.sampling() | options,
                dropped_messages=len(messages) - len(kept),
                disposable_parts=len(self._inference.disposable),
            )
            await self._emit(StepStarted(trace, sources, is_fallback=len(self._tried) > 1))
            sent = prompt.with_companions(kept)
            try:
                return await upstream.complete(
                    self._model.upstream,
                    opening + (data_marks.with_fences(self._inference, sent) if self._marks_data else sent),
                    options | {"tools": tools} if tools else options,
                    self._on_delta,
                    sampling=self._parameters.sampling(),
                    on_notice=partial(_note, trace),
                    silence=self._silence(trace.options.get("reasoning_effort")),
                    names_stop=self._inference.names_stop,
                    prefill=prefill,
                    is_followed=self._inference.is_followed,
                    must_stream=self._parameters.provider_streams_always,
                )
            except ContextOverflow as failure:
                # The estimate cannot tell what a file or a video costs, but its text can be cut to size.
                if attachments.forwarded_inputs(kept) - {"Image"} and self._gives_up_media(kept):
                    setbacks.append(self._setback(failure))
                    continue
                self._refused_size = context_window.estimate(kept)
                if (
                    self._spoke
                    or context_window.estimate(self._fitted(messages, fixed)) >= self._refused_size
                ):
                    self._refused_size = None
                    if self._gives_up_media(kept):
                        continue
                    setbacks.append(self._setback(failure))
                    if self._spoke or not (failure.needs_fallback and await self._fall_back()):
                        raise
            except ProviderFailed as failure:
                setbacks.append(self._setback(failure))
                if failure.kind == "silence" and self._inference.can_take_back:
                    self._spoke = False
                if self._may_be_about_media(failure, bool(waits)) and self._gives_up_media(kept):
                    continue
                if self._spoke or not (failure.retryable or failure.needs_fallback):
                    raise
                if failure.retryable and waits and (failure.retry_after or 0) <= _LONGEST_RETRY_AFTER:
                    await asyncio.sleep(
                        max(failure.retry_after or 0, waits.pop(0) * random.uniform(0.8, 1.2))
                    )
                elif await self._fall_back():
                    waits = list(_BACKOFF_SECONDS)
                else:
                    raise

    @staticmethod
    def _may_be_about_media(failure: ProviderFailed, can_retry: bool) -> bool:
        if failure.needs_fallback or failure.kind == "setting":
            return False
        # Some servers answer 500 to media that their model does not take.
        return not failure.retryable or not (can_retry or isinstance(failure, ProviderOverloaded))

    def _prefill(self, messages: list[Message]) -> Prefill | None:
        """Only an answer's first words are prefilled. A fallback has its own, as its model may take none."""
        text = self._parameters.assistant_prefill
        if not (text and self._steps == 1 and messages and messages[-1].role == "user"):
            return None
        is_included = self._parameters.include_prefilling_in_messages
        return Prefill(text, is_included) if self._inference.wants_prose else None

    def _taken_inputs(self) -> Collection[str]:
        return set(self._parameters.model_inputs) - self._model.upstream.profile.drops_inputs

    def _silence(self, effort: str | None) -> float | None:
        in_session = self._inference.caller.origin != "ChatCompletionsApi"
        return model.silence_timeout(self._parameters, effort, in_session=in_session)

    def _cut_warning(self, fixed: int, kept: list[Message]) -> list[Piece]:
        profile = self._model.upstream.profile
        if not profile.cuts_prompt_at or self._parameters.context_maximum_size:
            return []
        if (size := fixed + context_window.estimate(kept)) <= profile.cuts_prompt_at:
            return []
        warning = (
            f"The prompt has about {size:,} tokens, and {profile.name} silently cuts one at its "
            f"context size, {profile.cuts_prompt_at:,} by default. Set contextMaximumSize to its real size."
        )
        return [Piece(NOTICE, label=self._model.upstream.model, failure=warning)]

    def _setback(self, failure: ProviderFailed) -> Piece:
        return Piece("provider", label=self._model.upstream.model, failure=failure.cause)

    def _gives_up_media(self, sent: list[Message]) -> bool:
        """If the refused request had media, switches to sending it as text, and returns True."""
        if self._spoke or not attachments.forwarded_inputs(sent):
            return False
        self._inputs = ()
        return True

    async def _on_delta(self, delta: Delta) -> None:
        # Only text rules out a retry. Reasoning does not.
        self._spoke = self._spoke or isinstance(delta, TextDelta)
        await self._emit(delta)

    async def _fall_back(self) -> bool:
        """Switches to the fallback's model, sampling and context size, but keeps the context and tools."""
        fallback_id = str(self._parameters.fallback_gateway_id or "")
        if not fallback_id or fallback_id in self._tried:
            return False
        self._tried.add(fallback_id)
        try:
            self._parameters = (await gateways.get(fallback_id)).parameters
        except NotFound:
            return False
        self._model, self._refused_size = await model.reach(self._parameters, self._emit), None
        self._inputs = self._taken_inputs()
        return True

    def _options(self, tools: list[dict[str, Any]]) -> dict[str, Any]:
        options = dict(self._inference.options)
        if not self._inference.may_raise_limit and (asked := options.get("max_completion_tokens")):
            # Capped here, since the gateway that answers may be a fallback with a lower limit.
            options["max_completion_tokens"] = min(asked, self._parameters.max_completion_tokens or asked)
        # A forced tool, if it were forced at every step, would never let the model answer.
        if self._steps > 1 and options.get("tool_choice") != "none":
            options.pop("tool_choice", None)
        return (
            options if tools else {name: value for name, value in options.items() if name not in _ABOUT_TOOLS}
        )

    def _fitted(self, kept: list[Message], fixed: int) -> list[Message]:
        """`fixed` is the size of the system text and the tools."""
        limit, action = self._parameters.context_maximum_size, self._parameters.context_overflow_action
        rooms = [size - fixed for size in (limit, self._model.hard_limit) if size]
        if self._refused_size:
            rooms.append(self._refused_size * 3 // 5)
        kept = extracts.fitted(kept, min(rooms, default=None))
        if action != "Throw":
            if limit:
                room = limit - fixed if action == "TruncateHard" else limit
                kept = context_window.truncated(kept, room, stride=room // 4 if room >= _WORTH_CACHING else 1)
            if self._model.hard_limit:
                room = self._model.hard_limit - fixed
                kept = context_window.with_results_clipped(
                    context_window.truncated(kept, room, stride=max(1, room // 2)), room
                )
            if self._refused_size:
                room = self._refused_size * 3 // 5
                kept = context_window.with_results_clipped(context_window.truncated(kept, room), room)
        if limit and action != "Truncate" and (size := fixed + context_window.estimate(kept)) > limit:
            raise ContextOverflow(f"The prompt has about {size} tokens, and contextMaximumSize is {limit}.")
        return kept


def _note(trace: Trace, notice: Notice) -> None:
    """Corrects the trace when a setting was left out or renamed, so that it shows what was sent."""
    value = trace.options.pop(notice.setting)
    if notice.instead:
        trace.options[notice.instead] = value
    trace.pieces.append(Piece(NOTICE, label=trace.model, failure=str(notice)))
