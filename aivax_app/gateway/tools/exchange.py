"""What a tool sent and received. It is kept only while staff try the tool."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from aivax_app.core.outbound import Fetched


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


@dataclass
class Exchange:
    request: Request | None = None
    reply: Fetched | None = None
    secrets: list[str] = field(default_factory=list)
    """To be masked wherever the reply repeats them."""


_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@contextmanager
def recording() -> Generator[Exchange]:
    token = _current.set(exchange := Exchange())
    try:
        yield exchange
    finally:
        _current.reset(token)


def current() -> Exchange | None:
    return _current.get()
