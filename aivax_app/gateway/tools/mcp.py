"""Tools and instructions from MCP servers."""

import asyncio
import hashlib
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from aivax_app.accounts import hook_key
from aivax_app.core.foreign_json import storable
from aivax_app.core.outbound import FetchFailed
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.tools.cache import Cache
from aivax_app.gateway.tools.settings import McpSource
from aivax_app.gateway.tools.tool import NO_ARGUMENTS, Contribution, Output, ServerTool
from aivax_app.store.columns import now
from aivax_app.transcripts.trace import Piece

if TYPE_CHECKING:
    from aivax_app.gateway.tools.mcp_client import Listing

_PIECE = "MCP source"
_MAX_NAME_LENGTH = 64
_MAX_DESCRIPTION_LENGTH = 20_000
# Prefixes of metadata keys that we or the protocol set.
_RESERVED_KEYS = ("_aiv", "io.modelcontextprotocol/", "progresstoken")

_listings: "Cache[Listing]" = Cache()


async def contribute(inference: Inference) -> Contribution:
    each = await asyncio.gather(
        *(of_source(source, inference.caller) for source in inference.parameters.mcp_sources)
    )
    return Contribution(
        pieces=[piece for one in each for piece in one.pieces],
        tools=[tool for one in each for tool in one.tools],
    )


async def of_source(source: McpSource, caller: Caller) -> Contribution:
    key = (source.to_storage(), _calling_context(caller))
    try:
        listing = await _listings.get(key, source.cache_duration, partial(_discover, source, caller))
    except FetchFailed as failure:
        return Contribution(pieces=[Piece(_PIECE, label=source.name, failure=str(failure))])
    names = _names(source, [tool.name for tool in listing.tools])
    tools = [
        ServerTool(
            names[tool.name],
            tool.description and tool.description[:_MAX_DESCRIPTION_LENGTH],
            NO_ARGUMENTS | tool.input_schema,
            partial(_call, source, tool.name),
            source.url,
        )
        for tool in listing.tools
    ]
    texts = [source.description, listing.instructions if source.allow_client_instructions else None]
    text = storable("\n\n".join(filter(None, texts)))
    return Contribution([Piece(_PIECE, f"# {source.name}\n\n{text}", source.name)] if text else [], tools)


def _calling_context(caller: Caller) -> tuple[Any, ...]:
    # Most completions get a new token for each request, which would defeat the cache.
    conversation = None if caller.origin == "ChatCompletionsApi" else caller.conversation_token
    return caller.origin, caller.external_user_id, conversation, frozenset(caller.metadata.items())


def _names(source: McpSource, originals: list[str]) -> dict[str, str]:
    """Names that every provider accepts. One that is too long or clashes gets a digest at its end."""
    label = re.sub(r"[^a-z0-9_-]", "", source.name.lower().replace(" ", "-"))
    prefix = f"mcp_{label or _digest(source.name)}_" if source.prefix_tools else ""
    plain = {name: re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z_])", "_", prefix + name) for name in originals}
    taken = list(plain.values())
    return {
        original: f"{name[: _MAX_NAME_LENGTH - 9]}_{_digest(prefix + original)}"
        if len(name) > _MAX_NAME_LENGTH or (taken.count(name) > 1 and name != prefix + original)
        else name
        for original, name in plain.items()
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


async def _discover(source: McpSource, caller: Caller) -> "Listing":
    await asyncio.to_thread(__import__, "aivax_app.gateway.tools.mcp_client")
    from aivax_app.gateway.tools import mcp_client

    return await mcp_client.discover(source, await _meta(caller))


async def _call(source: McpSource, name: str, arguments: dict[str, Any], caller: Caller) -> Output:
    from aivax_app.gateway.tools import mcp_client  # Discovery has loaded it.

    return await mcp_client.call(source, await _meta(caller), name, arguments)


async def _meta(caller: Caller) -> dict[str, Any]:
    custom = {
        key: value for key, value in caller.metadata.items() if not key.lower().startswith(_RESERVED_KEYS)
    }
    return custom | {
        "_aiv_nonce": await hook_key.nonce(),
        "_aiv_external_user_id": caller.external_user_id,
        "_aiv_call_source": caller.origin,
        "_aiv_conversation_token": caller.conversation_token,
        "_aiv_moment": now().isoformat(timespec="seconds"),
    }
