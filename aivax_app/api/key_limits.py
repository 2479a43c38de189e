"""Holding a key to its limits, and the routes that set those of public keys."""

import asyncio
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from fastapi import APIRouter, Request

from aivax_app.accounts import keys
from aivax_app.api.auth import PRIVATE
from aivax_app.api.bodies import JsonRoute
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.chat.clients import limits
from aivax_app.core import background
from aivax_app.core.errors import Forbidden
from aivax_app.core.wire import Wire
from aivax_app.providers.usage import meter

router = APIRouter(
    prefix="/api/v1/public-keys", tags=["Account"], dependencies=PRIVATE, route_class=JsonRoute
)


async def admit(key: keys.ApiKey, request: Request) -> None:
    await limits.admit_key(key, request.client.host if request.client else "")


async def charge(key: keys.ApiKey, calls: Iterable[meter.Call]) -> None:
    """Waited for, so that the next request finds it. A caller who hangs up cannot cancel it."""
    if key.tokens_per_day is not None and (tokens := meter.all_tokens(calls)):
        await asyncio.wait([background.spawn(keys.count_tokens(key.id, tokens))])


class PublicKey(Wire):
    id: str
    label: str
    preview: str
    expires_at: datetime | None
    limits: keys.KeyLimits
    tokens_today: int


@router.get("")
async def list_public_keys() -> Envelope[list[PublicKey]]:
    public = (key for key in await keys.list_all() if key.is_public)
    return Envelope(
        data=[PublicKey(**{name: getattr(key, name) for name in PublicKey.model_fields}) for key in public]
    )


@router.patch("/{key_id}/limits", description="Only what is sent changes. Null is no limit.")
async def edit_key_limits(key_id: UUID, changes: keys.KeyLimits) -> Done:
    if not (await keys.get(str(key_id))).is_public:
        raise Forbidden("A private key's limits are set in the console, or with `aivax keys limit`.")
    await keys.set_limits(str(key_id), changes)
    return done("The limits were saved.")
