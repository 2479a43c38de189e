"""Enforces an API key's limits on the routes that call a model."""

import asyncio
from collections.abc import Iterable

from fastapi import Request

from aivax_app.accounts import keys
from aivax_app.chat.clients import limits
from aivax_app.core import background
from aivax_app.providers.usage import meter


async def admit(key: keys.ApiKey, request: Request) -> None:
    await limits.admit_key(key, request.client.host if request.client else "")


async def charge(key: keys.ApiKey, calls: Iterable[meter.Call]) -> None:
    """Counts tokens before returning, so that the next request sees them. A disconnect cannot cancel it."""
    if key.tokens_per_day is not None and (tokens := meter.all_tokens(calls)):
        await asyncio.wait([background.spawn(keys.count_tokens(key.id, tokens))])
