"""A gateway's settings, as the API and the console take them."""

from typing import Annotated, Any, ClassVar, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, TypeAdapter

from aivax_app.core.messages import MAX_TOOLS, Tools
from aivax_app.core.wire import BlankIsNone, Distinct, Headers, Name, NoneIsEmpty, Secret, Url, Wire, none_is
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.context.resolver_settings import MultimodalResolver
from aivax_app.gateway.guardrails.settings import Guardrails, ModerationParameters
from aivax_app.gateway.tools.builtin_settings import BuiltinOptions, SentinelOptions
from aivax_app.gateway.tools.settings import InstructionSource, McpSource, ProtocolFunction
from aivax_app.knowledge.filters.fields import GatewayFilter
from aivax_app.knowledge.rerankers import Reranker
from aivax_app.media.speech_settings import SpeechEndpoint, TranscriptionEndpoint
from aivax_app.providers import profiles
from aivax_app.providers.connection import Upstream
from aivax_app.providers.usage.prices import Prices

INTEGRATED = "@integrated"
MAX_INSTRUCTION_LENGTH = 500_000
MAX_PREFILL_LENGTH = 10_000

_URL = TypeAdapter(Url)
_PROVIDERS = (profiles.AUTO, *profiles.PROFILES)
_OUR_HEADERS = (
    "host",
    "content-type",
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "connection",
)


def _base_address(address: str) -> str:
    if address.strip().lower() == INTEGRATED:
        return INTEGRATED
    try:
        url = _URL.validate_python(address)
    except ValueError:
        raise ValueError(f"Enter {INTEGRATED} or an address such as https://api.openai.com/v1.") from None
    return url.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) and value else value or []


QueryStrategy = Literal["Auto", "Plain", "Concatenate", "UserRewrite", "FullRewrite", "QueryFunction"]
Word = Annotated[str, StringConstraints(pattern=r"^[a-z]{1,20}$")]
Stop = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=16), BeforeValidator(_as_list)
]


def _has_placeholder(template: str) -> str:
    if "{prompt}" not in template:
        raise ValueError("The template needs {prompt}, where the user's message goes.")
    return template


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name.strip()).key
    except (ValueError, KeyError, OSError):
        raise ValueError("Enter an IANA time zone, such as Europe/Lisbon or UTC.") from None


TimeZone = Annotated[str, Field(max_length=100), AfterValidator(_time_zone)]
Template = Annotated[str, Field(max_length=50_000), AfterValidator(_has_placeholder)]


def _provider(name: str) -> str:
    if name != profiles.AUTO and name not in profiles.PROFILES:
        raise ValueError(f"Choose one of {', '.join(_PROVIDERS)}.")
    return name


