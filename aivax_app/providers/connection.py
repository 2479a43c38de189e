"""Requests to a provider, through the openai SDK. Every failure is a `ProviderFailed`."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, cast

from aivax_app.core.errors import ProviderFailed
from aivax_app.core.wire import MASK
from aivax_app.providers.profiles import GENERIC, Api, Profile
from aivax_app.providers.usage.prices import Prices
from aivax_app.store.secrets import derive

if TYPE_CHECKING:
    from aivax_app.providers.sdk import Body, Sdk

_sdk: "Sdk | None" = None


@dataclass(frozen=True)
class Upstream:
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    profile: Profile = GENERIC
    api: Api | None = None
    """None leaves the choice to the profile and the request."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    prices: Prices | None = None
    """None takes the published ones."""

    @cached_property
    def identity(self) -> str:
        """A hash of the model and account. Encrypted reasoning and signatures are valid for no other."""
        return _identity(self.base_url, self.model, self.api_key, *sorted(self.headers.items()))


@lru_cache(maxsize=256)
def _identity(*parts: object) -> str:
    return derive("upstream", repr(parts)).hex()[:16]


@dataclass(frozen=True)
class Form:
    """A multipart body. `files` maps a field to its file's name, content and media type."""

    fields: Mapping[str, Any]
    files: Mapping[str, tuple[str, bytes, str]]


@asynccontextmanager
async def posting(upstream: Upstream, path: str, body: bytes | Form | None) -> "AsyncIterator[Body]":
    """`body` is JSON or a form; None makes it a GET. An exception in the block closes the connection."""
    sdk = _sdk or await load()
    with secrets_masked(upstream):
        reply = await sdk.send(upstream, path, body)
        try:
            yield reply
        except BaseException:
            reply.hang_up()
            raise
        reply.release()


@contextmanager
def secrets_masked(upstream: Upstream) -> Iterator[None]:
    """Some providers quote the key that they refuse."""
    try:
        yield
    except ProviderFailed as failure:
        values = [upstream.api_key or "", *upstream.headers.values()]
        # The last word too, for a header such as "Bearer KEY".
        for secret in (*values, *(value.rpartition(" ")[2] for value in values)):
            if len(secret) >= len(MASK):
                failure.cause = failure.cause.replace(secret, MASK)
        raise


async def post(
    upstream: Upstream, path: str, body: bytes | Form | None, max_bytes: int, seconds: float | None = None
) -> bytes:
    """`posting`, with the reply read whole."""
    try:
        async with asyncio.timeout(seconds), posting(upstream, path, body) as reply:
            return await read_whole(reply, max_bytes)
    except TimeoutError:
        raise ProviderFailed(f"The provider did not answer within {seconds} s.") from None


async def read_whole(reply: "Body", max_bytes: int) -> bytes:
    body = await reply.read_past(max_bytes)
    if len(body) > max_bytes:
        raise ProviderFailed(f"The provider's answer is larger than {max_bytes:,} bytes.")
    return body


async def load() -> "Sdk":
    """Imports the SDK on first use, on a thread. It takes half a second, so call it before a timeout."""
    global _sdk
    if _sdk is None:
        module = await asyncio.to_thread(importlib.import_module, "aivax_app.providers.sdk")
        _sdk = _sdk or module.Sdk()
    return cast("Sdk", _sdk)


async def close() -> None:
    global _sdk
    if _sdk:
        closing, _sdk = _sdk, None
        await closing.close()
