"""What a model was given for one step, apart from the conversation itself."""

from dataclasses import dataclass, field
from typing import Any

NOTICE = "notice"
"""The `source` of a piece that warns of input which the model does not accept."""


@dataclass(frozen=True)
class Piece:
    """One piece of context. `source` is its kind, such as `gateway` or `contextLocation`."""

    source: str
    text: str = ""
    label: str = ""
    failure: str | None = None
    """Why it could not be loaded. The turn went on without it."""
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trace:
    model: str
    pieces: list[Piece]
    tools: list[dict[str, Any]]
    options: dict[str, Any]
    dropped_messages: int = 0
    """How many of the oldest messages did not fit."""
    disposable_parts: int = 0
    """Only the count: a request's `context` is never stored."""
