"""Who is calling. A route names what it needs in its signature or its router."""

import base64
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from aivax_app.accounts import audit, keys
from aivax_app.clients import sessions
from aivax_app.errors import Forbidden, NotAuthenticated

_bearer = HTTPBearer(auto_error=False, description="Also as `x-api-key`, `?api-key=` or a Basic password.")


async def _any_key(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> keys.ApiKey:
    secret = bearer.credentials if bearer else _given_another_way(request)
    if not secret:
        raise NotAuthenticated("Send an API key, as Authorization: Bearer KEY.")
    key = await keys.authenticate(secret.strip())
    audit.act_as(audit.Actor("key", key.id, key.label))
    return key


async def any_key(request: Request) -> keys.ApiKey:
    return await _any_key(request, await _bearer(request))


def _given_another_way(request: Request) -> str | None:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return request.headers.get("x-api-key") or request.query_params.get("api-key")


AnyKey = Annotated[keys.ApiKey, Depends(_any_key)]


async def _private_key(key: AnyKey) -> keys.ApiKey:
    if key.is_public:
        raise Forbidden("This route needs a private key, and this one is public.")
    return key


PRIVATE = [Depends(_private_key)]


async def _session(access_key: str) -> sessions.Opened:
    return await sessions.by_access_key(access_key)


OwnSession = Annotated[sessions.Opened, Depends(_session)]
