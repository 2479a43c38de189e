"""What every API request meets before its route: tolerance for a trailing slash, and CORS."""

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Their credentials are meant for browsers, and are never cookies.
_OPEN_TO_ANY_SITE = (
    "/api/v1/public/",
    "/v1/chat/completions",
    "/api/v1/chat/completions",
    "/api/v1/query",
    "/api/v2/query",
)


def hide_from_other_sites(request: Request) -> None:
    """For a reply to a private key, which has no place in a page. A preflight cannot tell: it has no key."""
    request.state.same_site_only = True


class Edges:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(
            app,
            allow_origins=["*"],
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Should-Retry", "X-Request-Id"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path: str = scope.get("path", "")
        if path.startswith(("/api/", "/v1/")):
            scope["path"] = path.removesuffix("/")
        if not path.startswith(_OPEN_TO_ANY_SITE) or _is_from_a_backend(scope):
            await self._app(scope, receive, send)
            return
        state = scope.setdefault("state", {})

        async def send_unless_hidden(message: Message) -> None:
            if message["type"] == "http.response.start" and state.get("same_site_only"):
                del MutableHeaders(scope=message)["Access-Control-Allow-Origin"]
            await send(message)

        await self._with_cors(scope, receive, send_unless_hidden)


def _is_from_a_backend(scope: Scope) -> bool:
    """A browser names its origin in every POST."""
    return scope.get("method") == "POST" and b"origin" not in dict(scope["headers"])
