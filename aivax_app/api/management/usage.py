from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field

from aivax_app.api.auth import PRIVATE
from aivax_app.api.envelope import Envelope
from aivax_app.core.wire import Wire
from aivax_app.providers.usage import ledger

router = APIRouter(prefix="/api/v1/usage", tags=["Usage"], dependencies=PRIVATE)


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


@router.get("", description="Every call to a model, logged or not, summed by model and purpose.")
async def read_usage(
    days: Annotated[int, Query(ge=1, le=3660, description="Today and the days before it, in UTC.")] = 30,
    gateway: UUID | None = None,
) -> Envelope[list[ModelUsage]]:
    totals = await ledger.totals(days, str(gateway) if gateway else None)
    return Envelope(data=[ModelUsage(**vars(total)) for total in totals])
