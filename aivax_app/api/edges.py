"""What every API request meets before its route: tolerance for a trailing slash, and CORS."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

# Their credentials are meant for browsers, and are never cookies.
_OPEN_TO_ANY_SITE = ("/api/v1/public/",)


class Edges:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(
            app, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"], expose_headers=["Retry-After"]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path: str = scope.get("path", "")
        if path.startswith(("/api/", "/v1/")):
            scope["path"] = path.removesuffix("/")
        await (self._with_cors if path.startswith(_OPEN_TO_ANY_SITE) else self._app)(scope, receive, send)
