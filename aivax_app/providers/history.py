"""Makes any stored history acceptable to the provider that comes next."""

import hashlib
import re
from functools import lru_cache
from typing import Any

from aivax_app.core.messages import Message, ToolCall
from aivax_app.providers.connection import Upstream
from aivax_app.providers.profiles import Profile

_AFTER_TOOLS = Message(role="assistant", content="I have the results.")
_GO_ON = Message(role="user", content="Continue.")
_NO_RESULT = "(empty)"


def adapted(messages: list[Message], upstream: Upstream) -> list[Message]:
    """The same history always gives the same result, so that the provider's cache of the prompt hits."""
    profile, sent = upstream.profile, list[Message]()
    used_ids: set[str] = set()
    new_ids: dict[str | None, str] = {}
    for message in messages:
        if message.provider_state and message.provider_state.upstream != upstream.identity:
            message = message.without_provider_state()
        if message.tool_calls:
            new_ids = {call.id: _call_id(call.id, profile, used_ids) for call in message.tool_calls}
            calls = [_renamed(call, new_ids[call.id], profile) for call in message.tool_calls]
            message = message.model_copy(update={"tool_calls": calls})
        if message.role == "tool":
            changes: dict[str, Any] = {
                "tool_call_id": new_ids.get(message.tool_call_id, message.tool_call_id)
            }
            if profile.refuses_empty_text and not message.text.strip():
                changes["content"] = _NO_RESULT
            message = message.model_copy(update=changes)
        elif sent and message.is_system and profile.needs_system_first:
            message = message.model_copy(update={"role": "user"})
        if profile.needs_reply_after_tools and sent and sent[-1].role == "tool" and message.role == "user":
            sent.append(_AFTER_TOOLS)
        sent.append(message)
    if profile.needs_user_last and sent and sent[-1].role not in ("user", "tool"):
        sent.append(_GO_ON)
    return sent


def _renamed(call: ToolCall, call_id: str, profile: Profile) -> ToolCall:
    function = call.function.model_copy(update={"name": tool_name(call.function.name, profile)})
    return call.model_copy(update={"id": call_id, "function": function})


def _call_id(call_id: str, profile: Profile, used: set[str]) -> str:
    """Some providers use an id again in each step, and others refuse a history that has one twice."""
    if profile.call_ids:
        while call_id in used or not re.fullmatch(profile.call_ids, call_id):
            call_id = _digest(f"{len(used)} {call_id}", 9)
        used.add(call_id)
    return call_id


@lru_cache(maxsize=1024)
def tool_name(name: str, profile: Profile) -> str:
    if not profile.tool_names or re.fullmatch(profile.tool_names, name):
        return name
    # The digest keeps `a.b` apart from `a$b` and `a_b`.
    readable = re.sub("^[^A-Za-z]|[^A-Za-z0-9_-]", "_", name)
    return f"{readable[:57]}_{_digest(name, 6)}"


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
