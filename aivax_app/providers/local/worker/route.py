"""Serves one route on loopback, for a model that brings no server of its own."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from aivax_app.providers.local.worker.parent import Parent


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def serve_route(parent: Parent, path: str, answer: Callable[[Request], Awaitable[Response]]) -> None:
    """Never returns. Handles one request at a time, since one already keeps the cores busy."""
    expected = f"Bearer {parent.request['api_key']}".encode()
    turn = asyncio.Lock()

    async def guarded(request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), expected):
            return _refusal(401, "The key is wrong.")
        await request.body()
        async with turn:
            if await request.is_disconnected():
                return _refusal(408, "The caller has left.")
            try:
                return await answer(request)
            except Refusal as refusal:
                return _refusal(refusal.status, str(refusal))
            except Exception as error:
                return _refusal(500, f"{type(error).__name__}: {error}")

    listening = socket.create_server(("127.0.0.1", 0))
    app = Starlette(routes=[Route(path, guarded, methods=["POST"])])
    # Longer than the caller's keep-alive, so that no request is sent on a connection that is closing.
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_keep_alive=600)
    server = uvicorn.Server(config)
    # In a thread, uvicorn leaves the signals as `parent.run` set them.
    serving = threading.Thread(target=server.run, args=([listening],))
    serving.start()
    address = f"http://127.0.0.1:{listening.getsockname()[1]}"
    parent.report("ready", address=address, context_size=parent.request["context_size"])
    serving.join()
    raise RuntimeError("Its server stopped.")


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": {"message": message}}, status)
