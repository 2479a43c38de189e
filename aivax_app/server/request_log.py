"""Gives each request an id, a line in the log and a place in the metrics.

Keys travel in paths and queries, so a request is known only by the template of its route.
"""

import logging
import random
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aivax_app.core.settings import settings
from aivax_app.server import log

ROUTE = "aivax.route"
"""The scope key for the route name to log when no FastAPI route answered."""
STATIC = "(static)"

_UNMATCHED = "(none)"
_ROUTINE = frozenset(("/healthz", "/readyz", "/metrics", "/widget.js", STATIC))
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
# Long enough for a UUID, and too short for any of our keys.
_USABLE_ID = re.compile(rb"[\w.-]{1,40}")
# As in nginx's log.
_CALLER_LEFT = 499


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._level = logging.getLevelNamesMapping()[settings().log_level.upper()]
        self._metrics = None
        if settings().metrics_token:
            from aivax_app.core import metrics

            self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._request(scope, receive, send)
        elif scope["type"] == "websocket" and self._metrics:
            with self._metrics.sockets.track_inprogress():
                await self._app(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0
        identifier = _given_id(scope) or f"{random.getrandbits(64):016x}"
        # Never reset: uvicorn logs a crash after we return.
        log.request_id.set(identifier)

        async def receive_watching() -> Message:
            nonlocal status
            message = await receive()
            if not status and message["type"] == "http.disconnect":
                status = _CALLER_LEFT
            return message

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = status or message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", identifier.encode())]
            await send(message)

        try:
            await self._app(scope, receive_watching, send_with_id)
        finally:
            self._record(scope, status or 500, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = scope.get(ROUTE) or getattr(scope.get("route"), "path", _UNMATCHED)
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        if self._metrics:
            self._metrics.count_request(method, route, status, seconds)
        is_routine = status < 400 and route in _ROUTINE
        level = logging.WARNING if status >= 500 else logging.DEBUG if is_routine else logging.INFO
        if level >= self._level:
            fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.write(logging.getLevelName(level).lower(), "http", "request", fields)


def _given_id(scope: Scope) -> str | None:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _USABLE_ID.fullmatch(value):
            return value.decode()
    return None
