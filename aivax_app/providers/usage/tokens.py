"""Estimates of size in tokens, for where no provider has counted them."""

from collections.abc import Iterable

from aivax_app.core.messages import Message

_MESSAGE_OVERHEAD = 4
_MEDIA_TOKENS = 1000


def estimate_text(text: str) -> int:
    """Tokenizers differ; four bytes a token is near for English, and a provider's refusal corrects it."""
    return ((len(text) if text.isascii() else len(text.encode(errors="replace"))) + 3) // 4


def estimate(messages: Iterable[Message]) -> int:
    return sum(map(estimate_message, messages))


def estimate_message(message: Message) -> int:
    size = _MESSAGE_OVERHEAD + estimate_text(message.text)
    if isinstance(message.content, list):
        size += _MEDIA_TOKENS * sum(part.type != "text" for part in message.content)
    for call in message.tool_calls or ():
        size += _MESSAGE_OVERHEAD + estimate_text(call.function.name + call.function.arguments)
    return size + estimate(message.companions) if message.companions else size
