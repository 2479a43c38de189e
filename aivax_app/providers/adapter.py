"""Builds a request, with its history, in the form that the provider's profile requires."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from aivax_app.core.messages import Message, ToolCall
from aivax_app.providers import responses
from aivax_app.providers.connection import Upstream
from aivax_app.providers.prefill import Prefill, PrefilledAssembler
from aivax_app.providers.profiles import Api, Profile, matches
from aivax_app.providers.streams.assembler import Assembler

_AFTER_TOOLS = Message(role="assistant", content="I have the results.")
_GO_ON = Message(role="user", content="Continue.")
_NO_RESULT = "(empty)"


@dataclass(frozen=True)
class Request:
    path: str
    body: dict[str, Any]
    assembler: Assembler
    """Parses the streamed reply."""
    tool_names: dict[str, str]
    """Maps the name sent to the provider back to ours, for each tool that had to be renamed."""


def choose_api(upstream: Upstream, messages: list[Message], options: dict[str, Any]) -> Api:
    profile, model = upstream.profile, upstream.model
    if upstream.api:
        return upstream.api
    if options.get("tools") and matches(profile.tools_need_responses, model):
        return "Responses"
    if profile.api == "ChatCompletions" or matches(profile.chat_only_models, model):
        return "ChatCompletions"
    return "Responses" if responses.can_carry(messages, options) else "ChatCompletions"


def request(
    upstream: Upstream,
    api: Api,
    messages: list[Message],
    options: dict[str, Any],
    *,
    sends_stops: bool,
    with_state: bool,
    prefill: Prefill | None = None,
    must_stream: bool = True,
) -> Request:
    """`options` are fields of a chat completion, whichever API is used.

    Without `with_state`, the provider is neither given nor asked for its encrypted reasoning.
    The Responses API always streams, since its reasoning is read only from the stream.
    """
    profile, options = upstream.profile, dict(options)
    tool_names = _rename_tools(options, profile)
    own_stops = _take_stops(options, profile, sends_any=sends_stops and api == "ChatCompletions")
    if not with_state:
        messages = [message.without_provider_state() for message in messages]
    messages = _adapted_history(messages, upstream)
    opening = [prefill.message(upstream)] if prefill else []
    if api == "Responses":
        reasons = with_state and not matches(profile.models_without_reasoning, upstream.model)
        body = responses.body(upstream.model, messages, options, keeps_reasoning=reasons)
        return Request("/responses", body, responses.ResponsesAssembler(own_stops), tool_names)
    if options.get("tools") and matches(profile.tools_need_no_reasoning, upstream.model):
        options.setdefault("reasoning_effort", "none")
    body = {profile.renamed.get(name, name): value for name, value in options.items()} | {
        "model": upstream.model,
        "messages": [_chat_message(message, profile) for message in messages] + opening,
        # We can hang up at a stop sequence of our own only in a stream.
        "stream": must_stream or bool(own_stops),
    }
    if body["stream"] and profile.takes_stream_options:
        body["stream_options"] = {"include_usage": True}
    assembler = (
        PrefilledAssembler(own_stops, prefill, is_echoed=profile.echoes_prefill)
        if prefill
        else Assembler(own_stops)
    )
    return Request("/chat/completions", body, assembler, tool_names)


def _rename_tools(options: dict[str, Any], profile: Profile) -> dict[str, str]:
    ours: dict[str, str] = {}

    def renamed(tool: Any) -> Any:
        function = tool.get("function") if isinstance(tool, dict) else None
        if not isinstance(function, dict) or not isinstance(name := function.get("name"), str):
            return tool
        ours[theirs := _tool_name(name, profile)] = name
        return tool | {"function": function | {"name": theirs}}

    if profile.tool_names and "tools" in options:
        options["tools"] = [*map(renamed, options["tools"])]
        if "tool_choice" in options:
            options["tool_choice"] = renamed(options["tool_choice"])
    return {theirs: name for theirs, name in ours.items() if theirs != name}


def _take_stops(options: dict[str, Any], profile: Profile, *, sends_any: bool) -> list[str]:
    """Removes from `options`, and returns, the stop sequences that the provider cannot take."""
    given = options.get("stop")
    stops = [given] if isinstance(given, str) else given
    if not isinstance(stops, list) or not all(isinstance(stop, str) for stop in stops):
        return []
    usable = [stop for stop in stops if profile.takes_blank_stops or stop.strip()]
    theirs = usable[: profile.max_stops] if sends_any else []
    if not theirs:
        del options["stop"]
    elif theirs != stops:
        options["stop"] = theirs
    return [stop for stop in stops if stop and stop not in theirs]


def _chat_message(message: Message, profile: Profile) -> dict[str, Any]:
    """Leaves out our own fields, which strict providers refuse."""
    sent: dict[str, Any] = {"role": message.role}
    if isinstance(message.content, list) and any(part.type != "text" for part in message.content):
        parts = (part for part in message.content if part.text != "")
        sent["content"] = [part.model_dump(exclude_none=True) for part in parts]
    else:
        sent["content"] = message.text or (None if message.tool_calls else "")
    if message.tool_calls:
        unwanted = None if profile.wants_back == "extra_content" else {"extra_content"}
        sent["tool_calls"] = [
            call.model_dump(exclude_none=True, exclude=unwanted) for call in message.tool_calls
        ]
        if profile.foreign_signature and not any(call.extra_content for call in message.tool_calls):
            sent["tool_calls"][0]["extra_content"] = profile.foreign_signature
    if message.role == "tool":
        sent["tool_call_id"] = message.tool_call_id
    elif message.name and profile.takes_speaker_names:
        # OpenAI refuses a name with a space or an accent, and would go on refusing the stored history.
        sent["name"] = re.sub("[^A-Za-z0-9_-]", "_", message.name)[:64]
    if profile.wants_back and (wanted := _wanted_back(message, profile)) is not None:
        sent[profile.wants_back] = wanted
    return sent


def _wanted_back(message: Message, profile: Profile) -> Any:
    state = message.provider_state
    if profile.wants_back == "extra_content":
        return message.extra_content
    if profile.wants_back == "reasoning_details":
        return state and state.reasoning_details
    if message.role != "assistant":
        return None
    return (state and state.reasoning_content) or ""


def _adapted_history(messages: list[Message], upstream: Upstream) -> list[Message]:
    """Makes any stored history acceptable to this provider. Deterministic, so that its prompt cache hits."""
    profile, sent = upstream.profile, list[Message]()
    used_ids: set[str] = set()
    new_ids: dict[str | None, str] = {}
    for message in messages:
        if message.provider_state and message.provider_state.upstream != upstream.identity:
            message = message.without_provider_state()
        if message.tool_calls:
            new_ids = {call.id: _call_id(call.id, profile, used_ids) for call in message.tool_calls}
            calls = [_renamed_call(call, new_ids[call.id], profile) for call in message.tool_calls]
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


def _renamed_call(call: ToolCall, call_id: str, profile: Profile) -> ToolCall:
    function = call.function.model_copy(update={"name": _tool_name(call.function.name, profile)})
    return call.model_copy(update={"id": call_id, "function": function})


def _call_id(call_id: str, profile: Profile, used: set[str]) -> str:
    """Some providers use an id again in each step, and others refuse a history that has one twice."""
    if profile.call_ids:
        while call_id in used or not re.fullmatch(profile.call_ids, call_id):
            call_id = _digest(f"{len(used)} {call_id}", 9)
        used.add(call_id)
    return call_id


@lru_cache(maxsize=1024)
def _tool_name(name: str, profile: Profile) -> str:
    if not profile.tool_names or re.fullmatch(profile.tool_names, name):
        return name
    # The digest keeps `a.b` apart from `a$b` and `a_b`.
    readable = re.sub("^[^A-Za-z]|[^A-Za-z0-9_-]", "_", name)
    return f"{readable[:57]}_{_digest(name, 6)}"


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
