"""An assistant's message as a list of tagged parts, in the order in which they are shown.

A new kind of part is a class here, which `parts_of` makes, and a view in `ui/chat/components/thread.py`
or, if most chats never show it, in `assets/chat/parts/views.js`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from aivax_app.core.messages import Message, Outcome, Source
from aivax_app.core.rich_replies import Buttons, Cards, Form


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


AnswerPart = Reasoning | Text | ToolUse | Sources | ActionRequest | Buttons | Cards | Form


def parts_of(message: Message, results: Iterable[Message]) -> list[AnswerPart]:
    """`results` are those of this message's tool calls that have finished."""
    finished = {result.tool_call_id: result for result in results}
    parts: list[AnswerPart] = [Reasoning(message.reasoning)] if message.reasoning else []
    if message.text:
        parts.append(Text(message.text))
    for call in message.tool_calls or ():
        result = finished.get(call.id)
        outcome = result.status if result else None
        use = ToolUse(call.function.name, outcome is not None, outcome == "failed", outcome)
        parts.append(result.shown if result and result.shown else use)
    if message.sources:
        parts.append(Sources(message.sources))
    return parts
