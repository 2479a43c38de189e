"""The key that signs outgoing calls, so that an operator's backend can tell they came from this server."""

import asyncio
import base64
import hmac
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import bcrypt
import httpx2

from aivax_app.accounts import audit
from aivax_app.core import outbound
from aivax_app.core.errors import Conflict
from aivax_app.core.settings import settings
from aivax_app.store import values
from aivax_app.store.columns import new_id
from aivax_app.store.database import Db, writes
from aivax_app.store.secrets import random_token, seal, unseal

NONCE_HEADER = "X-Request-Nonce"
_NAME = "hook_key"
# The key is long and random, so a higher cost would only slow the backend, which checks every call.
_BCRYPT_COST = 6


async def current() -> str:
    if given := settings().hook_key:
        return given
    return unseal(await values.get(_NAME) or await values.put_once(_NAME, seal(random_token())))


async def reveal() -> str:
    await audit.record(None, "hook_key.shown", "")
    return await current()


@writes
def rotate(db: Db) -> str:
    if settings().hook_key:
        raise Conflict("The hook key is set by AIVAX_HOOK_KEY. Change it there.")
    key = random_token()
    values.put.within(db, _NAME, seal(key))
    audit.record.within(db, None, "hook_key.rotated", "")
    return key


async def nonce() -> str:
    return await asyncio.to_thread(_hashed, await current())


async def signed_headers(json: Any = None, *, message_id: str | None = None) -> dict[str, str]:
    """For a request with this JSON body, or with none. A retry passes its first attempt's `message_id`."""
    return await asyncio.to_thread(_signed, await current(), json, message_id or new_id())


async def signature_headers(body: bytes, message_id: str) -> dict[str, str]:
    """For an API that may be a third party's. It gets no nonce, which it could show to the operator's."""
    return _signature(await current(), body, message_id)


async def signed_fetch(
    url: str, seconds: float, max_bytes: int, json: Any = None, headers: dict[str, str] | None = None
) -> outbound.Fetched:
    """Calls an operator's backend, which may be on a private network. With `json`, it is a POST."""
    method, headers = "GET" if json is None else "POST", (headers or {}) | await signed_headers(json)
    private = outbound.Reach.PRIVATE
    return await outbound.fetch(
        url, reach=private, seconds=seconds, max_bytes=max_bytes, method=method, headers=headers, json=json
    )


def _signed(key: str, json: Any, message_id: str) -> dict[str, str]:
    body = b""
    # httpx2 encodes the body here as it will when sending. An encoding error is reported at that point.
    with suppress(UnicodeError):
        body = httpx2.Request("POST", "/", json=json).content
    return {NONCE_HEADER: _hashed(key)} | _signature(key, body, message_id)


def _signature(key: str, body: bytes, message_id: str) -> dict[str, str]:
    """Signs as the Standard Webhooks specification says."""
    timestamp = str(int(time.time()))
    signature = hmac.new(key.encode(), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature.digest()).decode()}",
    }


@lru_cache(maxsize=1)
def _hashed(key: str) -> str:
    return bcrypt.hashpw(key.encode()[:72], bcrypt.gensalt(_BCRYPT_COST)).decode()
