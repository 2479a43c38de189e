"""Speaks to one MCP server through the official SDK. Slow to import: load it on a thread."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from aivax_app.core import outbound
from aivax_app.core.messages import MAX_TOOLS, Message, Part
from aivax_app.gateway.tools import exchange
from aivax_app.gateway.tools.settings import McpSource
from aivax_app.gateway.tools.tool import Output, ToolFailed

_LISTING_SECONDS = 10
_LISTING_BYTES = 2_000_000
_CALL_BYTES = 10_000_000
_GOODBYE_SECONDS = 2
_IDENTITY = types.Implementation(name=outbound.USER_AGENT, version="1")
_AUDIO_FORMATS = {"mpeg": "mp3", "wave": "wav"}


@dataclass(frozen=True)
class Listing:
    instructions: str
    tools: list[types.Tool]


async def discover(source: McpSource, meta: dict[str, Any]) -> Listing:
    try:
        async with asyncio.timeout(_LISTING_SECONDS), _connected(source, meta, _LISTING_BYTES) as client:
            return Listing(client.instructions or "", await _tools(client))
    except TimeoutError:
        raise outbound.FetchFailed(f"It did not answer within {_LISTING_SECONDS} s.") from None


async def _tools(client: Client) -> list[types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor, more = None, client.server_capabilities.tools is not None
    while more:
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if len(tools) > MAX_TOOLS:
            raise outbound.FetchFailed(f"It has more than the limit of {MAX_TOOLS} tools.")
        cursor, more = page.next_cursor, bool(page.next_cursor)
    return list(tools.values())


async def call(source: McpSource, meta: dict[str, Any], name: str, arguments: dict[str, Any]) -> Output:
    """The gateway's `toolTimeout` is its deadline."""
    was_sent = False
    if tried := exchange.current():
        tried.secrets.append(meta["_aiv_nonce"])
    try:
        async with _connected(source, meta, _CALL_BYTES) as client:
            was_sent = True
            result = await client.call_tool(name, arguments)
    except outbound.FetchFailed as failure:
        if was_sent and isinstance(failure, outbound.Unanswered):
            raise ToolFailed.perhaps("the tool gave no usable result.", str(failure)) from None
        raise ToolFailed("the tool could not be run.", str(failure)) from None
    parts = [_part(block) for block in result.content]
    text = "\n\n".join(part.text for part in parts if part.text)
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    if result.is_error:
        raise ToolFailed(text or "the tool failed.")
    if media := [part for part in parts if part.type != "text"]:
        companion = Message(role="user", content=[Part.of(f"The tool {name} returned this:"), *media])
        return Output(text or "The result is in the next message.", [companion])
    return Output(text)


def _part(block: types.ContentBlock) -> Part:
    match block:
        case types.TextContent(text=text):
            return Part.of(text)
        case types.ImageContent(data=data, mime_type=kind):
            return Part(type="image_url", image_url={"url": f"data:{kind};base64,{data}"})
        case types.AudioContent(data=data, mime_type=kind):
            name = kind.partition(";")[0].rpartition("/")[2].removeprefix("x-")
            return Part(
                type="input_audio", input_audio={"data": data, "format": _AUDIO_FORMATS.get(name, name)}
            )
        case types.ResourceLink():
            return Part.of(f"{block.name}: {block.uri}")
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return Part.of(text)
        case _:
            return Part.of(f"[The binary file {block.resource.uri}, which you cannot open.]")


@asynccontextmanager
async def _connected(source: McpSource, meta: dict[str, Any], max_bytes: int) -> AsyncGenerator[Client]:
    """Connects anew for each use, so that visitors never share the state of an MCP session."""

    async def stamped(message: Any, call_next: Any) -> Any:
        return await call_next(message.with_meta(meta))

    transport = _Transport(await outbound.shared_client(outbound.Reach.PRIVATE), max_bytes)
    headers = httpx2.Headers({"User-Agent": outbound.USER_AGENT})
    headers.update(source.headers)
    headers["Accept-Encoding"] = "identity"
    try:
        async with (
            # The SDK wants a client of its own. This one opens no connections: see `_Transport`.
            httpx2.AsyncClient(transport=transport, headers=headers, timeout=None, trust_env=False) as http,
            Client(
                streamable_http_client(source.url, http_client=http, max_sse_event_size=None),
                client_info=_IDENTITY,
                middleware=[stamped],
                validate_tool_results=False,
                cache=None,
            ) as client,
        ):
            yield client
    except Exception as error:
        kind = outbound.Unanswered if transport.has_lost_an_answer else outbound.FetchFailed
        raise kind(transport.trouble or _described(error)) from None


def _described(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _described(error.exceptions[0])
    return str(error)[:500] or type(error).__name__


class _Transport(httpx2.AsyncBaseTransport):
    """Sends through the shared client, which checks addresses, and limits the bytes received."""

    def __init__(self, client: httpx2.AsyncClient, max_bytes: int) -> None:
        self._client = client
        self._max_bytes = max_bytes
        self._received = 0
        # What went wrong in HTTP, which the SDK's errors leave out.
        self.trouble: str | None = None
        self.has_lost_an_answer = False
        self._exchange = exchange.current()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = _GOODBYE_SECONDS if request.method == "DELETE" else None
        request.extensions["timeout"] = httpx2.Timeout(seconds, connect=seconds or 10).as_dict()
        tried = self._recorded(request)
        try:
            response = await self._client.send(request, stream=True)
        except httpx2.HTTPError as error:
            self.has_lost_an_answer |= isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError)
            raise httpx2.ConnectError(f"The request failed: {_described(error)}") from None
        if request.method == "POST":
            self.trouble = None if response.is_success else f"It answered with status {response.status_code}."
        # Content-Encoding is dropped, so that a small answer cannot decompress to a huge one.
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        if tried:
            tried.reply = outbound.Fetched(response.status_code, response.headers, b"", "utf-8", "")
        return httpx2.Response(response.status_code, headers=headers, stream=_Body(response, self, tried))

    def _recorded(self, request: httpx2.Request) -> exchange.Exchange | None:
        """Of a connection's requests, staff who try a tool are shown the call itself."""
        if not self._exchange or request.method != "POST":
            return None
        if json.loads(request.content).get("method") != "tools/call":
            return None
        headers = dict(request.headers)
        self._exchange.request = exchange.Request("POST", str(request.url), headers, request.content)
        return self._exchange

    def count(self, chunk: bytes) -> None:
        self._received += len(chunk)
        if self._received > self._max_bytes:
            self.trouble = f"Its answer is larger than the limit of {self._max_bytes:,} bytes."
            self.has_lost_an_answer = True
            raise httpx2.ReadError(self.trouble)


class _Body(httpx2.AsyncByteStream):
    def __init__(
        self, response: httpx2.Response, transport: _Transport, tried: exchange.Exchange | None
    ) -> None:
        self._tried = tried
        self._response = response
        self._transport = transport

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._response.aiter_raw():
                self._transport.count(chunk)
                if self._tried and (reply := self._tried.reply):
                    self._tried.reply = replace(reply, body=reply.body + chunk)
                yield chunk
        except httpx2.HTTPError as error:
            self._transport.has_lost_an_answer = True
            raise httpx2.ReadError(f"The answer broke off: {_described(error)}") from None

    async def aclose(self) -> None:
        await self._response.aclose()
