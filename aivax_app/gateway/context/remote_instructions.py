"""System text that a gateway fetches from the operator's own addresses."""

import asyncio
from functools import partial
from urllib.parse import urlsplit

from aivax_app.accounts import hook_key
from aivax_app.core import outbound
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools.cache import Cache
from aivax_app.gateway.tools.settings import InstructionSource
from aivax_app.gateway.tools.tool import Contribution
from aivax_app.transcripts.trace import Piece

_SECONDS = 10
_MAX_BYTES = 5_000_000

_texts: Cache[str] = Cache(size=64)


async def contribute(inference: Inference) -> Contribution:
    return Contribution(
        pieces=await asyncio.gather(*map(_piece, inference.parameters.system_instructions_sources))
    )


async def _piece(source: InstructionSource) -> Piece:
    label = source.name or urlsplit(source.url).hostname or ""
    try:
        text = await _texts.get(source.url, source.cache_duration, partial(_fetch, source.url))
    except outbound.FetchFailed as failure:
        return Piece("remote source", label=label, failure=str(failure))
    return Piece("remote source", f"# {source.name}\n\n{text}" if source.name else text, label)


async def _fetch(url: str) -> str:
    return (await hook_key.signed_fetch(url, _SECONDS, _MAX_BYTES)).expect_ok().text
