"""Token counts: those that a provider reports, and estimates for when it reports none."""

from collections.abc import Iterable
from typing import Any

from aivax_app.core.messages import Message, Usage

_MESSAGE_OVERHEAD = 4
_MEDIA_TOKENS = 1000


def estimate_text(text: str) -> int:
    """Four bytes a token is close for English. A provider's overflow error corrects a low estimate."""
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


def reported_usage(usage: dict[str, Any]) -> Usage | None:
    read, written = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
    # Gemini counts its thinking only in the total.
    hidden = max(0, _count(usage.get("total_tokens")) - read - written) if read else 0
    # DeepSeek has its own name for cached tokens.
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or usage.get(
        "prompt_cache_hit_tokens"
    )
    reasoning = _count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    if not read + written:
        return None
    return Usage(
        prompt_tokens=read,
        completion_tokens=written + hidden,
        cached_tokens=min(_count(cached), read),
        reasoning_tokens=min(reasoning or hidden, written + hidden),
    )


def _count(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else 0
