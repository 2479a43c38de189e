"""Try it: really runs one action, function or MCP tool, with no model, worker or approval."""

import json
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import Field

from aivax_app.accounts import audit
from aivax_app.core.errors import InvalidInput
from aivax_app.core.messages import FunctionCall, Outcome, ToolCall
from aivax_app.core.wire import MASK, BlankIsNone, Metadata, Name, Wire, invalid_field, none_is
from aivax_app.gateway.actions import calls, placeholders, results
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.inference import Caller
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.tools import functions, mcp
from aivax_app.gateway.tools.exchange import Exchange, Request, recording
from aivax_app.gateway.tools.execution import Calling
from aivax_app.gateway.tools.settings import McpSource, ProtocolFunction
from aivax_app.gateway.tools.tool import ServerTool
from aivax_app.store.columns import new_id

MAX_SHOWN_LENGTH = 20_000
# The values of all other request headers are secrets, or prove that a request came from this server.
_SHOWN_HEADERS = (
    *("accept", "accept-encoding", "connection", "content-length", "content-type", "host", "user-agent"),
    *("idempotency-key", "webhook-id", "webhook-timestamp", "mcp-protocol-version", "mcp-method", "mcp-name"),
)


class Attempt(Wire):
    """The arguments that a model would give, and the session that it would be in."""

    arguments: Annotated[dict[str, Any], none_is({})] = Field(default_factory=dict)
    user: Annotated[str | None, Field(max_length=500), BlankIsNone] = None
    metadata: Metadata = Field(default_factory=dict)

    def caller(self) -> Caller:
        return Caller("WebChatClient", new_id(), None, self.user, self.metadata)


class NamedAttempt(Attempt):
    name: Name = Field(description="The tool's name, as the model sees it.")


class ShownRequest(Wire):
    method: str
    url: str
    headers: dict[str, str]
    body: str


class ShownReply(Wire):
    status: int
    headers: dict[str, str]
    body: str
    is_cut: bool


class Tried(Wire):
    request: ShownRequest | None = Field(description="Null if nothing was sent.")
    reply: ShownReply | None
    result: str = Field(description="What the model would read.")
    outcome: Outcome
    cause: str | None = Field(description="Why it failed, which the model is not told.")
    approval: str | None = Field(description="What a visitor would be asked to allow first.")
    elapsed_ms: int


async def try_action(action: Action, attempt: Attempt, seconds: float) -> Tried:
    if lacking := calls.lacking(action, attempt.caller()):
        field = "user" if lacking[0] == placeholders.USER_ID else "metadata"
        raise invalid_field(field, f"This action needs the session's {lacking[0]}. Give one to try it with.")
    return await _run(calls.as_tool(action), action.headers, attempt, seconds)


async def try_function(function: ProtocolFunction, attempt: Attempt, seconds: float) -> Tried:
    return await _run(functions.as_tool(function), function.headers, attempt, seconds)


async def mcp_tools(source: McpSource, attempt: Attempt | None = None) -> list[ServerTool]:
    """What the server lists now, by the names that the model sees."""
    afresh = source.model_copy(update={"cache_duration": 0})
    found = await mcp.of_source(afresh, (attempt or Attempt()).caller())
    if failure := next((piece.failure for piece in found.pieces if piece.failure), None):
        cause = results.masked(failure, results.secrets_among(source.headers))
        raise InvalidInput(f"The MCP server {source.name} could not be read. {cause}")
    return found.tools


async def try_mcp_tool(source: McpSource, name: str, attempt: Attempt, seconds: float) -> Tried:
    for tool in await mcp_tools(source, attempt):
        if tool.name == name:
            return await _run(tool, source.headers, attempt, seconds)
    raise _no_tool(name, [])


async def try_named(parameters: GatewayParameters, attempt: NamedAttempt) -> Tried:
    """Looks among the gateway's actions, functions, function sources and MCP servers, in that order."""
    seconds, unread = parameters.tool_timeout, list[str]()
    for action in parameters.actions:
        if action.name == attempt.name:
            return await try_action(action, attempt, seconds)
    for url in [None, *parameters.protocol_function_sources]:
        try:
            listed = await functions.listed_at(url) if url else parameters.protocol_functions
        except functions.Unreadable as failure:
            unread.append(failure.cause)
            continue
        for function in listed:
            if function.name == attempt.name:
                return await try_function(function, attempt, seconds)
    for source in parameters.mcp_sources:
        try:
            tools = await mcp_tools(source, attempt)
        except InvalidInput as failure:
            unread.append(failure.message)
            continue
        for tool in tools:
            if tool.name == attempt.name:
                return await _run(tool, source.headers, attempt, seconds)
    raise _no_tool(attempt.name, unread)


def _no_tool(name: str, unread: list[str]) -> InvalidInput:
    return invalid_field("name", " ".join([f"No action, function or MCP tool is named {name}.", *unread]))


async def _run(tool: ServerTool, headers: Mapping[str, str], attempt: Attempt, seconds: float) -> Tried:
    await audit.record(None, "tool.tried", tool.name)
    call = ToolCall(
        id=new_id(), function=FunctionCall(name=tool.name, arguments=json.dumps(attempt.arguments))
    )
    with recording() as exchange:
        finished = await Calling(attempt.caller(), None, seconds).run(tool, call)
    secrets = [*exchange.secrets, *results.secrets_among(headers)]
    # Such a header is no secret, and whether it is right is what staff want to see.
    plain = [
        name.lower() for name, text in headers.items() if placeholders.whole(text) == placeholders.USER_ID
    ]
    return Tried(
        request=exchange.request and _shown_request(exchange.request, plain, secrets),
        reply=_shown_reply(exchange, secrets),
        result=results.masked(finished.result.text, secrets),
        outcome=finished.result.status,
        cause=finished.cause and results.masked(finished.cause, secrets),
        approval=tool.approval(attempt.arguments) if tool.approval and exchange.request else None,
        elapsed_ms=finished.elapsed_ms,
    )


def _shown_request(request: Request, plain: Collection[str], secrets: list[str]) -> ShownRequest:
    shown = {*_SHOWN_HEADERS, *plain}
    return ShownRequest(
        method=request.method,
        url=request.url,
        headers={name: text if name.lower() in shown else MASK for name, text in request.headers.items()},
        body=results.masked((request.body or b"").decode(errors="replace"), secrets)[:MAX_SHOWN_LENGTH],
    )


def _shown_reply(exchange: Exchange, secrets: list[str]) -> ShownReply | None:
    if (reply := exchange.reply) is None:
        return None
    body = results.masked(reply.text, secrets)
    headers = {
        name: MASK if name == "set-cookie" else results.masked(text, secrets)
        for name, text in reply.headers.items()
    }
    return ShownReply(
        status=reply.status,
        headers=headers,
        body=body[:MAX_SHOWN_LENGTH],
        is_cut=len(body) > MAX_SHOWN_LENGTH,
    )
