"""Protocol functions: tools that are a POST to the operator's backend."""

import asyncio
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2

from aivax_app.accounts import hook_key
from aivax_app.core import foreign_json, outbound
from aivax_app.core.errors import InvalidInput, ProviderFailed
from aivax_app.core.messages import MAX_TOOLS
from aivax_app.core.wire import parse
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.tools import exchange
from aivax_app.gateway.tools.cache import Cache
from aivax_app.gateway.tools.settings import ProtocolFunction
from aivax_app.gateway.tools.tool import MAX_RESULT_BYTES, NO_ARGUMENTS, Contribution, ServerTool, ToolFailed
from aivax_app.store.columns import now

_LISTING_SECONDS = 10
_LISTING_BYTES = 2_000_000
_LISTING_CACHE_SECONDS = 600
# Only an upper bound: the gateway's toolTimeout ends a call sooner.
_CALL_SECONDS = 3600
_OPENAPI = re.compile(r"""\b(openapi|swagger)["']? ?: *["']?\d""")

_listings: Cache[list[ProtocolFunction]] = Cache()


class Unreadable(ProviderFailed):
    """A function source gave no listing."""


async def contribute(inference: Inference) -> Contribution:
    parameters = inference.parameters
    listed = await asyncio.gather(
        *(
            _listings.get(url, _LISTING_CACHE_SECONDS, partial(_list, url))
            for url in parameters.protocol_function_sources
        )
    )
    functions = [*parameters.protocol_functions, *(function for listing in listed for function in listing)]
    return Contribution(tools=[as_tool(function) for function in functions])


def as_tool(function: ProtocolFunction) -> ServerTool:
    schema = function.content_format or NO_ARGUMENTS
    return ServerTool(
        function.name, function.description, schema, partial(_call, function), function.callback_url
    )


async def listed_at(url: str) -> list[ProtocolFunction]:
    """Reads the source now, and lets chats use what it lists."""
    listing = await _list(url)
    await _listings.put(url, listing)
    return listing


async def _list(url: str) -> list[ProtocolFunction]:
    try:
        response = await hook_key.signed_fetch(url, _LISTING_SECONDS, _LISTING_BYTES)
        return await asyncio.to_thread(_parsed_listing, response.expect_ok().text)
    except (outbound.FetchFailed, InvalidInput, ValueError) as error:
        raise Unreadable(
            f"The function source at {urlsplit(url).hostname} could not be read. {error}"
        ) from None


def _parsed_listing(text: str) -> list[ProtocolFunction]:
    try:
        listing = foreign_json.strict(text.encode())
    except ValueError as error:
        raise ValueError(_what_it_is(text) or f"It {error}.") from None
    functions = listing.get("functions") if isinstance(listing, dict) else None
    if not isinstance(functions, list) or len(functions) > MAX_TOOLS:
        expected = f'It must answer {{"functions": [...]}}, with at most {MAX_TOOLS}.'
        raise ValueError(_what_it_is(text) or expected)
    return [parse(ProtocolFunction, function) for function in functions]


def _what_it_is(text: str) -> str | None:
    if _OPENAPI.search(text):
        return "It is an OpenAPI document, not a list of functions. Import its operations as actions instead."
    return None


async def _call(function: ProtocolFunction, arguments: dict[str, Any], caller: Caller) -> str:
    body = {
        "type": "tool_call",
        "function": {"name": function.name, "content": arguments},
        "context": {
            "externalUserId": caller.external_user_id,
            "metadata": caller.metadata,
            "callSource": caller.origin,
            "conversationToken": caller.conversation_token,
            "moment": now().isoformat(timespec="seconds"),
        },
    }
    headers = function.headers | await hook_key.signed_headers(body)
    if tried := exchange.current():
        sent = httpx2.Request("POST", "/", json=body).content
        shown = {"Content-Type": "application/json"} | headers
        tried.request = exchange.Request("POST", function.callback_url, shown, sent)
        tried.secrets.append(headers[hook_key.NONCE_HEADER])
    try:
        response = await outbound.fetch(
            function.callback_url,
            reach=outbound.Reach.PRIVATE,
            seconds=_CALL_SECONDS,
            max_bytes=MAX_RESULT_BYTES,
            method="POST",
            headers=headers,
            json=body,
        )
    except (outbound.Unanswered, outbound.Unusable) as failure:
        raise ToolFailed.perhaps("the function gave no usable result.", str(failure)) from None
    except outbound.FetchFailed as failure:
        raise ToolFailed("the function could not be run.", str(failure)) from None
    if tried:
        tried.reply = response
    if not response.ok:
        cause = f"It answered with status {response.status}: {response.text[:500]}"
        raise ToolFailed("the function could not be run.", cause)
    return response.text
