"""The settings of an operator's own functions, instruction sources and MCP servers."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from aivax_app.core.wire import BlankIsNone, Headers, Name, Url, Wire
from aivax_app.gateway.tools import schemas

CacheSeconds = Annotated[int, Field(ge=0, le=86_400)]


class InstructionSource(Wire):
    name: Annotated[Name | None, BlankIsNone] = None
    url: Url
    cache_duration: CacheSeconds = 600

    @model_validator(mode="before")
    @classmethod
    def _from_address(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data


class ProtocolFunction(Wire):
    name: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z_$][A-Za-z0-9_$]{2,63}$")]
    description: str | None = Field(default=None, max_length=20_000)
    callback_url: Url
    content_format: Annotated[dict[str, Any], AfterValidator(schemas.checked_unless_stored)] | None = None
    headers: Headers = Field(default_factory=dict)

    secrets: ClassVar = {"headers": "callback_url"}


class McpSource(Wire):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=3, max_length=100)]
    url: Url
    description: str | None = Field(default=None, max_length=20_000)
    headers: Headers = Field(default_factory=dict)
    cache_duration: CacheSeconds = 600
    prefix_tools: bool = True
    allow_client_instructions: bool = True

    secrets: ClassVar = {"headers": "url"}
    unsupported: ClassVar = {"allowRemoteSkills": ()}
