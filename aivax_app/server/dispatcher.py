"""Decides who answers each request.

Reflex's own HTTP stack reflects any origin and takes anonymous uploads, so it is given nothing but
its socket.
"""

from collections.abc import Callable
from functools import partial

from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from aivax_app.server.request_log import ROUTE, STATIC
from aivax_app.ui import Area, is_chat_host, is_console_host, same_host
from aivax_app.ui.chat import page_settings
from aivax_app.ui.reflex_compat.static_files import compiled_files

_API_PREFIXES = ("/api/", "/v1/", "/healthz/", "/readyz/", "/metrics/")
_SOCKET_PREFIX = "/_event/"
_NOT_FOUND = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Page not found</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font-family:system-ui;text-align:center;padding:20vh 1rem 0">
<h1>Page not found</h1><p>Check the address and try again.</p></body></html>"""


class Dispatcher:
    def __init__(
        self,
        *,
        api: FastAPI,
        sockets: ASGIApp,
        page_at: Callable[[str], str | None],
        chat: Area,
        console: Area,
    ) -> None:
        self._api = api
        self._sockets = sockets
        self._page_at = page_at
        self._areas = (
            (chat, ("/chat/", "/embed/"), is_chat_host),
            (console, ("/console/",), is_console_host),
        )
        self._files = compiled_files()
        self._shells = {chat: page_settings.in_page, console: partial(self._files.get_response, "index.html")}
        for area in (chat, console):
            api.include_router(area.router, include_in_schema=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            app = await self._route(scope)
            await app(scope, receive, _without_sniffing(send))
        elif scope["type"] == "lifespan" or _is_own_socket(scope):
            await self._sockets(scope, receive, send)
        elif scope["path"].startswith("/api/"):
            # These take an API key and never a cookie, so their origin does not matter.
            await self._api(scope, receive, send)
        else:
            await WebSocketClose()(scope, receive, send)

    async def _route(self, scope: Scope) -> ASGIApp:
        path: str = scope["path"]
        if f"{path}/".startswith(_API_PREFIXES):
            return self._api
        host = Headers(scope=scope).get("host", "")
        for area, _, is_its_host in self._areas:
            if any(route.matches(scope)[0] is Match.FULL for route in area.router.routes):
                return self._api if is_its_host(host) else _not_found()
        if scope["method"] not in ("GET", "HEAD"):
            return _not_found()
        if path == "/" and is_console_host(host):
            scope[ROUTE] = "/"
            return RedirectResponse("/console")
        for area, prefixes, is_its_host in self._areas:
            if f"{path}/".startswith(prefixes) and (page := self._page_at(path)):
                scope[ROUTE] = f"/{page}"
                return await self._page(area, scope) if is_its_host(host) else _not_found()
        return await self._asset(scope)

    async def _page(self, area: Area, scope: Scope) -> ASGIApp:
        response = await self._shells[area](scope)
        # Never cached: a revalidated copy would keep a header that the area has since dropped.
        response.headers["Cache-Control"] = "no-store"
        response.headers.update(await area.page_headers(scope["path"]) or {})
        return GZipMiddleware(response)

    async def _asset(self, scope: Scope) -> Response:
        # The bare shell would start the app without an area's headers.
        if ".html" in scope["path"].lower():
            return _not_found()
        try:
            response = await self._files.get_response(self._files.get_path(scope), scope)
        except HTTPException:
            return _not_found()
        scope[ROUTE] = STATIC
        hashed = scope["path"].startswith("/assets/")
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable" if hashed else "no-cache"
        return response


def _not_found() -> Response:
    return HTMLResponse(_NOT_FOUND, 404)


def _is_own_socket(scope: Scope) -> bool:
    """Refuses cross-site sockets: browsers send cookies with them, but always set `Origin`."""
    headers = Headers(scope=scope)
    origin = headers.get("origin")
    return f"{scope['path']}/".startswith(_SOCKET_PREFIX) and (
        origin is None or same_host(origin, headers.get("host", ""))
    )


def _without_sniffing(send: Send) -> Send:
    async def send_marked(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).setdefault("X-Content-Type-Options", "nosniff")
        await send(message)

    return send_marked
