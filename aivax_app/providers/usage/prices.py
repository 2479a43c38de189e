"""What a call costs, in US dollars. The published prices are those that genai-prices ships with."""

import asyncio
import importlib
import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from aivax_app.core.messages import Usage
from aivax_app.core.wire import Wire
from aivax_app.providers.profiles import GENERIC
from aivax_app.store.columns import now

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

    from aivax_app.providers.connection import Upstream

# Only their makers serve these models, so the price is known even behind an unknown proxy.
_CLOSED_MODELS = {
    r"gpt-(?!oss)|o\d|text-embedding-(3|ada)|tts-1|whisper-1": "openai",
    "claude-": "anthropic",
    "gemini-": "google",
}
_MILLION = 1_000_000

Price = Annotated[float, Field(ge=0, le=_MILLION)]

_is_loaded = False


class Prices(Wire):
    """In US dollars for a million tokens."""

    input: Price
    cached_input: Price | None = Field(default=None, description="Null charges cached tokens as `input`.")
    output: Price

    def cost(self, usage: Usage) -> float:
        cached = self.input if self.cached_input is None else self.cached_input
        read = (usage.prompt_tokens - usage.cached_tokens) * self.input + usage.cached_tokens * cached
        return (read + usage.completion_tokens * self.output) / _MILLION


FREE = Prices(input=0, output=0)


async def load_for(upstream: "Upstream") -> None:
    """The list takes 13 MB, so it is read only for a model that could be in it."""
    global _is_loaded
    if not _is_loaded and upstream.prices is None and _where_listed(upstream):
        await asyncio.to_thread(importlib.import_module, "genai_prices.data")
        _is_loaded = True


def cost(upstream: "Upstream", usage: Usage, **other_units: float) -> float | None:
    """None if no price is known. `other_units` are genai-prices' own, such as `input_characters`."""
    if upstream.prices:
        return upstream.prices.cost(usage)
    if not (listed := _listed(upstream)):
        return None
    from genai_prices import Usage as Units

    tokens = {
        "input_tokens": usage.prompt_tokens,
        "cache_read_tokens": usage.cached_tokens,
        "output_tokens": usage.completion_tokens,
    }
    units: dict[str, Any] = {name: count for name, count in (tokens | other_units).items() if count}
    try:
        total = float(listed[1].calc_price(Units(**units), listed[0]).total_price)
    except ValueError:
        return None
    # Zero here means unknown, not free: the price is by token, say, and we counted seconds.
    return None if other_units and not total else total


async def published(upstream: "Upstream") -> Prices | None:
    """The published prices for a short prompt. Some models charge more for a long one."""
    await load_for(upstream)
    if not (listed := _listed(upstream)):
        return None
    prices = listed[1].get_prices(now())
    rates = (getattr(prices, f"{name}_mtok", None) for name in ("input", "cache_read", "output"))
    read, cached, written = (None if rate is None else float(getattr(rate, "base", rate)) for rate in rates)
    return None if read is None else Prices(input=read, cached_input=cached, output=written or 0)


def _listed(upstream: "Upstream") -> "tuple[Provider, ModelInfo] | None":
    places = _where_listed(upstream)
    return _find(upstream.model.removeprefix("models/"), places) if places else None


def _where_listed(upstream: "Upstream") -> tuple[tuple[str | None, str | None], ...]:
    """Each place is a provider's id or an address."""
    if upstream.profile is not GENERIC:
        return ((upstream.profile.price_list, None),) if upstream.profile.price_list else ()
    return _generic_places(upstream.base_url, upstream.model)


@lru_cache(maxsize=256)
def _generic_places(base_url: str, model: str) -> tuple[tuple[str | None, str | None], ...]:
    by_address = [(None, base_url)] if base_url.startswith("https://") else []
    return (
        *by_address,
        *((maker, None) for names, maker in _CLOSED_MODELS.items() if re.match(names, model)),
    )


@lru_cache(maxsize=256)
def _find(
    model: str, places: tuple[tuple[str | None, str | None], ...]
) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, address in places:
        with suppress(LookupError):
            return get_snapshot().find_provider_model(model, None, provider_id, address)
    return None
