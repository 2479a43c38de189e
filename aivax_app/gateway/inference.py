"""What a door asks of the pipeline."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from aivax_app.core.messages import Message, Part, Tool, ToolCall
from aivax_app.gateway.gateways import Gateway
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.knowledge.filters.conditions import Filter
from aivax_app.knowledge.filters.fields import scope_of
from aivax_app.knowledge.filters.matching import Scope
from aivax_app.transcripts.trace import Piece

if TYPE_CHECKING:
    from aivax_app.gateway.tools.tool import ServerTool

Origin = Literal["ChatCompletionsApi", "WebChatClient", "IntegrationBot"]


@dataclass(frozen=True)
class Caller:
    origin: Origin
    conversation_token: str
    person_id: str | None = None
    external_user_id: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    idempotency_key: str | None = None
    """Given to a tool for a call that the user approved, and unique to that approval."""


@dataclass(frozen=True)
class KnowledgeSearch:
    """A search that the caller spelt out, in place of one made from the conversation."""

    terms: list[str]
    filters: dict[str, Filter | None]
    """By collection id. These can only narrow the gateway's filter."""


@dataclass(frozen=True)
class Approved:
    """The open call at the end of the conversation, which the user has allowed."""

    call: ToolCall
    digest: str
    key: str


async def _no_context() -> list[Piece]:
    return []


@dataclass(frozen=True)
class Inference:
    gateway: Gateway
    caller: Caller
    messages: list[Message]
    load_context: Callable[[], Awaitable[list[Piece]]] = _no_context
    """Loads the caller's system text, which follows the gateway's own. The two load concurrently."""
    disposable: list[Part] = field(default_factory=list)
    """Goes in front of the last user message, and is stored nowhere."""
    tools: list[Tool] = field(default_factory=list)
    server_tools: "list[ServerTool]" = field(default_factory=list)
    """Tools that the door adds and the pipeline runs."""
    runs_gateway_tools: bool = True
    """Whether the caller can run the gateway's client-side tools. A chat page or a messenger cannot."""
    options: dict[str, Any] = field(default_factory=dict)
    """OpenAI request fields, which win over the gateway's."""
    may_raise_limit: bool = True
    """Whether `options` may ask for more tokens than the gateway's `max_completion_tokens`."""
    overrides: dict[str, Any] = field(default_factory=dict)
    """Fields of `GatewayParameters` that are different for this request."""
    language: str | None = None
    """The chat client's language, which is used to transcribe recordings."""
    offers_person: bool = False
    """Whether the user can ask for a person, which an answer that declines then tells them."""
    restore: Callable[[list[Message]], Awaitable[list[Message]]] | None = None
    """Puts back the server-side steps that a stateless caller was never given. Runs after the worker."""
    can_take_back: bool = False
    """Whether the door can replace text that has streamed, so that a fallback may begin the step again."""
    is_followed: bool = True
    """Whether anyone may see the words before the answer ends."""
    search: KnowledgeSearch | None = None
    can_approve: bool = False
    """Whether the door can ask its user to allow a call. If not, tools that need it are not offered."""
    approved: Approved | None = None
    is_measured: bool = True
    """Whether it counts in the gateway's Prometheus metrics."""
    is_draft: bool = False
    """A draft for staff. The worker checks its input, but is not told of an answer that nobody was sent."""
    response_schema: dict[str, Any] | None = None
    """The answer must be JSON that fits this. `{}` takes any JSON."""
    names_stop: bool = False
    """Whether the door must know which stop sequence ended the answer, which providers do not say."""

    @cached_property
    def parameters(self) -> GatewayParameters:
        own = self.gateway.parameters
        return own.model_copy(update=self.overrides) if self.overrides else own

    @property
    def wants_prose(self) -> bool:
        """False if the caller asked for JSON."""
        asked = self.options.get("response_format")
        is_json = isinstance(asked, dict) and asked.get("type", "text") != "text"
        return not is_json and self.response_schema is None

    @property
    def knowledge_scope(self) -> Scope | None:
        caller, filter = self.caller, self.parameters.knowledge_filter
        return scope_of(filter, self.gateway.id, caller.external_user_id, caller.metadata)
