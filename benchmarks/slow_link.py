"""A TCP relay as slow as a phone's network. Unlike a browser's own throttle, it misses no frame or socket."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

ROUND_TRIP_SECONDS = 0.15
_DOWN_BITS, _UP_BITS = 1_600_000, 750_000
_PACKET_BYTES = 1460


@dataclass
class Direction:
    """One way of the link, whose speed all connections share."""

    bits_per_second: int
    carried: int = 0
    _free_at: float = 0

    def arrival(self, size: int, earliest: float) -> float:
        self.carried += size
        self._free_at = max(self._free_at, earliest, time.monotonic()) + 8 * size / self.bits_per_second
        return self._free_at + ROUND_TRIP_SECONDS / 2


class SlowLink:
    def __init__(self, server_port: int) -> None:
        self.down, self.up = Direction(_DOWN_BITS), Direction(_UP_BITS)
        self._server_port = server_port
        self._writers: list[asyncio.StreamWriter] = []

    async def listen(self) -> str:
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"

    def start_afresh(self) -> None:
        """Closes the open connections, and counts bytes from zero."""
        while self._writers:
            self._writers.pop().close()
        self.down.carried = self.up.carried = 0

    async def _relay(self, from_phone: asyncio.StreamReader, to_phone: asyncio.StreamWriter) -> None:
        # TCP's handshake takes a round trip, before which nothing is sent.
        opens_at = time.monotonic() + ROUND_TRIP_SECONDS
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server_port)
        self._writers += [to_phone, to_server]
        await asyncio.gather(
            _carry(from_phone, to_server, self.up, opens_at),
            _carry(from_server, to_phone, self.down, opens_at),
        )


async def _carry(
    source: asyncio.StreamReader, target: asyncio.StreamWriter, direction: Direction, opens_at: float
) -> None:
    packets: asyncio.Queue[tuple[float, bytes] | None] = asyncio.Queue()

    async def send() -> None:
        with suppress(ConnectionError):
            while packet := await source.read(_PACKET_BYTES):
                packets.put_nowait((direction.arrival(len(packet), opens_at), packet))
        packets.put_nowait(None)

    async def deliver() -> None:
        while due := await packets.get():
            await asyncio.sleep(due[0] - time.monotonic())
            if not target.is_closing():
                target.write(due[1])
        target.close()

    await asyncio.gather(send(), deliver())
