"""The `message.received` event, and the changes that a worker may answer it with."""

import asyncio
from dataclasses import replace
from typing import Any

from aivax_app.core.errors import InvalidInput
from aivax_app.core.messages import Message, Tool
from aivax_app.core.wire import parse
from aivax_app.gateway.context import prompt
from aivax_app.gateway.context.setup import Setup, SystemText, item_of
from aivax_app.gateway.inference import Inference
from aivax_app.gateway.tools import functions, mcp
from aivax_app.gateway.tools.settings import McpSource, ProtocolFunction
from aivax_app.gateway.tools.tool import Contribution
from aivax_app.gateway.workers.worker import Worker, bad_action
from aivax_app.transcripts.trace import Piece

_EVENT = "message.received"
_CLEARABLE = ("messages", "meta", "system", "tools", "skills", "all")
_MAX_REWRITES = 1000


async def consult(worker: Worker, inference: Inference, setup: Setup) -> None:
    shown = [
        {"role": "system", "content": prompt.system_text(item.pieces)}
        if isinstance(item, SystemText)
        else item.to_wire()
        for item in setup.conversation
    ]
    action = await worker.ask(_EVENT, setup.caller, messages=shown)
    rewrites = (action or {}).get("rewrites") or []
    if not isinstance(rewrites, list) or len(rewrites) > _MAX_REWRITES:
        raise bad_action(_EVENT, f"rewrites must be an array of at most {_MAX_REWRITES}.")
    for number, rewrite in enumerate(rewrites):
        try:
            await _apply(rewrite, inference, setup)
        except InvalidInput as error:
            raise bad_action(_EVENT, f"Rewrite {number}: {error.message}") from None
    if rewrites:
        # The log has the messages as they were sent, so it needs this to explain the answer.
        changed = [
            rewrite for rewrite in rewrites if rewrite["type"] in ("clear", "add-message", "remove-message")
        ]
        setup.notes += [Piece("worker rewrite", _described(rewrite), rewrite["type"]) for rewrite in changed]


def _described(rewrite: dict[str, Any]) -> str:
    if rewrite["type"] == "add-message":
        return "{0.role}: {0.text}".format(parse(Message, rewrite["message"]))
    return str(
        rewrite["index"] if rewrite["type"] == "remove-message" else rewrite.get("argument") or "messages"
    )


async def _apply(rewrite: Any, inference: Inference, setup: Setup) -> None:
    match rewrite:
        case {"type": "clear"} if (what := rewrite.get("argument") or "messages") in _CLEARABLE:
            clear(setup, what)
        case {"type": "add-message", "message": message}:
            setup.conversation.append(item_of(parse(Message, message), "worker"))
        case {"type": "remove-message", "index": int(index)}:
            if not 0 <= index < len(setup.conversation):
                raise InvalidInput(f"There is no message {index}.")
            del setup.conversation[index]
        case {"type": "add-system", "message": str(text)}:
            setup.closing.append(Piece("worker", text))
        case {"type": "add-tool", "tool": tool}:
            setup.added_tools.append(parse(Tool, tool))
        case {"type": "add-protocol-tool", "tool": tool}:
            setup.added_tools.append(
                functions.as_tool(await asyncio.to_thread(parse, ProtocolFunction, tool))
            )
        case {"type": "add-mcp-source", "source": source}:
            only = inference.overrides | {"mcp_sources": [parse(McpSource, source)]}
            added = await mcp.contribute(replace(inference, caller=setup.caller, overrides=only))
            setup.closing += added.pieces
            setup.added_tools += added.tools
        case _:
            raise InvalidInput(f"It has an unknown type or lacks a field: {str(rewrite)[:100]}")


def clear(setup: Setup, what: str) -> None:
    if what in ("messages", "all"):
        setup.conversation.clear()
    if what in ("meta", "all"):
        setup.caller = replace(setup.caller, metadata={})
    if what in ("system", "all"):
        setup.opening, setup.closing, setup.conversation = [], [], [*setup.messages]
    if what in ("tools", "all"):
        setup.gateway_tools, setup.added_tools = [], []
    if what in ("skills", "all"):
        setup.skills = Contribution()
