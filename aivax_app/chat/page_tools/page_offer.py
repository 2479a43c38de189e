"""The context and tools that a host page adds to a turn. They come from a browser, so all are validated."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from aivax_app.chat.turns.prompt import Prompt
from aivax_app.core import foreign_json
from aivax_app.core.errors import InvalidInput
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import Function, Message, Part, Tool
from aivax_app.core.wire import Wire, parse
from aivax_app.gateway.context.setup import YieldingTool
from aivax_app.gateway.tools import schemas

MAX_CONTEXT_LENGTH = 20_000
MAX_TOOLS = 32
MAX_DEFINITION_LENGTH = 8000


def _object_schema(schema: dict[str, Any]) -> dict[str, Any]:
    if schema.get("type", "object") != "object":
        raise ValueError('The schema\'s type must be "object".')
    return schemas.checked({"type": "object", "properties": {}} | schema)


class _Definition(Wire):
    # What every provider accepts.
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str | None = None
    parameters: Annotated[dict[str, Any], AfterValidator(_object_schema)] | None = None


@dataclass(frozen=True)
class Offer:
    tab: str = ""
    context: str = ""
    tools: list[Tool] = field(default_factory=list)

    def prompt(self, messages: list[Message], *, key: str | None = None, resumes: str = "") -> Prompt:
        context = [Part.of(self.context)] if self.context.strip() else []
        return Prompt(
            messages,
            key,
            context=context,
            tools=self.tools,
            tab=self.tab,
            resumes=resumes,
            rewords=not messages,
        )


def read(tab: str, context: object, definitions: object) -> tuple[Offer, list[InvalidInput]]:
    """Returns the valid part, and errors for the rest. With tools it may be slow: call it on a thread."""
    problems: list[InvalidInput] = []
    if not isinstance(context, str) or len(context) > MAX_CONTEXT_LENGTH:
        message = f"The context must be text of at most {MAX_CONTEXT_LENGTH:,} characters."
        problems.append(InvalidInput(message, code="context_invalid"))
        context = ""
    given = definitions if isinstance(definitions, list) else []
    if len(given) > MAX_TOOLS:
        message = f"A page may have {MAX_TOOLS} tools. The rest were left out."
        problems.append(InvalidInput(message, code="tool_invalid"))
    tools: dict[str, Tool] = {}
    for definition in given[:MAX_TOOLS]:
        try:
            tool = _tool(definition)
            tools[tool.function.name] = tool
        except (InvalidInput, ValueError, RecursionError) as error:
            name = storable(str(definition.get("name"))[:64]) if isinstance(definition, dict) else ""
            problems.append(InvalidInput(f"The tool {name} was left out. {error}", code="tool_invalid"))
    return Offer(tab, storable(context), list(tools.values())), problems


def _tool(given: object) -> Tool:
    try:
        foreign_json.check_depth(given)
    except ValueError as error:
        raise InvalidInput(f"It {error}.") from None
    written = storable(json.dumps(given, ensure_ascii=False, allow_nan=False, separators=(",", ":")))
    if len(written) > MAX_DEFINITION_LENGTH:
        raise InvalidInput(f"Its definition is longer than {MAX_DEFINITION_LENGTH:,} characters of JSON.")
    definition = parse(_Definition, json.loads(written))
    parameters = definition.parameters or {"type": "object", "properties": {}}
    return YieldingTool(
        function=Function(name=definition.name, description=definition.description, parameters=parameters)
    )
