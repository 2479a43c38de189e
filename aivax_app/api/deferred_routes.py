"""Loads the management API at its first request.

Its routes are a tenth of the start, and a server that is run from the console never needs them.
"""

import asyncio
from importlib import import_module

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from aivax_app.channels.integrations import HOOKS

_MANAGEMENT = "aivax_app.api.management.routers"
_CONVERSING = (
    "/api/v1/chat/",
    "/api/v1/responses",
    "/api/v1/messages",
    "/api/v1/models",
    "/api/v1/public/",
    f"{HOOKS}/",
)


def needs_management(path: str) -> bool:
    return path.startswith("/api/") and not path.startswith(_CONVERSING)


def add_management(api: FastAPI) -> None:
    for router in import_module(_MANAGEMENT).ROUTERS:
        api.include_router(router)


class ManagementOnFirstUse:
    def __init__(self, app: ASGIApp, api: FastAPI) -> None:
        self._app = app
        self._api = api
        self._is_added = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._is_added and needs_management(scope.get("path", "")):
            await asyncio.to_thread(import_module, _MANAGEMENT)
            # Another request may have added the routes meanwhile.
            if not self._is_added:
                add_management(self._api)
                self._is_added = True
        await self._app(scope, receive, send)
