"""The one openai client, on an HTTP client that keeps our address rule and size caps. Slow to import."""

import asyncio
import base64
import json
import socket
import ssl
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, cast

import aiohttp
import httpx2
import openai
import truststore
from yarl import URL

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.outbound import USER_AGENT, Reach
from aivax_app.providers.connection import Form, Upstream
from aivax_app.providers.failures import from_status

_CONNECT_SECONDS = 10
_MAX_ERROR_BYTES = 64_000
_LAST_BYTES_SECONDS = 1
_MAX_PILE_BYTES = 65_536
# The SDK deep-copies the default of each omitted option on every request, so these are given.
_OPTIONS = {"params": {}, "max_retries": 0, "timeout": None, "security": {"bearer_auth": False}}


class Body(httpx2.AsyncByteStream):
    """A reply's bytes as they arrive. Parsing them into the SDK's types would cost three times the CPU."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response
        self._pile = b""

    @property
    def media_type(self) -> str:
        return self._response.headers.get("content-type", "")

    async def read_some(self) -> bytes:
        """Empty at the end."""
        if self._pile:
            pile, self._pile = self._pile, b""
            return pile
        try:
            return await self._response.content.readany()
        except (aiohttp.ClientError, OSError) as error:
            raise _explained(error) from None

    async def let_pile_up(self, seconds: float) -> None:
        """Waits, so that the next read takes many chunks. It is cheapest to leave them to the kernel."""
        transport = self._response.connection and self._response.connection.transport
        if not transport or transport.is_closing():
            return
        # uvloop drops what a paused TLS connection has received if the provider closes it.
        if transport.get_extra_info("sslcontext"):
            await self._gather(seconds)
            return
        transport.pause_reading()
        try:
            await asyncio.sleep(seconds)
        finally:
            if not transport.is_closing():
                transport.resume_reading()

    async def _gather(self, seconds: float) -> None:
        # The read that follows the pile meets a broken connection again, and reports it.
        with suppress(TimeoutError, aiohttp.ClientError, OSError):
            async with asyncio.timeout(seconds):
                while len(self._pile) < _MAX_PILE_BYTES and (chunk := await self._response.content.readany()):
                    self._pile += chunk

    async def read_past(self, size: int) -> bytes:
        body = bytearray()
        while len(body) <= size and (chunk := await self.read_some()):
            body += chunk
        return bytes(body)

    def hang_up(self) -> None:
        self._response.close()

    def release(self) -> None:
        # The connection can be used again once its last bytes have come, which may follow `[DONE]`.
        if not self._response.content.is_eof():
            asyncio.get_running_loop().call_later(_LAST_BYTES_SECONDS, self._response.release)

    async def aclose(self) -> None:
        self.hang_up()


class _Http(httpx2.AsyncClient):
    """Gives the SDK's requests straight to aiohttp, with no cookies, redirects or proxies.

    Not `outbound.shared_client`: streaming through httpx2's own layers would cost twice the CPU. Not the
    SDK's aiohttp client either: it cannot check the address, and reads an error's body with no size cap.
    """

    def __init__(self) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, socket_factory=_checked_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )

    def build_request(self, method: str, url: Any, **given: Any) -> httpx2.Request:  # pyright: ignore[reportIncompatibleMethodOverride]
        if given.get("files"):
            form = {"data": given.get("data"), "files": given["files"]}
            return httpx2.Request(method, url, headers=given["headers"], **form)
        body = httpx2.ByteStream(given.get("content") or b"")
        return httpx2.Request(method, _sdk_url(url), headers=given["headers"], stream=body)

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:  # pyright: ignore[reportIncompatibleMethodOverride]
        response = await self._session.request(
            request.method,
            _aiohttp_url(str(request.url)),
            headers=request.headers.multi_items(),
            data=await request.aread() or None,
            allow_redirects=False,
        )
        body = Body(response)
        if response.status < 300:
            return httpx2.Response(response.status, stream=body, request=request)
        try:
            content = await body.read_past(_MAX_ERROR_BYTES)
        finally:
            response.release()
        delay = response.headers.get("retry-after", "")
        return httpx2.Response(
            response.status, content=content, request=request, extensions={"retry_after": delay}
        )

    async def aclose(self) -> None:
        await self._session.close()


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK's default headers would send OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS to every provider."""
        return {"User-Agent": USER_AGENT, "Accept": "application/json"}


class Sdk:
    def __init__(self) -> None:
        # Placeholders: each request gives its own URL and key. The caller handles retries and timeouts.
        self._client = _Client(
            api_key="none", base_url="http://localhost", max_retries=0, timeout=None, http_client=_Http()
        )

    async def send(self, upstream: Upstream, path: str, body: bytes | Form | None) -> Body:
        try:
            response = await self._request(upstream, path, body)
        except openai.APIStatusError as refusal:
            raise _refusal(refusal.response) from None
        except (ValueError, httpx2.InvalidURL) as error:
            raise ProviderFailed(f"The provider's address or key cannot be used: {error}") from None
        except (openai.APIConnectionError, aiohttp.ClientError, OSError) as error:
            wrapped = isinstance(error, openai.APIConnectionError) and error.__cause__
            raise _explained(wrapped or error) from None
        return cast(Body, response.stream)

    async def _request(self, upstream: Upstream, path: str, body: bytes | Form | None) -> httpx2.Response:
        url, login = _address(upstream.base_url, path)
        headers = {"Authorization": login or f"Bearer {upstream.api_key or 'none'}", **upstream.headers}
        how: dict[str, Any] = {
            "cast_to": httpx2.Response,
            "stream": True,
            "options": _OPTIONS | {"headers": headers},
        }
        if body is None:
            return await self._client.get(url, **how)
        if isinstance(body, Form):
            headers["Content-Type"] = "multipart/form-data"
            return await self._client.post(url, body=dict(body.fields), files=body.files, **how)
        headers["Content-Type"] = "application/json"
        return await self._client.post(url, content=body, **how)

    async def close(self) -> None:
        await self._client.close()


@lru_cache(maxsize=256)
def _address(base_url: str, path: str) -> tuple[str, str | None]:
    """The address keeps its query. A user and password in it become an Authorization header."""
    base = URL(base_url)
    url = base.with_user(None).with_path(base.raw_path.rstrip("/") + path, encoded=True, keep_query=True)
    login = base64.b64encode(f"{base.user}:{base.password or ''}".encode()).decode()
    return str(url), None if base.user is None else f"Basic {login}"


_sdk_url = lru_cache(maxsize=256)(httpx2.URL)
_aiohttp_url = lru_cache(maxsize=256)(partial(URL, encoded=True))


def _refusal(response: httpx2.Response) -> ProviderFailed:
    body: Any = response.content.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    return from_status(response.status_code, body, response.extensions["retry_after"])


def _explained(error: BaseException) -> ProviderFailed:
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = f"Could not connect to {error.host}:{error.port}: {error.os_error.strerror or error.os_error}"
    elif isinstance(error, aiohttp.ClientPayloadError):
        cause = "The provider closed the connection before the answer ended."
    else:
        cause = f"The connection to the provider failed: {str(error) or type(error).__name__}"
    return ProviderFailed(cause, retryable=True, kind="connection")


def _checked_socket(address: Any) -> socket.socket:
    family, kind, protocol, _, (host, *_) = address
    if not Reach.PRIVATE.allows(host):
        raise OSError(0, f"{host} is not an address that this server may contact")
    return socket.socket(family, kind, protocol)
