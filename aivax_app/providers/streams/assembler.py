"""Turns a provider's stream of chat chunks into one assistant message, allowing for each one's quirks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pydantic_core

from aivax_app.core import foreign_json
from aivax_app.core.errors import ProviderFailed
from aivax_app.core.foreign_json import storable
from aivax_app.core.messages import MAX_TOOLS, FunctionCall, Message, ToolCall, Usage
from aivax_app.providers.failures import GARBLED_CALL, from_error_object
from aivax_app.providers.streams.sse import EventSplitter
from aivax_app.providers.streams.stops import Stops
from aivax_app.providers.streams.think_tags import ThinkTags
from aivax_app.providers.usage.tokens import estimate_text, reported_usage
from aivax_app.store.secrets import random_token

MAX_ANSWER_CHARACTERS = 4_000_000

# Mistral has a reason of its own for a full context.
_FINISH_REASONS = {"length": "length", "model_length": "length", "content_filter": "content_filter"}
_GROWING_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


Delta = TextDelta | ReasoningDelta


@dataclass(frozen=True)
class Completion:
    message: Message
    finish_reason: str
    usage: Usage | None
    bad_arguments: dict[str, str] = field(default_factory=dict)
    """By call id, arguments that were not a JSON object. The message has `{}`, as providers refuse them."""
    stop_sequence: str | None = None


@dataclass
class _Call:
    index: Any
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Any = None


class Assembler:
    """Reads Chat Completions. For another API, override `_read_event`."""

    def __init__(self, stops: Sequence[str] = ()) -> None:
        self._stops = Stops(stops) if stops else None
        self._events = EventSplitter()
        self._tags = ThinkTags()
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[_Call] = []
        self._extra_content: Any = None
        self._reasoning_details: list[dict[str, Any]] = []
        self._half_pair = ""
        self._runs: list[tuple[type[Delta], list[str]]] = []
        self._is_plain = False
        """Whether text can skip the filters for think tags, stop sequences and split surrogate pairs."""
        self.done = self.reached_stop = False
        self.finish_reason: str | None = None
        self.usage: Usage | None = None
        self.size = 0
        """Characters of output so far, of any kind."""

    def feed(self, chunk: bytes) -> None:
        for data in self._events.feed(chunk):
            self.feed_event(data)

    def take(self) -> list[Delta]:
        """The deltas since the last call, even if `feed` then raised. Adjacent ones of a kind are joined."""
        runs, self._runs = self._runs, []
        return [kind("".join(pieces)) for kind, pieces in runs]

    def feed_event(self, data: bytes) -> None:
        if self.done or data in (b"", b"%ping%"):
            return
        if data == b"[DONE]":
            self.done = True
            return
        try:
            self._read_event(_parsed(data))
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
            quoted = data[:200].decode(errors="replace")
            raise ProviderFailed(
                f"The provider sent something that is no chat completion: {quoted}"
            ) from None

    def finish(self) -> Completion:
        for data in self._events.flush():
            self.feed_event(data)
        if not (self.done or self.finish_reason):
            raise ProviderFailed("The provider's stream ended before the answer did.", retryable=True)
        self._add(*self._tags.flush())
        if self._stops:
            self._keep_text(self._stops.flush())
        if not (self.finish_reason or self._text or self._calls):
            cause = "The provider's stream ended with no output and no finish reason."
            raise ProviderFailed(cause, needs_fallback=True)
        calls, bad_arguments = _tidy(self._calls)
        message = Message(
            role="assistant",
            content="".join(self._text) or (None if calls else ""),
            reasoning="".join(self._reasoning).strip() or None,
            tool_calls=calls or None,
            extra_content=self._extra_content,
        )
        # Gemini and Ollama finish a tool call with "stop".
        reason = "tool_calls" if calls else _FINISH_REASONS.get(str(self.finish_reason), "stop")
        stop_sequence = self._stops.sequence if self._stops else None
        return Completion(message, reason, self.usage, bad_arguments, stop_sequence)

    def wanted_back(self) -> dict[str, Any]:
        """The fields of `ProviderState` that this stream has filled."""
        details = keepable(self._reasoning_details)
        return {"reasoning_content": "".join(self._reasoning), "reasoning_details": details}

    def estimate(self) -> int:
        """Estimates the output tokens so far."""
        calls = (call.name + call.arguments for call in self._calls)
        return estimate_text("".join([*self._text, *self._reasoning, *calls]))

    def _read_event(self, event: dict[str, Any]) -> None:
        # Groq keeps usage and errors under a field of its own.
        if "x_groq" in event:
            event = (event["x_groq"] or {}) | {name: value for name, value in event.items() if value}
        if event.get("error"):
            raise from_error_object(event["error"])
        if usage := event.get("usage"):
            self.usage = reported_usage(usage) or self.usage
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            if delta := choice.get("delta") or _as_delta(choice.get("message")):
                self._read_delta(delta)
            if reason := choice.get("finish_reason"):
                if reason == "error":
                    raise from_error_object(
                        choice.get("error") or choice.get("native_finish_reason") or "it gave no reason"
                    )
                if GARBLED_CALL.search(reason):
                    raise from_error_object(reason)
                self.finish_reason = self.finish_reason if self.reached_stop else reason
            elif "message" in choice:
                self.finish_reason = "stop"

    def _read_delta(self, delta: dict[str, Any]) -> None:
        # Fast path: nearly every chunk holds a word and nothing else.
        if (
            self._is_plain
            and len(delta) == 1
            and type(word := delta.get("content")) is str
            and word.isprintable()
        ):
            self._grow(len(word))
            self._keep_text(word)
            return
        if reasoning := delta.get("reasoning") or delta.get("reasoning_content"):
            self._add_reasoning(reasoning)
        if content := delta.get("content") or delta.get("refusal"):
            if isinstance(content, list):
                # Mistral streams its reasoning as parts of the content.
                thoughts = (thought for part in content for thought in part.get("thinking") or ())
                self._add_reasoning(
                    "".join(thought.get("text", "") for thought in thoughts if isinstance(thought, dict))
                )
                content = "".join(part.get("text", "") for part in content)
            self._add_text(content)
        for call in delta.get("tool_calls") or ():
            function = call.get("function") or {}
            extra = call.get("extra_content")
            self._add_call(
                call.get("index"), call.get("id"), function.get("name"), function.get("arguments"), extra
            )
        for fragment in delta.get("reasoning_details") or ():
            self._add_reasoning_detail(fragment)
        if "extra_content" in delta:
            self._extra_content = keepable(delta["extra_content"]) or self._extra_content

    def _add_reasoning_detail(self, fragment: dict[str, Any]) -> None:
        """OpenRouter streams each block in fragments, and takes it back only whole."""
        self._grow(len(str(fragment.get("text") or fragment.get("summary") or fragment.get("data") or " ")))
        last = self._reasoning_details[-1] if self._reasoning_details else {}
        field = _GROWING_DETAILS.get(fragment.get("type") or "")
        if (
            field
            and not last.get("signature")
            and all(last.get(key) == fragment.get(key) for key in ("type", "index"))
        ):
            joined = (last.get(field) or "") + (fragment.get(field) or "")
            last |= {name: value for name, value in fragment.items() if value} | {field: joined}
        else:
            self._reasoning_details.append(dict(fragment))

    def _add_text(self, text: str) -> None:
        self._grow(len(text))
        self._add(*self._tags.feed(self._whole_characters(text)))
        self._is_plain = self._tags.are_over and not (self._stops or self._half_pair)

    def _add_reasoning(self, reasoning: str) -> None:
        self._grow(len(reasoning))
        self._add(storable(reasoning), "")

    def _whole_characters(self, text: str) -> str:
        """A server that cuts text by UTF-16 unit can send an emoji's halves in two chunks."""
        if not self._half_pair and text.isascii():
            return storable(text)
        text, self._half_pair = self._half_pair + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half_pair = text[:-1], text[-1]
        return _rejoined(text)

    def _add(self, reasoning: str, text: str) -> None:
        if reasoning:
            self._reasoning.append(reasoning)
            self._offer(ReasoningDelta, reasoning)
        if text and self._stops:
            text = self._stops.feed(text)
            if self._stops.reached:
                self.done, self.reached_stop, self.finish_reason = True, True, "stop"
        self._keep_text(text)

    def _keep_text(self, text: str) -> None:
        if text:
            self._text.append(text)
            self._offer(TextDelta, text)

    def _offer(self, kind: type[Delta], piece: str) -> None:
        if self._runs and self._runs[-1][0] is kind:
            self._runs[-1][1].append(piece)
        else:
            self._runs.append((kind, [piece]))

    def _grow(self, characters: int) -> None:
        self.size += characters
        if self.size > MAX_ANSWER_CHARACTERS:
            raise ProviderFailed(f"The answer passed the limit of {MAX_ANSWER_CHARACTERS:,} characters.")

    def _add_call(
        self, index: Any, call_id: Any, name: Any, arguments: Any, extra_content: Any = None
    ) -> None:
        name, arguments = name or "", arguments or ""
        call = self._call_for(index, str(call_id or ""), name)
        if name != call.name:
            call.name += name
        # Some servers send the arguments as an object instead of as text.
        piece = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._grow(len(name) + len(piece))
        call.arguments += piece
        call.extra_content = keepable(extra_content) or call.extra_content

    def _call_for(self, index: Any, call_id: str, name: str) -> _Call:
        """The index may be missing or always 0, and the id missing or always the same."""
        same_place = [call for call in self._calls if index is None or call.index == index]
        for call in reversed(same_place):
            if call_id and call.id and call.id != call_id:
                continue
            starts_another = name and not call_id and call.name and _is_object(call.arguments)
            if starts_another:
                break
            call.id = call.id or call_id
            return call
        if len(self._calls) >= MAX_TOOLS:
            raise ProviderFailed(f"The model made more than {MAX_TOOLS} tool calls at once.")
        self._calls.append(_Call(index, call_id))
        return self._calls[-1]


