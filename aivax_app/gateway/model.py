"""Finds the model behind a gateway's settings, and waits for the built-in one to be ready."""

import asyncio
from dataclasses import dataclass

from aivax_app.gateway.events import Emit, ModelStarting
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.providers.local import chat_model
from aivax_app.providers.upstream import Upstream

_PROGRESS_SECONDS = 0.5
_LOCAL_ANSWER_TOKENS = 512


@dataclass(frozen=True)
class Model:
    upstream: Upstream
    hard_limit: int | None = None
    """Tokens of prompt that it is known to take, by our estimate."""


async def reach(parameters: GatewayParameters, emit: Emit) -> Model:
    if not parameters.is_integrated:
        return Model(Upstream(parameters.base_address, parameters.model_name or "", parameters.api_key))
    starting = asyncio.ensure_future(chat_model.endpoint())
    try:
        while not (await asyncio.wait([starting], timeout=_PROGRESS_SECONDS))[0]:
            await emit(ModelStarting(chat_model.status))
    finally:
        starting.cancel()
    endpoint = starting.result()
    size = chat_model.context_size
    room = size - min(parameters.max_completion_tokens or _LOCAL_ANSWER_TOKENS, size // 2)
    # Its small vocabulary needs more tokens than the estimate, for any language but English most of all.
    return Model(Upstream(endpoint.base_url, endpoint.model, endpoint.api_key), room * 3 // 4)
