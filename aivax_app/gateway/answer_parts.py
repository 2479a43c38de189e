"""An assistant's message as a list of tagged parts, in the order in which they are shown.

A new kind of part is a class here, which `parts_of` makes, and a view in `ui/chat/components/thread.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from aivax_app.core.messages import Message, Outcome, Source


@dataclass(frozen=True)
class Reasoning:
    text: str
    kind: Literal["reasoning"] = "reasoning"


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class ToolUse:
    name: str
    done: bool
    failed: bool
    outcome: Outcome | None = None
    kind: Literal["tool"] = "tool"


@dataclass(frozen=True)
class Sources:
    sources: list[Source]
    kind: Literal["sources"] = "sources"


@dataclass(frozen=True)
class ActionRequest:
    """A call that needs the visitor's approval. A session's feed puts it in the place of its `ToolUse`."""

    id: str
    summary: str
    status: str
    kind: Literal["approval"] = "approval"


AnswerPart = Reasoning | Text | ToolUse | Sources | ActionRequest


def parts_of(message: Message, results: Iterable[Message]) -> list[AnswerPart]:
    """`results` are those of this message's tool calls that have finished."""
    outcomes: dict[str | None, Outcome] = {result.tool_call_id: result.status for result in results}
    parts: list[AnswerPart] = [Reasoning(message.reasoning)] if message.reasoning else []
    if message.text:
        parts.append(Text(message.text))
    for call in message.tool_calls or ():
        outcome = outcomes.get(call.id)
        parts.append(ToolUse(call.function.name, outcome is not None, outcome == "failed", outcome))
    if message.sources:
        parts.append(Sources(message.sources))
    return parts
