"""Cuts a provider's byte stream into the data of its server-sent events.

Lines end only at CR or LF. Text decoders also break at U+2028 and U+0085, which are legal inside JSON.
"""

from aivax_app.core.errors import ProviderFailed

MAX_EVENT_BYTES = 16_000_000


class EventSplitter:
    def __init__(self) -> None:
        self._tail = b""
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        skip_lf, self._after_cr = self._after_cr, chunk.endswith(b"\r")
        if skip_lf:
            chunk = chunk.removeprefix(b"\n")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not (self._tail or self._data) and chunk.startswith(b"data:") and chunk.endswith(b"\n\n"):
            # Fast path: nearly every read holds whole events of one line each.
            events = chunk[5:].split(b"\n\ndata:")
            if chunk.count(b"\n") == 2 * len(events):
                return [event.strip() for event in events]
        *lines, self._tail = (self._tail + chunk).split(b"\n")
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:].strip())
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data = []
        if (self._tail or self._data) and len(self._tail) + sum(map(len, self._data)) > MAX_EVENT_BYTES:
            raise ProviderFailed(f"The provider sent an event of more than {MAX_EVENT_BYTES:,} bytes.")
        return events

    def flush(self) -> list[bytes]:
        """The last event, when the blank line after it never came."""
        return self.feed(b"\n\n\n")
