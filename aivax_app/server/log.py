"""The server's log, on standard error: a line for each event, as JSON or as text."""

import logging
import re
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import pydantic_core
from pydantic.warnings import UnsupportedFieldAttributeWarning

from aivax_app.core.foreign_json import storable
from aivax_app.core.settings import settings
from aivax_app.core.wire import MASK

# The MCP library logs a traceback for each frame of another server that it cannot read.
_MCP_LOGGERS = ("mcp", "client")
_REDACTIONS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Only a URL's scheme and host are kept: a password, a bot's token or a key may be anywhere else.
        (r"://[^\s/]*@", "://"),
        (r"""(://[^\s/?#'"]*)[/?#][^\s'"]+""", r"\1/…"),
        # Every key and token that we make ends in at least 48 characters of base 32.
        (r"[a-z2-7]{48,}", MASK),
        (r"\d{5,16}(?::|%3A)[\w-]{30,}", MASK),
        (r"\b(sk-|Bearer |Basic )[\w.~+/=-]{16,}", rf"\1{MASK}"),
        # Reflex quotes a failed event whole: its cookies, its page's token and whatever was typed.
        (r"(Event\(name='[^']*').*", r"\1)"),
        # Pydantic quotes what it refused, which may be a gateway's settings.
        (r"input_value=.*", f"input_value={MASK}"),
    )
)

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
"""Tasks and transactions inherit it, so an answer's lines carry the id of the request that began it."""


def configure() -> None:
    # Libraries stay at WARNING whatever the setting: below that, they name every address that they call.
    level = settings().log_level.upper()
    logging.basicConfig(level=logging.ERROR if level == "ERROR" else logging.WARNING, handlers=[_Lines()])
    logging.getLogger("aivax_app").setLevel(level)
    logging.captureWarnings(True)
    # FastAPI silences this only while it adds a route, and our shapes are built later, on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    for name in ("engineio.server", "socketio.server"):
        # With no level, each would add a handler of its own.
        logging.getLogger(name).setLevel(logging.ERROR)
        logging.getLogger(name).handlers.clear()


def write(level: str, source: str, message: str, fields: dict[str, Any], traceback: str = "") -> None:
    """Redacts nothing. A request's line comes straight here, to spare it the cost of `logging`."""
    if identifier := request_id.get():
        fields["request_id"] = identifier
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    if settings().log_format == "json":
        entry = {"time": time, "level": level, "source": source, "message": message} | fields
        line = pydantic_core.to_json(entry | {"traceback": traceback} if traceback else entry).decode()
    else:
        pairs = "".join(f" {name}={value}" for name, value in fields.items())
        whole = f"{time} {level.upper()} {source}: {message}{pairs}\n{traceback}"
        # Indented, so that no quoted text can pass for a line of its own.
        line = "\n    ".join(whole.splitlines()).replace("\x1b", "\ufffd")
    # A full disk or a closed pipe must not fail the work that was being logged.
    with suppress(OSError):
        sys.stderr.write(f"{line}\n")


class _Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._secrets = [secret for secret in settings().secrets if len(secret) >= len(MASK)]

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message = record.getMessage().strip()
        except (TypeError, ValueError, KeyError):
            message = str(record.msg)
        traceback = ""
        if record.exc_info and record.name.partition(".")[0] in _MCP_LOGGERS:
            message = f"{message}: {type(record.exc_info[1]).__name__}"
        elif record.exc_info:
            traceback = logging.Formatter().formatException(record.exc_info)
        write(record.levelname.lower(), record.name, self._safe(message), {}, self._safe(traceback))

    def _safe(self, text: str) -> str:
        return redacted(storable(text), self._secrets)


def redacted(text: str, known: Iterable[str] = ()) -> str:
    """Removes secrets from what our messages quote: a provider's reply, a library's error, a traceback."""
    for secret in known:
        text = text.replace(secret, MASK)
    for pattern, replacement in _REDACTIONS:
        text = pattern.sub(replacement, text)
    return text
