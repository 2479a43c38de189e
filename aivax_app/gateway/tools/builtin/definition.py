"""What the built-in tools share. Their wording is short, because small models read it too."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed
from aivax_app.people.belongings import Holder

Arguments = dict[str, Any]


def define(
    name: str,
    description: str,
    run: Callable[[Arguments], Awaitable[Any]],
    properties: dict[str, Any],
    required: tuple[str, ...] = (),
) -> ServerTool:
    """`run` gets trimmed arguments, and returns text or a JSON value."""

    async def call(arguments: Arguments, _: Caller) -> str:
        trimmed = {
            key: value.strip() if isinstance(value, str) else value for key, value in arguments.items()
        }
        try:
            result = await run(trimmed)
        except (InvalidInput, NotFound) as error:
            raise ToolFailed(error.message) from None
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    schema: dict[str, Any] = {"type": "object", "properties": properties}
    if properties:
        # A misspelt argument must not read as an absent one: memory_save with an id alone deletes.
        schema["additionalProperties"] = False
    if required:
        schema["required"] = list(required)
    return ServerTool(name, description, schema, call, "built-in")


def string(max_length: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": max_length}


def holder_of(inference: Inference) -> Holder | None:
    """None for an anonymous visitor, who could never come back for what was saved."""
    caller = inference.caller
    if not (caller.person_id and caller.external_user_id):
        return None
    shared = inference.parameters.builtin_functions_options.allow_shared_memory
    return Holder(caller.person_id, inference.gateway.id, shared)
