"""A real MCP server, made with the official SDK, which notes what it is sent."""

import asyncio
import json
import socket
import threading

import uvicorn
from mcp.server.mcpserver import Audio, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from tests.support.servers.server import eventually

LONG_NAME = "orders.find_" + "x" * 70


def _shop():
    shop = MCPServer("Shop", instructions="Quote order numbers in full.", log_level="CRITICAL")

    @shop.tool(description="Finds an order.")
    def order(number: int) -> str:
        if number == 0:
            raise ToolError("There is no order 0.")
        return f"Order {number} has shipped."

    @shop.tool(name=LONG_NAME)
    def long() -> str:
        return "Found."

    @shop.tool()
    async def hang() -> str:
        await asyncio.sleep(600)
        return "Late."

    @shop.tool(structured_output=False)
    def huge(size: int):
        return "x" * size

    @shop.tool(structured_output=False)
    def media():
        return ["A fern.", Image(data=b"png", format="png"), Audio(data=b"wav", format="wav")]

    return shop


class McpServer:
    """At `legacy_url` it knows only the older handshake, as most servers do."""

    def __init__(self):
        self.requests = []
        self._app = _shop().streamable_http_app()
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.legacy_url = f"{self.url}?legacy"
        config = uvicorn.Config(self._noting, interface="asgi3", log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()
        eventually(lambda: self._server.started)

    def sent(self, method):
        return [request for request in self.requests if request.get("method") == method]

    def close(self):
        self._server.should_exit = True

    async def _noting(self, scope, receive, send):
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        body = json.loads(b"".join(part["body"] for part in parts))
        self.requests.append(body | {"headers": dict(scope["headers"])})
        if scope["query_string"] and body.get("method") == "server/discover":
            await send({"type": "http.response.start", "status": 400})
            return await send({"type": "http.response.body"})

        async def replay():
            return parts.pop(0) if parts else await receive()

        return await self._app(scope, replay, send)
