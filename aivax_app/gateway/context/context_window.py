"""Fits a conversation into a model's context."""

from aivax_app.core.messages import Message
from aivax_app.providers.usage.tokens import estimate, estimate_message, estimate_text

__all__ = ["estimate", "estimate_text", "paired", "truncated", "with_results_clipped"]

_SHORTEST_CLIP = 200


def truncated(messages: list[Message], budget: int, *, stride: int = 1) -> list[Message]:
    """Drops the oldest exchanges until the rest fits, but never the last user message or what follows it.

    Cuts fall before user messages, so no tool result loses its call. With a `stride`, in tokens, the cut
    stays in one place for several turns, and a model's cache of the prompt stays valid.
    """
    sizes = [estimate_message(message) for message in messages]
    excess = sum(sizes) - budget
    if excess <= 0:
        return messages
    excess += -excess % stride
    cut = dropped = 0
    for index, message in enumerate(messages):
        if message.role == "user":
            cut = index
            if dropped >= excess:
                break
        dropped += sizes[index]
    return messages[cut:]


def paired(messages: list[Message]) -> list[Message]:
    """Drops tool results that follow no call, and calls that have no result: providers refuse both."""
    kept: list[Message] = []
    for index, message in enumerate(messages):
        if message.role == "tool":
            continue
        if not message.tool_calls:
            kept.append(message)
            continue
        results: dict[str | None, Message] = {}
        for position in range(index + 1, len(messages)):
            later = messages[position]
            if later.role == "assistant":
                break
            if later.role == "tool":
                results.setdefault(later.tool_call_id, later)
        calls = list({call.id: call for call in message.tool_calls if call.id in results}.values())
        answered = message.model_copy(update={"tool_calls": calls or None})
        if not answered.is_empty:
            kept += [answered, *(results[call.id] for call in calls)]
    return kept


def with_results_clipped(messages: list[Message], budget: int) -> list[Message]:
    """Shortens long tool results, for when the last exchange alone is too much for the model."""
    results = sum(message.role == "tool" for message in messages)
    if not results or estimate(messages) <= budget:
        return messages
    room = budget - estimate(message for message in messages if message.role != "tool")
    length = max(_SHORTEST_CLIP, room // results * 3)
    return [
        message.model_copy(update={"content": f"{message.text[:length]}\n[The rest did not fit.]"})
        if message.role == "tool" and len(message.text) > length + _SHORTEST_CLIP
        else message
        for message in messages
    ]