def _not_ours(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if name.lower() in _OUR_HEADERS:
            raise ValueError(f"The header {name} is set by the server. Remove it.")
    return headers


Provider = Annotated[str, Field(json_schema_extra={"enum": [*_PROVIDERS]}), AfterValidator(_provider)]


class QueryStrategyParameters(Wire):
    """How many of the latest user messages a query is made from."""

    rewrite_context_size: Annotated[int, Field(ge=1, le=100), none_is(3)] = 3
    concatenate_context_size: Annotated[int, Field(ge=1, le=100), none_is(3)] = 3


class GatewayParameters(Wire):
    base_address: Annotated[str, AfterValidator(_base_address)] = INTEGRATED
    model_name: Annotated[str | None, Field(max_length=300), BlankIsNone] = None
    api_key: Annotated[Secret | None, BlankIsNone] = None
    provider: Annotated[Provider, none_is(profiles.AUTO)] = Field(
        default=profiles.AUTO, description="Whose rules apply. `Auto` goes by the address's host."
    )
    provider_api: Annotated[Literal["Auto", "ChatCompletions", "Responses"], none_is("Auto")] = "Auto"
    provider_headers: Annotated[Headers, AfterValidator(_not_ours)] = Field(default_factory=dict)
    provider_silence_timeout: float | None = Field(
        default=None,
        gt=0,
        le=3600,
        description="Seconds without any output, after which the fallback answers.",
    )
    provider_streams_always: Annotated[bool, none_is(True)] = Field(
        default=True, description="False asks the provider for a whole answer when the API's caller does."
    )
    prices: Prices | None = Field(default=None, description="Null takes the published prices.")
    fallback_gateway_id: Annotated[UUID | None, BlankIsNone] = None
    model_inputs: Annotated[list[Literal["Image", "Audio", "Video", "File"]], NoneIsEmpty, Distinct] = Field(
        default_factory=list, description="What the model takes as it is. The rest is turned into text."
    )
    vision_gateway_id: Annotated[UUID | None, BlankIsNone] = None
    multimodal_resolver_parameters: MultimodalResolver = Field(default_factory=MultimodalResolver)
    transcription: Annotated[TranscriptionEndpoint, none_is({})] = Field(
        default_factory=TranscriptionEndpoint
    )
    speech: Annotated[SpeechEndpoint, none_is({})] = Field(default_factory=SpeechEndpoint)

    system_instruction: str | None = Field(default=None, max_length=MAX_INSTRUCTION_LENGTH)
    system_instructions_sources: Annotated[list[InstructionSource], NoneIsEmpty] = Field(
        default_factory=list, max_length=20
    )
    user_prompt_template: Annotated[Template | None, BlankIsNone] = None
    assistant_prefill: Annotated[Annotated[str, Field(max_length=MAX_PREFILL_LENGTH)] | None, BlankIsNone] = (
        Field(default=None, description="The start of each answer, which the model goes on from.")
    )
    include_prefilling_in_messages: Annotated[bool, none_is(False)] = False

    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    stop: Stop = Field(default_factory=list)
    max_completion_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    reasoning_effort: Annotated[Word | None, BlankIsNone] = None
    verbosity: Annotated[Literal["low", "medium", "high"] | None, BlankIsNone] = None

    context_maximum_size: int | None = Field(default=None, ge=1, le=100_000_000)
    context_overflow_action: Literal["Throw", "Truncate", "TruncateHard"] = "Truncate"
    tool_context_count: int | None = Field(default=None, ge=0, le=10_000)

    knowledge_collections: Annotated[list[UUID], NoneIsEmpty] = Field(default_factory=list, max_length=100)
    knowledge_filter: GatewayFilter = Field(
        default=None, description="Chooses the documents. It may hold `{metadata.KEY}` and `{user.id}`."
    )
    knowledge_base_maximum_results: int | None = Field(default=None, ge=1, le=128)
    knowledge_base_minimum_score: Annotated[float, Field(ge=0, le=1), none_is(0.2)] = 0.2
    knowledge_only: Annotated[bool, none_is(False)] = Field(
        default=False, description="Answer from the sources and tools, or say that they do not tell."
    )
    knowledge_use_references: Annotated[bool, none_is(False)] = False
    knowledge_use_meta_descriptions: Annotated[bool, none_is(False)] = False
    reranker_name: Annotated[Reranker, none_is("rrf")] = "rrf"
    query_strategy: Annotated[QueryStrategy, none_is("Auto")] = "Auto"
    query_strategy_parameters: Annotated[QueryStrategyParameters, none_is({})] = Field(
        default_factory=QueryStrategyParameters
    )

    tools: Annotated[Tools, NoneIsEmpty] = Field(default_factory=list)
    max_tool_rounds: int = Field(default=10, ge=1, le=100)
    tool_timeout: float = Field(default=30, gt=0, le=3600, description="Seconds for one server-side call.")
    server_tool_chunks: Annotated[Literal["EmptyChoices", "EmptyDelta"], none_is("EmptyChoices")] = Field(
        default="EmptyChoices", description="What a streamed chat completion has beside `servertool`."
    )
    tool_invocation_explanations: Annotated[bool, none_is(False)] = False
    actions: Annotated[list[Action], NoneIsEmpty] = Field(default_factory=list, max_length=MAX_TOOLS)
    protocol_functions: Annotated[list[ProtocolFunction], NoneIsEmpty] = Field(
        default_factory=list, max_length=MAX_TOOLS
    )
    protocol_function_sources: Annotated[list[Url], NoneIsEmpty] = Field(default_factory=list, max_length=20)
    mcp_sources: Annotated[list[McpSource], NoneIsEmpty] = Field(default_factory=list, max_length=20)
    sentinel_options: SentinelOptions = Field(default_factory=SentinelOptions)
    builtin_functions_options: BuiltinOptions = Field(default_factory=BuiltinOptions)

    skills: Annotated[list[UUID], NoneIsEmpty] = Field(default_factory=list, max_length=500)
    hide_tools_without_skill: bool = False
    always_visible_tools: Annotated[list[Name], NoneIsEmpty] = Field(default_factory=list, max_length=500)

    guardrails: Annotated[Guardrails, none_is({})] = Field(default_factory=Guardrails)
    moderation_parameters: ModerationParameters = Field(default_factory=ModerationParameters)

    time_zone: TimeZone = "UTC"
    worker_url: Annotated[Url | None, BlankIsNone] = None
    allow_logging: Annotated[bool, none_is(True)] = True

    secrets: ClassVar = {"api_key": "base_address", "provider_headers": "base_address"}
    unsupported: ClassVar = {
        "enableBash": (),
        "bashOptions": (),
        "flags": (),
    }

    @property
    def is_integrated(self) -> bool:
        return self.base_address == INTEGRATED

    @property
    def is_guarded(self) -> bool:
        return self.guardrails.has_rules or self.moderation_parameters.has_rules

    def upstream(self) -> Upstream:
        """For a hosted model. The built-in one has an address only while it runs."""
        return Upstream(
            self.base_address,
            self.model_name or "",
            self.api_key,
            profiles.resolve(self.provider, self.base_address),
            None if self.provider_api == "Auto" else self.provider_api,
            self.provider_headers,
            self.prices,
        )

    def sampling(self) -> dict[str, Any]:
        """As OpenAI request fields."""
        names = (
            "temperature",
            "top_p",
            "presence_penalty",
            "frequency_penalty",
            "stop",
            "max_completion_tokens",
            "reasoning_effort",
            "verbosity",
        )
        return {name: value for name in names if (value := getattr(self, name)) not in (None, [])}
