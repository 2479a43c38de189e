"""Finds the model behind a gateway's settings, and waits for the built-in one to be ready."""

import asyncio
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from aivax_app.gateway.events import Emit, ModelStarting
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.providers import profiles
from aivax_app.providers.local import chat_model
from aivax_app.providers.upstream import Upstream, ignore
from aivax_app.providers.usage.prices import FREE

SESSION_SILENCE_SECONDS = 90

_PROGRESS_SECONDS = 0.5
_LOCAL_ANSWER_TOKENS = 512


@dataclass(frozen=True)
class Model:
    upstream: Upstream
    hard_limit: int | None = None
    """The largest prompt that the model takes, in our estimated tokens, if that is known."""


async def reach(parameters: GatewayParameters, emit: Emit = ignore) -> Model:
    if not parameters.is_integrated:
        return Model(parameters.upstream())
    starting = asyncio.ensure_future(chat_model.endpoint())
    try:
        while not (await asyncio.wait([starting], timeout=_PROGRESS_SECONDS))[0]:
            await emit(ModelStarting(chat_model.status))
    finally:
        starting.cancel()
    endpoint = starting.result()
    size = chat_model.context_size
    room = size - min(parameters.max_completion_tokens or _LOCAL_ANSWER_TOKENS, size // 2)
    api = None if parameters.provider_api == "Auto" else parameters.provider_api
    local = Upstream(
        endpoint.base_url, endpoint.model, endpoint.api_key, api=api, prices=parameters.prices or FREE
    )
    # A margin, since its small vocabulary needs more tokens than we estimate, above all outside English.
    return Model(local, room * 3 // 4)


def silence_timeout(parameters: GatewayParameters, effort: str | None, *, in_session: bool) -> float | None:
    """None leaves it to the turn's timeout: a reasoning or local model can be silent for minutes."""
    if parameters.provider_silence_timeout or not in_session or parameters.is_integrated:
        return parameters.provider_silence_timeout
    profile = profiles.resolve(parameters.provider, parameters.base_address)
    if profile.is_local or (profile is profiles.GENERIC and _is_on_this_network(parameters.base_address)):
        return None
    reasons = (
        effort != "none"
        if effort
        else profiles.matches(profiles.REASONING_MODELS, parameters.model_name or "")
    )
    return None if reasons else SESSION_SILENCE_SECONDS


def _is_on_this_network(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))
