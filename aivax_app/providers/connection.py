"""The OpenAI SDK, over aiohttp and under the address rule. Slow to import: see `upstream.sdk`."""

import socket
from collections.abc import AsyncIterator
from functools import cache, lru_cache
from typing import Any

import aiohttp
import httpx2
import openai

from aivax_app.errors import ProviderFailed
from aivax_app.outbound import Reach, no_cookies
from aivax_app.providers.failures import from_status

_CONNECT_SECONDS = 10
_MAX_ERROR_BYTES = 64_000
_TLS = httpx2.create_ssl_context()


def _checked_socket(address: Any) -> socket.socket:
    family, kind, protocol, _, (host, *_) = address
    if not Reach.PRIVATE.allows(host):
        raise OSError(0, f"{host} is not an address that this server may contact")
    return socket.socket(family, kind, protocol)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._response.content.iter_any():
            yield chunk
            size += len(chunk)
            if not self._response.ok and size > _MAX_ERROR_BYTES:
                return

    async def aclose(self) -> None:
        # This drops the connection if the answer is unfinished, which tells the provider to stop.
        self._response.release()


class _Transport(httpx2.AsyncBaseTransport):
    """The SDK's own aiohttp transport has no place for the address rule, and keeps cookies."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_TLS, socket_factory=_checked_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            auto_decompress=False,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._session.request(
            request.method,
            str(request.url),
            headers=request.headers.multi_items(),
            data=await request.aread() or None,
            allow_redirects=False,
        )
        return httpx2.Response(response.status, headers=response.raw_headers, stream=_Body(response))

    async def aclose(self) -> None:
        await self._session.close()


@cache
def _http() -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=_Transport(), cookies=no_cookies(), trust_env=False, timeout=None)


@lru_cache(maxsize=256)
def client(base_url: str, api_key: str | None) -> openai.AsyncOpenAI:
    # Given no key, the SDK would send this server's own OPENAI_API_KEY to whatever the address is.
    made = openai.AsyncOpenAI(
        base_url=base_url, api_key=api_key or "none", max_retries=0, timeout=None, http_client=_http()
    )
    made.organization = made.project = None
    return made


async def post_streaming(base_url: str, api_key: str | None, path: str, body: bytes) -> httpx2.Response:
    """The caller closes the response."""
    return await client(base_url, api_key).post(path, cast_to=httpx2.Response, content=body, stream=True)


NETWORK_ERRORS = (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL, aiohttp.ClientError, OSError)


def explain(error: Exception) -> ProviderFailed:
    """One of `NETWORK_ERRORS`, in our terms."""
    if isinstance(error, openai.APIStatusError):
        return from_status(error.status_code, error.body, error.response.headers.get("retry-after"))
    cause = error.__cause__ if isinstance(error, openai.APIConnectionError) and error.__cause__ else error
    if isinstance(cause, aiohttp.ClientConnectorError):
        reason = cause.os_error.strerror or cause.os_error
        return ProviderFailed(f"Could not connect to {cause.host}:{cause.port}: {reason}", retryable=True)
    if isinstance(cause, aiohttp.ClientPayloadError):
        return ProviderFailed("The provider closed the connection before the answer ended.", retryable=True)
    reason = str(cause) or type(cause).__name__
    return ProviderFailed(f"The connection to the provider failed: {reason}", retryable=True)


async def close() -> None:
    if _http.cache_info().currsize:
        await _http().aclose()
    _http.cache_clear()
    client.cache_clear()
