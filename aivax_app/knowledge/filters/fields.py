"""Filters as fields of requests and settings, checked as they are read."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from aivax_app.core.wire import BlankIsNone
from aivax_app.knowledge.filters import conditions, syntax
from aivax_app.knowledge.filters.conditions import Filter
from aivax_app.knowledge.filters.matching import Scope

MAX_FILTERS = 10

# Messengers write the sender's profile name under this key.
_CHOSEN_BY_USERS = "metadata.displayName"


def _checked(text: str) -> str:
    syntax.parse(text)
    return text


@lru_cache(maxsize=256)
def _of_gateway(text: str) -> Filter:
    return syntax.parse(text, placeholders=True)


def _checked_for_gateway(text: str) -> str:
    if _CHOSEN_BY_USERS in conditions.placeholders_of(_of_gateway(text)):
        raise ValueError("A messenger's user chooses their displayName, so a filter cannot rely on it.")
    return text


Filters = Annotated[
    list[Annotated[str, AfterValidator(_checked)]],
    Field(max_length=MAX_FILTERS, description="A filter, or an array of filters that must all hold."),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else [] if value is None else value),
]
GatewayFilter = Annotated[Annotated[str, AfterValidator(_checked_for_gateway)] | None, BlankIsNone]


def joined(filters: list[str]) -> Filter | None:
    return conditions.all_of(*map(syntax.parse, filters))


def scope_of(
    text: str | None, gateway_id: str, user_id: str | None, metadata: Mapping[str, str]
) -> Scope | None:
    """Binds a gateway's filter to a caller. None if the gateway has no filter."""
    if not text:
        return None
    filter = _of_gateway(text)
    known = {f"metadata.{key}": value for key, value in metadata.items()} | {conditions.USER_ID: user_id}
    bound = {name: known.get(name) or "" for name in conditions.placeholders_of(filter)}
    return Scope(filter, gateway_id, bound)
