"""Offers a gateway's actions as tools, and sends their requests."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

from aivax_app.accounts import hook_key
from aivax_app.core import outbound
from aivax_app.core.wire import MASK
from aivax_app.gateway.actions import credentials, placeholders, request, results, summaries
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.tools.exchange import Exchange, Request, current
from aivax_app.gateway.tools.tool import NO_ARGUMENTS, Contribution, ServerTool, ToolFailed
from aivax_app.store.columns import new_id

MAX_REPLY_BYTES = 2_000_000
# Only an upper bound: the gateway's toolTimeout ends a call sooner.
_CALL_SECONDS = 3600


async def contribute(inference: Inference) -> Contribution:
    actions = inference.parameters.actions
    return Contribution(tools=[as_tool(one) for one in actions if not lacking(one, inference.caller)])


def lacking(action: Action, caller: Caller) -> list[str]:
    """The session's values that the action needs and the caller does not have."""
    known = _session(caller)
    return [name for name in action.session_names if name not in known]


def as_tool(action: Action) -> ServerTool:
    schema = NO_ARGUMENTS | (action.parameters or {})
    if action.path_arguments:
        schema["required"] = list(dict.fromkeys([*schema.get("required", []), *action.path_arguments]))
    run = partial(_call, action)
    approval = partial(summaries.of, action) if action.require_approval else None
    return ServerTool(
        action.name,
        action.description,
        schema,
        run,
        action.url,
        approval=approval,
        effect=partial(_effect, action),
    )


def _effect(action: Action, arguments: dict[str, Any], caller: Caller) -> object:
    """Leaves out the headers, so that a credential can be replaced while the visitor decides."""
    known = _session(caller)
    built = request.build(action, arguments, known)
    whose = {name: known.get(name) for name in action.session_names}
    return [built.method, str(built.url), (built.body or b"").hex(), whose]


def _session(caller: Caller) -> dict[str, str]:
    return placeholders.session_values(caller.external_user_id, caller.metadata)


async def _call(action: Action, arguments: dict[str, Any], caller: Caller) -> str:
    exchange = current() or Exchange()
    built = request.build(action, arguments, _session(caller))
    call_id = caller.idempotency_key or new_id()
    if action.writes or caller.idempotency_key:
        built = replace(built, headers=request.with_headers(built.headers, {"Idempotency-Key": call_id}))
    own = {name: built.headers.get(name, "") for name, text in action.headers.items() if text != "{user.id}"}
    exchange.secrets = [action.auth_secret or "", *results.secrets_among(own)]
    secret = await credentials.secret_of(action)
    reply = await _send(action, built, secret, call_id, exchange)
    if reply.status == 401 and action.auth == "OAuth" and secret:
        secret = await credentials.secret_of(action, refused=secret)
        reply = await _send(action, built, secret, call_id, exchange)
    return await asyncio.to_thread(results.of, action, reply, exchange.secrets)


async def _send(
    action: Action, built: Request, secret: str | None, call_id: str, exchange: Exchange
) -> outbound.Fetched:
    signature = await hook_key.signature_headers(built.body or b"", call_id)
    sent = credentials.added(built, action, secret)
    sent = replace(sent, headers=request.with_headers(sent.headers, signature))
    shown_url = credentials.added(built, action, secret and MASK).url.replace(request.encoded(MASK), MASK)
    exchange.request = replace(sent, url=shown_url)
    exchange.secrets.append(secret or "")
    try:
        exchange.reply = await outbound.fetch(
            sent.url,
            reach=outbound.Reach.PRIVATE,
            seconds=_CALL_SECONDS,
            max_bytes=MAX_REPLY_BYTES,
            method=sent.method,
            headers=sent.headers,
            # Through an open redirect, an argument could otherwise reach any private address.
            within_origin=True,
            content=sent.body,
        )
    except outbound.FetchFailed as failure:
        cause = results.masked(str(failure), exchange.secrets)
        if action.writes and isinstance(failure, outbound.Unanswered | outbound.Unusable):
            raise ToolFailed.perhaps("the API gave no usable reply.", cause) from None
        raise ToolFailed("the action could not be run.", cause) from None
    return exchange.reply
