"""Shapes a conversation into what the model reads."""

from aivax_app.core.messages import Message, Part
from aivax_app.gateway.context.extracts import Extract
from aivax_app.transcripts.trace import Piece


def system_text(pieces: list[Piece]) -> str:
    return "\n\n".join(piece.text for piece in pieces if piece.text.strip())


def with_front(messages: list[Message], parts: list[Part]) -> list[Message]:
    """Puts `parts` at the front of the last user message."""
    if not parts:
        return messages
    for index in reversed(range(len(messages))):
        if messages[index].role == "user":
            fronted = messages[index].with_parts(parts + messages[index].parts)
            return [*messages[:index], fronted, *messages[index + 1 :]]
    return [Message(role="user", content=parts), *messages]


def with_back(messages: list[Message], text: str) -> list[Message]:
    """Puts `text` at the end of the last message."""
    return [*messages[:-1], messages[-1].with_parts([*messages[-1].parts, Part.of(text)])]


def templated(messages: list[Message], template: str | None) -> list[Message]:
    if not template:
        return messages
    return [_templated(message, template) if message.role == "user" else message for message in messages]


def _templated(message: Message, template: str) -> Message:
    """Attachments stay parts of their own, so that their text can still be cut to fit."""
    attached = [part for part in message.parts if part.type != "text" or isinstance(part, Extract)]
    words = message.with_parts([part for part in message.parts if not isinstance(part, Extract)]).text
    return message.with_parts([Part.of(template.replace("{prompt}", words)), *attached])


def with_recent_results(messages: list[Message], count: int | None) -> list[Message]:
    """Replaces all but the last `count` tool results with a note."""
    if not count:
        return messages
    older = set([index for index, message in enumerate(messages) if message.role == "tool"][:-count])
    note = {"content": "[tool response truncated - call this tool again]", "companions": None}
    return [
        message.model_copy(update=note) if index in older else message
        for index, message in enumerate(messages)
    ]


def with_companions(messages: list[Message]) -> list[Message]:
    """Puts the messages that came with a step's tool results after its last result, as providers require."""
    placed: list[Message] = []
    waiting: list[Message] = []
    for message in messages:
        if message.role != "tool":
            placed, waiting = placed + waiting if waiting else placed, []
        placed.append(message)
        waiting += message.companions or ()
    return placed + waiting
