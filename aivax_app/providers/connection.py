"""Posts to an OpenAI-compatible provider, under the address rule. Every failure is a `ProviderFailed`.

OpenAI's SDK would add a second to the start and a millisecond to each request.
"""

import asyncio
import json
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import aiohttp
import truststore
from yarl import URL

from aivax_app.errors import ProviderFailed
from aivax_app.outbound import USER_AGENT, Reach
from aivax_app.providers.failures import from_status
from aivax_app.wire import MASK

_CONNECT_SECONDS = 10
_MAX_ERROR_BYTES = 64_000
_LAST_BYTES_SECONDS = 1


@dataclass(frozen=True)
class Upstream:
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)


@asynccontextmanager
async def posting(
    upstream: Upstream, path: str, body: bytes | aiohttp.FormData
) -> AsyncIterator[aiohttp.ClientResponse]:
    """`body` is JSON or a form. Leaving by an error hangs up, which tells the provider to stop."""
    try:
        response = await _send(upstream, path, body)
        try:
            if response.status >= 300:
                raise await _refusal(response)
            yield response
        except BaseException:
            response.close()
            raise
        # The connection can be used again once its last bytes have come, which may follow `[DONE]`.
        if not response.content.is_eof():
            asyncio.get_running_loop().call_later(_LAST_BYTES_SECONDS, response.release)
    except (ProviderFailed, aiohttp.ClientError, OSError) as error:
        failure = error if isinstance(error, ProviderFailed) else _explained(error)
        # Some providers quote the key that they refuse.
        if upstream.api_key and len(upstream.api_key) >= len(MASK):
            failure.cause = failure.cause.replace(upstream.api_key, MASK)
        raise failure from None


async def post(upstream: Upstream, path: str, body: bytes | aiohttp.FormData, max_bytes: int) -> bytes:
    async with posting(upstream, path, body) as response:
        return await read_whole(response, max_bytes)


async def read_whole(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    body = await _read_past(response, max_bytes)
    if len(body) > max_bytes:
        raise ProviderFailed(f"The provider's answer is larger than {max_bytes:,} bytes.")
    return body


async def _read_past(response: aiohttp.ClientResponse, size: int) -> bytes:
    body = bytearray()
    while len(body) <= size and (chunk := await response.content.readany()):
        body += chunk
    return bytes(body)


async def _send(upstream: Upstream, path: str, body: bytes | aiohttp.FormData) -> aiohttp.ClientResponse:
    try:
        url = _address(upstream.base_url, path)
        headers = {"Content-Type": "application/json"} if isinstance(body, bytes) else {}
        if url.user is None:
            headers["Authorization"] = f"Bearer {upstream.api_key or 'none'}"
        return await _session().post(url, data=body, headers=headers, allow_redirects=False)
    except ValueError as error:
        raise ProviderFailed(f"The provider's address or key cannot be used: {error}") from None


@lru_cache(maxsize=256)
def _address(base_url: str, path: str) -> URL:
    base = URL(base_url)
    return base.with_path(base.raw_path.rstrip("/") + path, encoded=True, keep_query=True)


async def _refusal(response: aiohttp.ClientResponse) -> ProviderFailed:
    body: Any = (await _read_past(response, _MAX_ERROR_BYTES)).decode(errors="replace")
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    told = body.get("error", body) if isinstance(body, dict) else body
    return from_status(response.status, told, response.headers.get("retry-after"))


def _explained(error: Exception) -> ProviderFailed:
    if isinstance(error, aiohttp.ClientConnectorError):
        reason = error.os_error.strerror or error.os_error
        return ProviderFailed(f"Could not connect to {error.host}:{error.port}: {reason}", retryable=True)
    if isinstance(error, aiohttp.ClientPayloadError):
        return ProviderFailed("The provider closed the connection before the answer ended.", retryable=True)
    reason = str(error) or type(error).__name__
    return ProviderFailed(f"The connection to the provider failed: {reason}", retryable=True)


def _checked_socket(address: Any) -> socket.socket:
    family, kind, protocol, _, (host, *_) = address
    if not Reach.PRIVATE.allows(host):
        raise OSError(0, f"{host} is not an address that this server may contact")
    return socket.socket(family, kind, protocol)


@cache
def _session() -> aiohttp.ClientSession:
    tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls, socket_factory=_checked_socket),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        headers={"User-Agent": USER_AGENT, "Accept": "application/json"},
    )


async def close() -> None:
    if _session.cache_info().currsize:
        await _session().close()
    _session.cache_clear()
