"""The `read_skill` tool, by which the model loads a skill's instructions when it needs them."""

from functools import partial
from typing import Any

from aivax_app.core.messages import Message, ToolCall
from aivax_app.gateway.inference import Caller, Inference
from aivax_app.gateway.skills import skills
from aivax_app.gateway.tools.tool import Contribution, ServerTool
from aivax_app.transcripts.trace import Piece

_NAME = "read_skill"
_DESCRIPTION = "Gives the full instructions of one or more skills."
_SCHEMA = {
    "type": "object",
    "properties": {
        "skills": {"type": "array", "items": {"type": "string"}, "description": "The skills' names."}
    },
    "required": ["skills"],
}
_INTRODUCTION = (
    f"# Skills\n\nWhen a request matches a skill below, first call {_NAME}, then follow the skill."
)
_HIDING = " Some tools appear only after you read their skill, so name every skill you need in one call."

_Offered = dict[str, skills.Summary]


async def contribute(inference: Inference) -> Contribution:
    parameters = inference.parameters
    ids = [str(skill) for skill in parameters.skills]
    offered = {skill.slug.lower(): skill for skill in await skills.list_all(ids=ids)} if ids else {}
    always = {_NAME, *parameters.always_visible_tools}
    visible = partial(_visible, offered, always) if parameters.hide_tools_without_skill else None
    if not offered:
        return Contribution(visible=visible)
    listing = "\n".join(f"- {skill.slug}: {skill.description}" for skill in offered.values())
    return Contribution(
        pieces=[Piece("skills", f"{_INTRODUCTION}{_HIDING if visible else ''}\n\n{listing}")],
        tools=[ServerTool(_NAME, _DESCRIPTION, _SCHEMA, partial(_read, offered), private=True)],
        visible=visible,
    )


async def _read(offered: _Offered, arguments: dict[str, Any], _: Caller) -> str:
    keys = _keys(arguments)
    texts = await skills.instructions_of([offered[key].id for key in keys if key in offered])
    blocks = [
        f"<skill:{skill.slug}>\n{texts[skill.id]}\n</skill:{skill.slug}>"
        if (skill := offered.get(key)) and skill.id in texts
        else f"There is no skill named {key[:64]}."
        for key in keys
    ]
    return "\n\n".join(blocks) or "No skill was read."


def _keys(arguments: Any) -> list[str]:
    match arguments:
        case {"skills": list(slugs)}:
            return list(dict.fromkeys(str(slug).strip().lower() for slug in slugs))
    return []


def _visible(offered: _Offered, always: set[str], messages: list[Message]) -> set[str]:
    read = (offered.get(key) for call in _latest_reads(messages) for key in _keys(call.function.parsed))
    return always | {name for skill in read if skill for name in skill.tool_names}


def _latest_reads(messages: list[Message]) -> list[ToolCall]:
    """The reads of one step run at the same time, so they count as one."""
    succeeded: set[str | None] = set()
    for message in reversed(messages):
        if message.role == "tool" and message.status == "done":
            succeeded.add(message.tool_call_id)
        elif calls := message.tool_calls:
            if reads := [call for call in calls if call.function.name == _NAME and call.id in succeeded]:
                return reads
            succeeded.clear()
    return []
