"""Holds back a call that the user must allow, and later runs exactly the call that they were shown."""

import asyncio
import hashlib
import json
from dataclasses import replace

from aivax_app.core.messages import ToolCall
from aivax_app.gateway.events import ApprovalNeeded, ToolFinished
from aivax_app.gateway.inference import Approved, Caller
from aivax_app.gateway.tools import execution
from aivax_app.gateway.tools.tool import ServerTool, ToolFailed

MAX_SUMMARY_LENGTH = 2000

_NOT_ALONE = (
    "this action needs the user's approval, which is asked for one call at a time. It did not run. "
    "Call it again, by itself, once the other calls have their results."
)
_CHANGED = "the action or the user's session changed after they were asked, so it did not run."


async def request(
    tool: ServerTool, call: ToolCall, caller: Caller, *, may_wait: bool
) -> ApprovalNeeded | ToolFinished:
    """A call that could not run is refused at once, so that the user is not asked about it."""
    if not may_wait:
        return execution.refused(call, _NOT_ALONE)
    try:
        await execution.check_arguments(tool, json.loads(call.function.arguments))
        return await asyncio.to_thread(_described, tool, call, caller)
    except ToolFailed as failure:
        return execution.refused(call, failure.message[:4000], failure.cause)


async def run(approved: Approved, tool: object, calling: execution.Calling) -> ToolFinished:
    """`tool` is whatever has the call's name in the gateway's current settings."""
    call, caller = approved.call, calling.caller
    if isinstance(tool, ServerTool) and tool.approval:
        current = await request(tool, call, caller, may_wait=True)
        if isinstance(current, ApprovalNeeded) and current.digest == approved.digest:
            return await replace(calling, caller=replace(caller, idempotency_key=approved.key)).run(
                tool, call
            )
    return execution.refused(call, _CHANGED)


def _described(tool: ServerTool, call: ToolCall, caller: Caller) -> ApprovalNeeded:
    assert tool.approval
    arguments = json.loads(call.function.arguments)
    summary = tool.approval(arguments)
    # Never clipped, or the user would allow something that they had not seen.
    if len(summary) > MAX_SUMMARY_LENGTH:
        raise ToolFailed(
            f"the arguments are too long to show for approval, which takes {MAX_SUMMARY_LENGTH:,} characters."
        )
    effect = tool.effect(arguments, caller) if tool.effect else None
    facts = json.dumps([tool.name, tool.address, arguments, summary, effect], sort_keys=True)
    return ApprovalNeeded(call, summary, hashlib.sha256(facts.encode()).hexdigest())
