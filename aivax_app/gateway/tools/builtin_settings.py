"""Which built-in tools a gateway has, and their options."""

from typing import Annotated, Any, ClassVar, Literal, Protocol, get_args

from pydantic import BeforeValidator, Field

from aivax_app.core.wire import BlankIsNone, Distinct, NoneIsEmpty, Secret, Url, Wire, invalid_field

Flag = Literal["DateTime", "OpenUrl", "WebSearch", "Remember", "Calendar"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
_UNSUPPORTED_FLAGS = (
    "AdvancedWebUsage",
    "Code",
    "GenerateDocument",
    "GenerateWebPage",
    "ImageGeneration",
    "Request",
    "XPostsSearch",
)
# AIVAX's other mode has a model summarise the results.
_UNSUPPORTED_OPTIONS = {"web_search_mode": ("full", "Full"), "webSearchMode": ("full", "Full")}
_SPELLINGS = {name.lower(): name for name in (*FLAGS, *_UNSUPPORTED_FLAGS)}


def _flag(given: Any) -> Any:
    name = _SPELLINGS.get(given.strip().lower(), given) if isinstance(given, str) else given
    if name in _UNSUPPORTED_FLAGS:
        raise ValueError(f"{name} is not supported by this server.")
    return name


Flags = Annotated[list[Annotated[Flag, BeforeValidator(_flag)]], Field(max_length=50), NoneIsEmpty, Distinct]
ResultCount = Annotated[int, Field(ge=1, le=20)]


class SentinelOptions(Wire):
    enabled_functions: Flags = Field(default_factory=list)


class BuiltinOptions(Wire):
    allow_shared_memory: bool = True
    web_search_provider: Annotated[Literal["searxng", "brave"] | None, BlankIsNone] = None
    web_search_url: Annotated[Url | None, BlankIsNone] = Field(
        default=None, description="The SearXNG instance. For Brave, an address in place of Brave's own."
    )
    web_search_api_key: Annotated[Secret | None, BlankIsNone] = Field(default=None, description="For Brave.")
    web_search_max_results: ResultCount = 5

    secrets: ClassVar = {"web_search_api_key": "web_search_url"}
    unsupported: ClassVar = _UNSUPPORTED_OPTIONS


class RequestOptions(Wire):
    """The options that a request may set. Only the gateway sets the search address and key."""

    allow_shared_memory: bool | None = None
    web_search_max_results: ResultCount | None = None

    unsupported: ClassVar = _UNSUPPORTED_OPTIONS


class BuiltinTools(Wire):
    """A request's `builtin_tools`."""

    tools: Flags = Field(default_factory=list)
    options: RequestOptions | None = None


class _Parameters(Protocol):
    sentinel_options: SentinelOptions
    builtin_functions_options: BuiltinOptions


def check_web_search(parameters: _Parameters) -> None:
    if "WebSearch" not in parameters.sentinel_options.enabled_functions:
        return
    options, prefix = parameters.builtin_functions_options, "parameters.builtinFunctionsOptions"
    if options.web_search_provider is None:
        raise invalid_field(f"{prefix}.webSearchProvider", "WebSearch needs a provider: searxng or brave.")
    if options.web_search_provider == "searxng" and not options.web_search_url:
        raise invalid_field(f"{prefix}.webSearchUrl", "WebSearch needs the address of your SearXNG.")
    if options.web_search_provider == "brave" and not options.web_search_api_key:
        raise invalid_field(f"{prefix}.webSearchApiKey", "WebSearch needs your Brave Search API key.")


def with_request(parameters: _Parameters, builtin_tools: BuiltinTools | None) -> dict[str, Any]:
    """`Inference.overrides` for a request, which may add tools but may not turn shared memory on."""
    if builtin_tools is None:
        return {}
    own, asked = parameters.builtin_functions_options, builtin_tools.options or RequestOptions()
    can_search = own.web_search_api_key if own.web_search_provider == "brave" else own.web_search_url
    if "WebSearch" in builtin_tools.tools and not (own.web_search_provider and can_search):
        raise invalid_field(
            "builtin_tools.tools",
            "WebSearch needs a search provider. Set one up in the gateway's builtinFunctionsOptions.",
        )
    flags: list[Flag] = [*parameters.sentinel_options.enabled_functions, *builtin_tools.tools]
    changes = {
        "allow_shared_memory": own.allow_shared_memory and asked.allow_shared_memory is not False,
        "web_search_max_results": asked.web_search_max_results or own.web_search_max_results,
    }
    return {
        "sentinel_options": SentinelOptions(enabled_functions=flags),
        "builtin_functions_options": own.model_copy(update=changes),
    }
