"""The installation as an account: checking a key, the limits of public keys, and usage."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field

from aivax_app.accounts import keys
from aivax_app.api.auth import PRIVATE
from aivax_app.api.bodies import JsonRoute
from aivax_app.api.envelope import Done, Envelope, done
from aivax_app.core.errors import Forbidden
from aivax_app.core.wire import Wire
from aivax_app.providers.usage import ledger
from aivax_app.store import values
from aivax_app.store.columns import new_id

router = APIRouter(prefix="/api/v1", dependencies=PRIVATE, route_class=JsonRoute)


class Account(Wire):
    id: str
    name: str = "aivax"
    email: str | None = None


@router.get("/accounts", tags=["Account"], summary="Check a key. One installation is one account")
async def read_account() -> Envelope[Account]:
    return Envelope(data=Account(id=await values.put_once("account_id", new_id())))


@router.api_route("/accounts/api-key{_:path}", methods=["GET", "POST", "DELETE"], include_in_schema=False)
@router.post("/accounts/roll-salt", include_in_schema=False)
async def refuse_key_management() -> None:
    raise Forbidden("Keys are managed in the console, or with `aivax keys create`.")


class PublicKey(Wire):
    id: str
    label: str
    preview: str
    expires_at: datetime | None
    limits: keys.KeyLimits
    tokens_today: int


@router.get("/public-keys", tags=["Account"])
async def list_public_keys() -> Envelope[list[PublicKey]]:
    public = (key for key in await keys.list_all() if key.is_public)
    return Envelope(
        data=[PublicKey(**{name: getattr(key, name) for name in PublicKey.model_fields}) for key in public]
    )


@router.patch(
    "/public-keys/{key_id}/limits",
    tags=["Account"],
    description="Only what is sent changes. Null is no limit.",
)
async def edit_key_limits(key_id: UUID, changes: keys.KeyLimits) -> Done:
    if not (await keys.get(str(key_id))).is_public:
        raise Forbidden("A private key's limits are set in the console, or with `aivax keys limit`.")
    await keys.set_limits(str(key_id), changes)
    return done("The limits were saved.")


class ModelUsage(Wire):
    model: str
    purpose: str
    calls: int
    unpriced_calls: int = Field(description="Those that `cost` leaves out, for lack of a price.")
    input_tokens: int
    cached_tokens: int = Field(description="Of the input tokens.")
    output_tokens: int
    reasoning_tokens: int = Field(description="Of the output tokens.")
    cost: float | None = Field(description="In US dollars. Null where no price is known.")


@router.get(
    "/usage", tags=["Usage"], description="Every call to a model, logged or not, summed by model and purpose."
)
async def read_usage(
    days: Annotated[int, Query(ge=1, le=3660, description="Today and the days before it, in UTC.")] = 30,
    gateway: UUID | None = None,
) -> Envelope[list[ModelUsage]]:
    totals = await ledger.totals(days, str(gateway) if gateway else None)
    return Envelope(data=[ModelUsage(**vars(total)) for total in totals])
