"""Adds up the pipeline's events, so that any door knows what has been said so far, even if cut short."""

import time
from dataclasses import dataclass, field
from typing import Any

from aivax_app.core.errors import AivaxError
from aivax_app.core.messages import CANCELLED, Message, Source, ToolCall, Usage, tool_result
from aivax_app.gateway.answer_parts import AnswerPart, parts_of
from aivax_app.gateway.context import citations
from aivax_app.gateway.events import (
    ApprovalNeeded,
    ApprovedRun,
    Event,
    ModelAnswered,
    ModelStarting,
    ReasoningDelta,
    StepStarted,
    TextDelta,
    TokensSpent,
    ToolFinished,
    ToolStarted,
)
from aivax_app.gateway.guardrails.input_check import CheckFailed
from aivax_app.providers.local import ModelStatus
from aivax_app.providers.usage.meter import Call, chat_usage
from aivax_app.store.columns import new_id
from aivax_app.transcripts.recorder import Entry
from aivax_app.transcripts.trace import Trace

__all__ = ["CANCELLED", "INTERRUPTED", "Answer", "Step", "reports_failure"]

INTERRUPTED = "This call was interrupted before it gave a result. It may or may not have taken effect."


def reports_failure(result: Message) -> bool:
    return result.status != "done"


@dataclass
class Step:
    trace: Trace
    offered: list[Source]
    id: str = field(default_factory=new_id)
    started: float = field(default_factory=time.monotonic)
    first_token_ms: int | None = None
    model_ms: int | None = None
    text_pieces: list[str] = field(default_factory=list)
    reasoning_pieces: list[str] = field(default_factory=list)
    answered: ModelAnswered | None = None
    tools: dict[str, ToolStarted | ToolFinished] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    """Its own call to the model, and those made to prepare it or by its tools."""

    @property
    def text(self) -> str:
        return "".join(self.text_pieces)

    @property
    def reasoning(self) -> str:
        return "".join(self.reasoning_pieces).strip()

    @property
    def usage(self) -> Usage:
        return chat_usage(self.calls)

    @property
    def sources(self) -> list[Source] | None:
        return self.answered.message.sources if self.answered else citations.cited(self.text, self.offered)

    @property
    def age_ms(self) -> int:
        return round((time.monotonic() - self.started) * 1000)

    @property
    def client_calls(self) -> list[ToolCall]:
        calls = self.answered.message.tool_calls if self.answered else None
        return [call for call in calls or () if call.id not in self.tools]

    def parts(self) -> list[AnswerPart]:
        """What a draft shows: the text so far and the server's tool calls, but no sources yet."""
        runs = self.tools.values()
        calls = [run.call for run in runs]
        message = Message(role="assistant", content=self.text, reasoning=self.reasoning, tool_calls=calls)
        return parts_of(message, (run.result for run in runs if isinstance(run, ToolFinished)))

    def messages(self) -> list[Message]:
        """The assistant's message, if it said anything, and a result for each of the server's calls."""
        message = self.answered.message if self.answered else self._said_so_far()
        if message.is_empty:
            return []
        results = [
            run.result if isinstance(run, ToolFinished) else tool_result(run.call, INTERRUPTED, "unknown")
            for run in self.tools.values()
        ]
        return [
            item.model_copy(update={"id": f"{self.id}.{index}" if index else self.id})
            for index, item in enumerate([message, *results])
        ]

    def _said_so_far(self) -> Message:
        return Message(
            role="assistant", content=self.text, reasoning=self.reasoning or None, sources=self.sources
        )

    def log_entries(self, parent_id: str | None, **details: Any) -> list[Entry]:
        messages = self.messages()
        if not messages:
            return []
        timing = {"firstTokenMs": self.first_token_ms}
        ending = {"finishReason": self.answered.finish_reason} if self.answered else {}
        if self.answered and self.answered.found_answer is not None:
            details["foundAnswer"] = self.answered.found_answer
        entries = [
            Entry(
                message=messages[0],
                parent_id=parent_id,
                trace=self.trace,
                usage=self.usage,
                calls=self.calls,
                elapsed_ms=self.model_ms or self.age_ms,
                details=details | timing | ending,
            )
        ]
        for parent, result, run in zip(messages, messages[1:], self.tools.values(), strict=False):
            finished = run if isinstance(run, ToolFinished) else ToolFinished(run.call, result, failed=False)
            outcome = {"failed": finished.failed} | ({"cause": finished.cause} if finished.cause else {})
            entries.append(
                Entry(message=result, parent_id=parent.id, elapsed_ms=finished.elapsed_ms, details=outcome)
            )
        return entries


