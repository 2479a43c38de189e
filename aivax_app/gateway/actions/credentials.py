"""Adds an action's credentials to its request, and gets OAuth tokens by client credentials."""

import base64
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote_plus

from aivax_app.core import foreign_json, outbound
from aivax_app.gateway.actions.request import encoded, with_headers
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.tools.cache import Cache
from aivax_app.gateway.tools.exchange import Request
from aivax_app.gateway.tools.tool import ToolFailed

TOKEN_SECONDS = 10
_TOKEN_BYTES = 100_000
_LONGEST_KEPT_SECONDS = 3600


@dataclass(frozen=True)
class _Token:
    value: str
    renew_at: float


_tokens: Cache[_Token] = Cache()


async def secret_of(action: Action, *, refused: str | None = None) -> str | None:
    """What the API is sent. `refused` is an OAuth token that it has just turned down."""
    if not action.auth_secret:
        return None
    if action.auth == "Basic":
        return _basic(action.auth_name, action.auth_secret)
    if action.auth != "OAuth":
        return action.auth_secret
    key = (action.token_url, action.auth_name, action.auth_secret, action.scope)
    _tokens.forget(key, lambda token: token.value == refused or token.renew_at <= time.monotonic())
    return (await _tokens.get(key, _LONGEST_KEPT_SECONDS, partial(_new_token, action))).value


def added(request: Request, action: Action, secret: str | None) -> Request:
    if secret is None:
        return request
    if action.auth == "Query":
        joint = "&" if "?" in request.url else "?"
        return replace(request, url=f"{request.url}{joint}{encoded(action.auth_name)}={encoded(secret)}")
    if action.auth == "Header":
        header = {str(action.auth_name): secret}
    elif action.auth == "Basic":
        header = {"Authorization": f"Basic {secret}"}
    else:
        header = {"Authorization": f"Bearer {secret.removeprefix('Bearer ')}"}
    return replace(request, headers=with_headers(request.headers, header))


def _basic(name: str | None, password: str) -> str:
    """With no name, the secret takes its place, as Stripe and others want a key."""
    return base64.b64encode((f"{name}:{password}" if name else f"{password}:").encode()).decode()


async def _new_token(action: Action) -> _Token:
    client, secret = action.auth_name or "", action.auth_secret or ""
    form = {"grant_type": "client_credentials"} | ({"scope": action.scope} if action.scope else {})
    ask = partial(
        outbound.fetch,
        action.token_url or "",
        reach=outbound.Reach.PRIVATE,
        seconds=TOKEN_SECONDS,
        max_bytes=_TOKEN_BYTES,
        method="POST",
        follow_redirects=False,
    )
    accept = {"Accept": "application/json"}
    try:
        # RFC 6749, section 2.3.1, requires Basic. Some servers take the credentials only in the form.
        basic = {"Authorization": f"Basic {_basic(quote_plus(client), quote_plus(secret))}"}
        reply = await ask(headers=accept | basic, data=form)
        if reply.status in (400, 401, 403):
            reply = await ask(headers=accept, data=form | {"client_id": client, "client_secret": secret})
        return _token_in(reply)
    except outbound.FetchFailed as failure:
        raise ToolFailed(
            "the action could not be run.", f"The token address gave no token. {failure}"
        ) from None


def _token_in(reply: outbound.Fetched) -> _Token:
    try:
        answer = foreign_json.lenient(reply.body)
    except ValueError:
        answer = None
    answer = answer if isinstance(answer, dict) else {}
    value = answer.get("access_token")
    if not (reply.ok and isinstance(value, str) and re.fullmatch(r"[!-~]+", value)):
        code = re.fullmatch(r"[a-z_]{1,40}", str(answer.get("error")))
        reason = code[0] if code else "no access_token"
        raise outbound.FetchFailed(f"It answered with status {reply.status}: {reason}.")
    stated = re.match(r"\d{1,9}", str(answer.get("expires_in")))
    seconds = int(stated[0]) if stated else _LONGEST_KEPT_SECONDS
    return _Token(value, time.monotonic() + seconds * 0.9)
