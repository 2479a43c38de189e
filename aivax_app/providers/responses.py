"""OpenAI's Responses API, as a translation to and from chat completions. OpenAI stores nothing."""

from collections.abc import Sequence
from typing import Any

from aivax_app.core.messages import Message, Part, ToolCall, Usage
from aivax_app.providers.failures import from_error_object
from aivax_app.providers.streams.assembler import Assembler, keepable
from aivax_app.providers.usage.tokens import reported_usage

_CHAT_ONLY_FIELDS = frozenset(
    {
        "seed",
        "presence_penalty",
        "frequency_penalty",
        "logit_bias",
        "prediction",
        "web_search_options",
        "store",
    }
)
_FEWEST_OUTPUT_TOKENS = 16
_NO_ARGUMENTS = {"type": "object", "properties": {}}
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_REASONING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def can_carry(messages: list[Message], options: dict[str, Any]) -> bool:
    parts = (part for message in messages if isinstance(message.content, list) for part in message.content)
    has_sound = any(part.type in ("input_audio", "video_url") for part in parts)
    return not has_sound and _CHAT_ONLY_FIELDS.isdisjoint(
        name for name in options if options[name] is not False
    )


def body(
    model: str, messages: list[Message], options: dict[str, Any], *, keeps_reasoning: bool
) -> dict[str, Any]:
    sent = _options(dict(options)) | {"model": model, "stream": True, "store": False}
    # JSON mode wants the word "JSON" in the input, and does not look in the instructions.
    is_json_mode = options.get("response_format") == {"type": "json_object"}
    if len(messages) > 1 and messages[0].is_system and not is_json_mode:
        sent["instructions"], messages = messages[0].text, messages[1:]
    if keeps_reasoning:
        sent["include"] = ["reasoning.encrypted_content"]
    return sent | {"input": [item for message in messages for item in _items(message)]}


def _options(options: dict[str, Any]) -> dict[str, Any]:
    """A field with no counterpart stays as it is, for the provider to take or refuse."""
    if limit := options.pop("max_completion_tokens", None):
        options["max_output_tokens"] = max(limit, _FEWEST_OUTPUT_TOKENS)
    if effort := options.pop("reasoning_effort", None):
        options["reasoning"] = {"effort": effort}
    text = {"verbosity": options.pop("verbosity")} if "verbosity" in options else {}
    if "response_format" in options:
        text["format"] = _flattened(options.pop("response_format"), "json_schema")
    if text:
        options["text"] = text
    if "tools" in options:
        # Strict by default here, which would make every optional argument required.
        defaults = {"strict": False, "parameters": _NO_ARGUMENTS}
        options["tools"] = [defaults | _flattened(tool, "function") for tool in options["tools"]]
    if "tool_choice" in options:
        options["tool_choice"] = _flattened(options["tool_choice"], "function")
    return options


def _flattened(value: Any, inner: str) -> Any:
    is_nested = isinstance(value, dict) and isinstance(value.get(inner), dict)
    return {"type": inner} | value[inner] if is_nested else value


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}]
    if message.role != "assistant":
        has_media = any(part.type != "text" for part in message.parts)
        return [
            {"role": message.role, "content": [*map(_part, message.parts)] if has_media else message.text}
        ]
    if own := _own_items(message):
        return own
    # OpenAI infers the type, but llama.cpp refuses an assistant's message without it.
    said = [{"type": "message", "role": "assistant", "content": message.text}] if message.text else []
    return [*said, *map(_call_item, message.tool_calls or ())]


def _own_items(message: Message) -> list[dict[str, Any]] | None:
    """The provider's own items, if the message is unchanged: it refuses reasoning next to edited items."""
    items = message.provider_state and message.provider_state.items
    if not items or items[-1]["type"] == "reasoning":
        return None
    calls = {call.id: call for call in message.tool_calls or ()}
    made = [item.get("call_id") for item in items if item["type"] == "function_call"]
    if made != list(calls) or "".join(map(_text_of, items)) != message.text:
        return None
    return [
        item | _call_item(calls[item["call_id"]]) if item["type"] == "function_call" else item
        for item in items
    ]


def _call_item(call: ToolCall) -> dict[str, Any]:
    return {"type": "function_call", "call_id": call.id} | call.function.model_dump()


def _part(part: Part) -> dict[str, Any]:
    if part.type == "text":
        return {"type": "input_text", "text": part.text}
    if part.image_url:
        return {
            "type": "input_image",
            "image_url": part.image_url.get("url"),
            "detail": part.image_url.get("detail", "auto"),
        }
    return {"type": "input_file"} | part.file if part.file else part.model_dump(exclude_none=True)


def _text_of(item: dict[str, Any]) -> str:
    parts = item.get("content") or () if item["type"] == "message" else ()
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


class ResponsesAssembler(Assembler):
    def __init__(self, stops: Sequence[str] = ()) -> None:
        super().__init__(stops)
        self._items: list[dict[str, Any]] = []
        self._streams_text = False

    def wanted_back(self) -> dict[str, Any]:
        # With `store: false`, the provider cannot look up reasoning that came unencrypted.
        usable = [
            item for item in self._items if item["type"] != "reasoning" or item.get("encrypted_content")
        ]
        is_needed = any(item["type"] == "reasoning" or item.get("phase") for item in usable)
        return {"items": usable} if is_needed else {}

    def _read_event(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind in _TEXT:
            self._streams_text = True
            self._add_text(event["delta"])
        elif kind in _REASONING:
            self._add_reasoning(event["delta"])
        elif kind == "response.function_call_arguments.delta":
            self._grow(len(event["delta"]))
        elif kind == "response.output_item.added":
            self._grow(1)
        elif kind == "response.output_item.done":
            self._read_item(event["item"])
        elif kind in _ENDINGS:
            self._read_ending(event["response"])
        elif kind == "error" or event.get("error"):
            raise from_error_object(event.get("error") or event)
        elif event.get("object") == "response":
            self._read_ending(event)

    def _read_item(self, item: dict[str, Any]) -> None:
        kind = item["type"]
        if kind == "function_call":
            self._add_call(len(self._items), item.get("call_id"), item["name"], item.get("arguments"))
        elif kind == "message":
            text = _text_of(item)
            if not self._streams_text:
                self._add_text(text)
        elif kind == "reasoning":
            self._grow(len(item.get("encrypted_content") or ""))
        else:
            return
        self._grow(1)
        # The provider refuses a null where it would take the field's absence.
        self._items.append(keepable({name: value for name, value in item.items() if value is not None}))

    def _read_ending(self, response: dict[str, Any]) -> None:
        if response.get("error") or response.get("status") == "failed":
            raise from_error_object(response.get("error") or "it gave no reason")
        for item in () if self._items else response.get("output") or ():
            self._read_item(item)
        if usage := response.get("usage"):
            self.usage = _usage(usage)
        cut_by = (response.get("incomplete_details") or {}).get("reason")
        self.finish_reason = "length" if cut_by == "max_output_tokens" else cut_by or "stop"
        self.done = True


def _usage(usage: dict[str, Any]) -> Usage | None:
    return reported_usage(
        {
            "prompt_tokens": usage.get("input_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens": usage.get("output_tokens"),
            "completion_tokens_details": usage.get("output_tokens_details"),
        }
    )