@dataclass
class Answer:
    steps: list[Step] = field(default_factory=list)
    preparation: list[Call] = field(default_factory=list)
    """Calls made before the first step, such as a search's. They move to that step when it starts."""
    model_status: ModelStatus | None = None
    """Set while the built-in model downloads or loads."""
    awaits: ApprovalNeeded | None = None
    approved: ToolStarted | ToolFinished | None = None
    """How far the call that the user allowed has got."""

    def apply(self, event: Event) -> None:
        if isinstance(event, TextDelta | ReasoningDelta):
            step = self.steps[-1]
            (step.text_pieces if isinstance(event, TextDelta) else step.reasoning_pieces).append(event.text)
            if step.first_token_ms is None:
                step.first_token_ms = step.age_ms
        elif isinstance(event, ModelStarting):
            self.model_status = event.status
        elif isinstance(event, StepStarted):
            self.model_status = None
            if self.steps and self.steps[-1].answered is None:
                step = self.steps[-1]
                step.trace, step.text_pieces, step.reasoning_pieces = event.trace, [], []
            else:
                self.steps.append(Step(event.trace, event.sources, calls=self.preparation))
                self.preparation = []
        elif isinstance(event, TokensSpent):
            (self.steps[-1].calls if self.steps else self.preparation).append(event.call)
        elif isinstance(event, ModelAnswered):
            self.steps[-1].answered, self.steps[-1].model_ms = event, self.steps[-1].age_ms
        elif isinstance(event, ToolStarted | ToolFinished):
            self.steps[-1].tools[event.call.id] = event
        elif isinstance(event, ApprovalNeeded):
            self.awaits = event
        elif isinstance(event, ApprovedRun):
            self.approved = event.run

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps), chat_usage(self.preparation))

    @property
    def sources(self) -> list[Source] | None:
        return citations.merged(source for step in self.steps for source in step.sources or ())

    @property
    def client_calls(self) -> list[ToolCall]:
        return self.steps[-1].client_calls if self.steps else []

    def messages(self) -> list[Message]:
        return [message for step in self.steps for message in step.messages()]

    @property
    def calls(self) -> list[Call]:
        return [*self.preparation, *(call for step in self.steps for call in step.calls)]

    @property
    def calls_without_message(self) -> list[Call]:
        """The calls that are in no step's log entries."""
        silent = (step for step in self.steps if not step.messages())
        return [*self.preparation, *(call for step in silent for call in step.calls)]

    def error_entry(self, error: AivaxError, parent_id: str | None) -> Entry:
        """If the last step left no message, its trace and its cost are logged with the error."""
        silent = self.steps[-1] if self.steps and not self.steps[-1].messages() else None
        return Entry(
            kind="error",
            text=getattr(error, "cause", error.message),
            parent_id=parent_id,
            trace=silent and silent.trace,
            usage=chat_usage(self.calls_without_message) if silent or self.preparation else None,
            calls=self.calls_without_message,
            elapsed_ms=silent.age_ms if silent else 0,
            details={"code": error.code}
            | ({"rule": "checkFailed"} if isinstance(error, CheckFailed) else {}),
        )
