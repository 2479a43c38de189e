"""The console's "test connection": one tiny request with settings that may not be saved yet."""

import asyncio
import time
from dataclasses import dataclass

from aivax_app.errors import ProviderFailed
from aivax_app.gateway import model
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.messages import Message
from aivax_app.providers import upstream

_SECONDS = 30
_MAX_TOKENS = 16


@dataclass(frozen=True)
class Probe:
    ok: bool
    text: str
    """The model's reply, or the cause of the failure. For staff only."""
    elapsed_ms: int


async def _ignore(_: object) -> None:
    return None


async def probe(parameters: GatewayParameters) -> Probe:
    """For the built-in model this first waits for its download; follow that in `chat_model.status`."""
    started = time.monotonic()
    options = parameters.sampling() | {"max_completion_tokens": _MAX_TOKENS}
    try:
        target = await model.reach(parameters, _ignore)
        started = time.monotonic()
        async with asyncio.timeout(_SECONDS):
            question = [Message(role="user", content="Say hello.")]
            completion = await upstream.complete(target.upstream, question, options, _ignore)
        ok, text = True, completion.message.text
    except ProviderFailed as failure:
        ok, text = False, failure.cause
    except TimeoutError:
        ok, text = False, f"The provider did not answer within {_SECONDS} s."
    return Probe(ok, text, round((time.monotonic() - started) * 1000))