def _as_delta(message: dict[str, Any] | None) -> dict[str, Any] | None:
    """In a whole message each item is a call of its own, even if their ids are missing or all the same."""
    if not (message and (calls := message.get("tool_calls"))):
        return message
    return message | {"tool_calls": [call | {"index": index} for index, call in enumerate(calls)]}


def _parsed(data: bytes) -> Any:
    try:
        return pydantic_core.from_json(data)
    except ValueError:
        # Slower, but it lets half a surrogate pair through.
        return json.loads(data.decode(errors="replace"), strict=False)


def keepable(opaque: Any) -> Any:
    return opaque and foreign_json.lenient(json.dumps(opaque).encode())


def _rejoined(text: str) -> str:
    return storable(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _is_object(text: str) -> bool:
    try:
        return isinstance(foreign_json.strict(text.encode()), dict)
    except (ValueError, TypeError):
        return False


def _tidy(raw_calls: list[_Call]) -> tuple[list[ToolCall], dict[str, str]]:
    calls: dict[str, ToolCall] = {}
    bad_arguments: dict[str, str] = {}
    for raw in raw_calls:
        if not raw.name:
            continue
        usable_id = raw.id and raw.id not in calls and len(raw.id) <= 2048
        call_id = storable(raw.id) if usable_id else random_token("call_")[:29]
        arguments = foreign_json.repaired(_rejoined(raw.arguments).encode()).decode().strip() or "{}"
        if not _is_object(arguments):
            bad_arguments[call_id], arguments = arguments, "{}"
        function = FunctionCall(name=storable(raw.name)[:256], arguments=arguments)
        calls[call_id] = ToolCall(id=call_id, function=function, extra_content=raw.extra_content)
    return list(calls.values()), bad_arguments
