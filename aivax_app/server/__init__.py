"""The server process: one port, one event loop."""

import asyncio
import gc
import signal
import socket
from types import FrameType

import uvicorn

from aivax_app.api import health
from aivax_app.core import background, outbound
from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings
from aivax_app.frontend import IS_CHECKOUT
from aivax_app.frontend.build import build_if_stale
from aivax_app.server import first_start, lifecycle, log
from aivax_app.server.request_log import Observed
from aivax_app.server.site import MAX_SOCKET_MESSAGE_BYTES, create_site

_MORE_LISTENERS = 31
# Longer than the minute for which proxies and load balancers keep an idle connection.
_KEEP_ALIVE_SECONDS = 65
_LAST_WORDS_SECONDS = 5


def serve(host: str, port: int) -> None:
    proxies = [str(network) for network in settings().trusted_proxies]
    with _bind(host, port) as listener:
        if IS_CHECKOUT:
            build_if_stale()
        log.configure()
        config = uvicorn.Config(
            Observed(create_site()),
            http="httptools",
            ws="websockets-sansio",
            ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            lifespan="on",
            proxy_headers=bool(proxies),
            forwarded_allow_ips=proxies,
            # Session keys travel in paths.
            access_log=False,
            log_config=None,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_lame_duck=settings().drain_seconds,
            timeout_graceful_shutdown=settings().shutdown_seconds + _LAST_WORDS_SECONDS,
        )
        _resume_collecting_garbage()
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(_run(_Server(config), listener))


def _resume_collecting_garbage() -> None:
    """Exempts the loaded modules from collection. A higher threshold lets most objects die uncollected."""
    gc.freeze()
    gc.set_threshold(10_000, 10, 10)


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        health.begin_draining()
        super().handle_exit(sig, frame)

    async def _wait_tasks_to_complete(self) -> None:
        # Cancel answers ourselves, so that each tells its caller why. Uvicorn would just drop the connection.
        deadline = asyncio.get_running_loop().call_later(settings().shutdown_seconds, background.cut_short)
        try:
            await super()._wait_tasks_to_complete()
        finally:
            deadline.cancel()


async def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    # Uvicorn raises the signal again once it has stopped, which by default would skip our own shutdown.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    outbound.listening_on(*listener.getsockname()[:2])
    async with lifecycle.running():
        await first_start.make_samples_once()
        print(await first_start.greeting(_address_of(listener)), flush=True)
        # uvloop accepts one connection per listener per iteration, and a busy loop iterates slowly.
        await server.serve([listener, *(listener.dup() for _ in range(_MORE_LISTENERS))])


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def _bind(host: str, port: int) -> socket.socket:
    """Takes the port before any slow step, so that a clash is reported at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise StartupError(f"Cannot listen on {host}:{port}: {cause}. Change --host or --port.") from None
