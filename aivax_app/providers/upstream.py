"""One call to a chat model."""

import asyncio
import importlib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pydantic_core

from aivax_app.errors import ProviderFailed
from aivax_app.messages import Message
from aivax_app.providers import activity
from aivax_app.providers.assembler import Assembler, Completion, Delta
from aivax_app.providers.sse import MAX_EVENT_BYTES
from aivax_app.wire import MASK

if TYPE_CHECKING:
    import httpx2

_connection: Any = None


@dataclass(frozen=True)
class Upstream:
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)


async def sdk():  # noqa: ANN201
    """The `connection` module. Importing it takes a second, so it happens on first use and off the loop."""
    global _connection
    _connection = _connection or await asyncio.to_thread(
        importlib.import_module, "aivax_app.providers.connection"
    )
    from aivax_app.providers import connection

    return connection


async def close() -> None:
    if _connection:
        await _connection.close()


@activity.someone_waits()
async def complete(
    upstream: Upstream,
    messages: list[Message],
    options: dict[str, Any],
    on_delta: Callable[[Delta], Awaitable[None]],
) -> Completion:
    """`options` are OpenAI request fields. Cancelling this hangs up on the provider."""
    connection = await sdk()
    body = options | {
        "model": upstream.model,
        "messages": [_for_provider(message) for message in messages],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    try:
        try:
            response = await connection.post_streaming(
                upstream.base_url, upstream.api_key, "/chat/completions", pydantic_core.to_json(body)
            )
            try:
                return await _read(response, on_delta)
            finally:
                await response.aclose()
        except connection.NETWORK_ERRORS as error:
            raise connection.explain(error) from None
    except ProviderFailed as failure:
        # Some providers quote the key that they refuse.
        if upstream.api_key and len(upstream.api_key) >= len(MASK):
            failure.cause = failure.cause.replace(upstream.api_key, MASK)
        raise


async def _read(response: "httpx2.Response", on_delta: Callable[[Delta], Awaitable[None]]) -> Completion:
    assembler = Assembler()

    async def pass_on() -> None:
        for delta in assembler.take():
            await on_delta(delta)

    try:
        if response.headers.get("content-type", "").startswith(("application/json", "text/html")):
            await _read_whole(response, assembler)
        else:
            async for chunk in response.aiter_bytes():
                assembler.feed(chunk)
                await pass_on()
                if assembler.done:
                    break
        completion = assembler.finish()
    except ProviderFailed:
        await pass_on()
        raise
    await pass_on()
    return completion


async def _read_whole(response: "httpx2.Response", assembler: Assembler) -> None:
    """Some servers ignore `stream`, and some mislabel the stream that they send."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            raise ProviderFailed(f"The provider's answer is larger than {MAX_EVENT_BYTES:,} bytes.")
    (assembler.feed if body.startswith(b"data:") else assembler.feed_event)(bytes(body))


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
