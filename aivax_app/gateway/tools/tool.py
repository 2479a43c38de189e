"""What every server-side tool is, wherever it comes from."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from aivax_app.core.messages import Function, Message, Outcome, Source, Tool
from aivax_app.core.rich_replies import RichReply
from aivax_app.gateway.inference import Caller
from aivax_app.transcripts.trace import Piece

MAX_RESULT_BYTES = 256 * 1024
NO_ARGUMENTS: dict[str, Any] = {"type": "object", "properties": {}}


class ToolFailed(Exception):
    """The model is told `message`. `cause` is for staff, and may quote a backend."""

    def __init__(self, message: str, cause: str | None = None, outcome: Outcome = "failed") -> None:
        super().__init__(message)
        self.message = message
        self.cause = cause
        self.outcome: Outcome = outcome

    @classmethod
    def perhaps(cls, message: str, cause: str) -> "ToolFailed":
        """For a call that may have acted. A model that is told only of a failure would repeat it."""
        return cls(f"{message} It may or may not have taken effect.", cause, "unknown")


@dataclass(frozen=True)
class Output:
    text: str
    companions: list[Message] = field(default_factory=list)
    """Further messages for the model, such as one with an image."""
    sources: list[Source] | None = None
    """The documents in it that an answer may cite."""
    shown: RichReply | None = None
    """What the user is shown of it."""


@dataclass(frozen=True)
class ServerTool:
    """`run` gets arguments that fit `schema`, and is cancelled at the gateway's `toolTimeout`."""

    name: str
    description: str | None
    schema: dict[str, Any]
    run: Callable[[dict[str, Any], Caller], Awaitable[str | Output]] = field(compare=False)
    address: str = ""
    """Where it runs. Two tools with the same definition and address are the same tool."""
    private: bool = False
    """Whether its results are the gateway's own context, which callers are not shown."""
    shown: bool = False
    """Whether the user sees its arguments, as on a card. They may then hold no blocked term."""
    approval: Callable[[dict[str, Any]], str] | None = field(default=None, compare=False)
    """Set if the user must allow each call. It puts arguments that fit `schema` into the words shown.

    Their first line says what will be done, and each other line is `name: value`.
    """
    effect: Callable[[dict[str, Any], Caller], object] | None = field(default=None, compare=False)
    """What else decides what a call does, as JSON. If that changes after the user is asked, it is not run."""

    @property
    def definition(self) -> Tool:
        return Tool(function=Function(name=self.name, description=self.description, parameters=self.schema))


@dataclass(frozen=True)
class Contribution:
    """What one source adds to a request."""

    pieces: list[Piece] = field(default_factory=list)
    tools: list[ServerTool] = field(default_factory=list)
    visible: Callable[[list[Message]], set[str]] | None = None
    """Given the conversation so far, returns the names of the gateway's tools that the model may see."""
