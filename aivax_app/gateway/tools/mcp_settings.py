"""How an MCP server is described."""

from typing import Annotated, ClassVar

from pydantic import Field, StringConstraints

from aivax_app.core.wire import Headers, Url, Wire
from aivax_app.gateway.tools.settings import CacheSeconds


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
