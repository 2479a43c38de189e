"""One call to a chat model."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
import pydantic_core

from aivax_app.errors import ProviderFailed
from aivax_app.messages import Message
from aivax_app.providers import activity
from aivax_app.providers.assembler import Assembler, Completion, Delta
from aivax_app.providers.connection import Upstream, close, posting, read_whole
from aivax_app.providers.sse import MAX_EVENT_BYTES

__all__ = ["Upstream", "close", "complete"]


@activity.someone_waits()
async def complete(
    upstream: Upstream,
    messages: list[Message],
    options: dict[str, Any],
    on_delta: Callable[[Delta], Awaitable[None]],
) -> Completion:
    """`options` are OpenAI request fields. Cancelling this hangs up on the provider."""
    body = options | {
        "model": upstream.model,
        "messages": [_for_provider(message) for message in messages],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    async with posting(upstream, "/chat/completions", pydantic_core.to_json(body)) as response:
        return await _read(response, on_delta)


async def _read(response: aiohttp.ClientResponse, on_delta: Callable[[Delta], Awaitable[None]]) -> Completion:
    assembler = Assembler()

    async def pass_on() -> None:
        for delta in assembler.take():
            await on_delta(delta)

    try:
        # Some servers ignore `stream`, and some mislabel the stream that they send.
        if response.headers.get("content-type", "").startswith(("application/json", "text/html")):
            body = await read_whole(response, MAX_EVENT_BYTES)
            (assembler.feed if body.startswith(b"data:") else assembler.feed_event)(body)
        else:
            while not assembler.done and (chunk := await response.content.readany()):
                assembler.feed(chunk)
                await pass_on()
        completion = assembler.finish()
    except ProviderFailed:
        await pass_on()
        raise
    await pass_on()
    return completion


def _for_provider(message: Message) -> dict[str, Any]:
    """Leaves out our own fields, which strict providers refuse."""
    sent: dict[str, Any] = {"role": message.role}
    if isinstance(message.content, list) and any(part.type != "text" for part in message.content):
        sent["content"] = [part.model_dump(exclude_none=True) for part in message.content]
    else:
        sent["content"] = message.text or (None if message.tool_calls else "")
    if message.tool_calls:
        sent["tool_calls"] = [call.model_dump(exclude_none=True) for call in message.tool_calls]
    if message.role == "tool":
        sent["tool_call_id"] = message.tool_call_id
    elif message.name:
        # OpenAI refuses a name with a space or an accent, and would go on refusing the stored history.
        sent["name"] = re.sub("[^A-Za-z0-9_-]", "_", message.name)[:64]
    if message.extra_content is not None:
        sent["extra_content"] = message.extra_content
    return sent
