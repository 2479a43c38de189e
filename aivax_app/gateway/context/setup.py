"""Gathers what a gateway adds to one request, from its settings as they are now."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from aivax_app.core.errors import InvalidInput, ProviderFailed
from aivax_app.core.messages import Message, Tool
from aivax_app.gateway.actions import calls as actions
from aivax_app.gateway.context import remote_instructions, retrieval
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.skills import skill_tool
from aivax_app.gateway.tools import builtin, functions, mcp
from aivax_app.gateway.tools.tool import Contribution, ServerTool
from aivax_app.transcripts.trace import Piece

# In the order of their system text, which comes between the gateway's own and the caller's.
_SOURCES = (mcp, remote_instructions, actions, functions, builtin)

AnyTool = ServerTool | Tool


class YieldingTool(Tool):
    """A tool from an untrusted caller. It is left out if any other tool has its name."""


@dataclass(frozen=True)
class SystemText:
    """A system message of the conversation, with the sources that it was made from."""

    pieces: list[Piece]


@dataclass
class Setup:
    """A worker may change any of this before the model is asked."""

    caller: Caller
    opening: list[Piece]
    conversation: list[SystemText | Message]
    skills: Contribution
    gateway_tools: list[AnyTool]
    added_tools: list[AnyTool]
    """From the request or a worker. Skills never hide these."""
    closing: list[Piece] = field(default_factory=list)
    notes: list[Piece] = field(default_factory=list)
    """For the log only: what changed the prompt but is not system text."""

    @property
    def pieces(self) -> list[Piece]:
        spoken = (
            piece for item in self.conversation if isinstance(item, SystemText) for piece in item.pieces
        )
        every = [*self.opening, *spoken, *self.skills.pieces, *self.closing]
        return [piece for piece in every if piece.text.strip() or piece.failure]

    @property
    def messages(self) -> list[Message]:
        return [item for item in self.conversation if isinstance(item, Message)]

    def tools(self, messages: list[Message]) -> dict[str, AnyTool]:
        """The tools that the model may use at this point of the conversation."""
        own: dict[str, AnyTool] = {}
        if clash := _merge(own, [*self.gateway_tools, *self.skills.tools]):
            raise ProviderFailed(f"The gateway has two different tools named {clash}.")
        added = _add_callers(dict(own), self.added_tools)
        if self.skills.visible:
            visible = self.skills.visible(messages)
            own = {name: tool for name, tool in own.items() if name in visible or _is_context(tool)}
        return own | {name_of(tool): tool for tool in added}


async def gather(inference: Inference, knowledge: retrieval.Retrieval) -> Setup:
    parameters = inference.parameters
    loads = (
        _callers_context,
        skill_tool.contribute,
        *(source.contribute for source in _SOURCES),
        lambda _: knowledge.contribute(),
    )
    # Run concurrently only if there are network fetches, since each task costs CPU.
    if (
        parameters.mcp_sources
        or parameters.system_instructions_sources
        or parameters.protocol_function_sources
    ):
        loaded = await asyncio.gather(*(load(inference) for load in loads))
    else:
        loaded = [await load(inference) for load in loads]
    callers, skills, *contributions = loaded
    return Setup(
        caller=inference.caller,
        opening=[
            Piece("gateway", parameters.system_instruction or ""),
            *(piece for contribution in contributions for piece in contribution.pieces),
            *(piece for piece in callers.pieces if piece.failure),
        ],
        conversation=[
            *([SystemText(texts)] if (texts := [piece for piece in callers.pieces if piece.text]) else []),
            *(item_of(message, "system message") for message in inference.messages),
        ],
        skills=skills,
        gateway_tools=[
            *(parameters.tools if inference.runs_gateway_tools else []),
            *(
                tool
                for contribution in contributions
                for tool in contribution.tools
                if inference.can_approve or not tool.approval
            ),
        ],
        added_tools=[*inference.server_tools, *inference.tools],
    )


async def _callers_context(inference: Inference) -> Contribution:
    return Contribution(pieces=await inference.load_context())


def item_of(message: Message, source: str) -> SystemText | Message:
    return SystemText([Piece(source, message.text)]) if message.is_system else message


def check_tool_names(inference: Inference) -> None:
    """Refuses the name clashes that can be found without a fetch, before anything is stored."""
    if inference.tools:
        parameters = inference.parameters
        own = [
            *(parameters.tools if inference.runs_gateway_tools else []),
            *map(actions.as_tool, parameters.actions),
            *map(functions.as_tool, parameters.protocol_functions),
        ]
        _add_callers({name_of(tool): tool for tool in own}, list(inference.tools))
        if retrieval.offers_tool(parameters) and retrieval.TOOL_NAME in map(name_of, _firm(inference.tools)):
            raise InvalidInput(f"tools: there is already a different tool named {retrieval.TOOL_NAME}.")


def _add_callers(tools: dict[str, AnyTool], added: list[AnyTool]) -> list[AnyTool]:
    """Adds the caller's tools to `tools`, and returns those that were not left out."""
    if clash := _merge(tools, _firm(added)):
        raise InvalidInput(f"tools: there is already a different tool named {clash}.")
    return [tool for tool in added if tools.setdefault(name_of(tool), tool) == tool]


def _firm(tools: Sequence[AnyTool]) -> list[AnyTool]:
    return [tool for tool in tools if not isinstance(tool, YieldingTool)]


def _merge(tools: dict[str, AnyTool], more: list[AnyTool]) -> str | None:
    """Identical tools collapse. Returns a name that two different ones share."""
    return next((name_of(tool) for tool in more if tools.setdefault(name_of(tool), tool) != tool), None)


def _is_context(tool: AnyTool) -> bool:
    """Such a tool stands in for text that the model would otherwise always see, so no skill hides it."""
    return isinstance(tool, ServerTool) and tool.private


def name_of(tool: AnyTool) -> str:
    return tool.name if isinstance(tool, ServerTool) else tool.function.name
