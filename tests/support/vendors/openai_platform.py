"""OpenAI and Azure, on Chat Completions and on Responses. Requests must fit the openai SDK's own types."""

import re
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.support.far_ends.provider import event, stream
from tests.support.vendors.response_events import ResponseEvents
from tests.support.vendors.sdk_types import mismatches
from tests.support.vendors.vendor import Heard, Refusal, Vendor, parts_of, text_of

# https://community.openai.com/t/1412047, and the SDK's note on `stop`.
_REASONS = re.compile(r"gpt-[56]")
_ALWAYS_REASONS = re.compile(r"gpt-6(-astra|\.)")
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_NEVER_WITH_REASONING = ("stop", "max_tokens")
_MEDIA = {"input_image": "image_url", "input_file": "file"}


def in_days(days):
    return str((datetime.now(UTC) + timedelta(days=days)).date())


class OpenAI(Vendor):
    models: ClassVar = {
        "gpt-6-luna": {"shutdown_date": None},
        "gpt-6-sol": {"shutdown_date": None},
        "gpt-6-astra": {"shutdown_date": None},
        "gpt-6.1-sol": {"shutdown_date": None},
        "gpt-5.6-terra": {"shutdown_date": None},
        "gpt-4.1-mini": {"shutdown_date": in_days(16)},
        "gpt-transcribe": {"shutdown_date": None},
        "text-embedding-3-small": {"shutdown_date": None},
    }
    roles = Vendor.roles | {"developer"}
    parts = Vendor.parts | {"file"}
    most_stops = 4
    call_id = r".{1,40}"  # Unconfirmed, as is 64 on Responses.

    def __init__(self, model=None):
        super().__init__(model)
        self._sealed = {}
        self.serve("/responses", self._respond)

    def too_large(self):
        """A 429 that no retry cures: the request alone exceeds the limit of tokens per minute."""
        message = f"Request too large for {self.model} on tokens per min (TPM): Limit 30000, Requested 41000."
        return Refusal(message, 429, type="tokens", code="rate_limit_exceeded")

    def overflow(self, heard):
        message = (
            "Your input exceeds the context window of this model. Please adjust your input and try again."
        )
        if "input" in heard.body:
            return stream(list(ResponseEvents(self.model).failed("context_length_exceeded", message)))
        return Refusal(message, param="messages", code="context_length_exceeded")

    def check(self, body):
        self._check_types(body, CompletionCreateParamsStreaming)
        super().check(body)
        model, effort = body["model"], body.get("reasoning_effort")
        self._check_sampling(body, effort)
        # https://github.com/BerriAI/litellm/pull/34569
        if body.get("tools") and _REASONS.match(model) and effort != "none":
            raise Refusal(
                f"Function tools with reasoning_effort are not supported for {model} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'.",
                param="reasoning_effort",
            )

    def _check_types(self, body, kind):
        for path, problem in mismatches(body, kind):
            raise Refusal(f"{problem} '{path}'.", param=path)

    def _check_sampling(self, body, effort):
        model = body["model"]
        if not _REASONS.match(model):
            refused = ("reasoning_effort", "reasoning")
        elif effort == "minimal" or (effort == "none" and _ALWAYS_REASONS.match(model)):
            message = f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
            raise Refusal(message, param="reasoning_effort", code="unsupported_value")
        else:
            refused = _NEVER_WITH_REASONING + (() if effort == "none" else _SAMPLING)
        for name in refused:
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                raise Refusal(message, param=name, code="unsupported_parameter")

    def _respond(self, request):
        body = request.json
        self.check_request(body)
        self._check_types(body, ResponseCreateParamsStreaming)
        self._check_sampling(body, body.get("reasoning", {}).get("effort"))
        self.check_tools([tool["name"] for tool in body.get("tools", ())])
        if body.get("max_output_tokens", 16) < 16:  # Unconfirmed.
            raise Refusal("Invalid 'max_output_tokens': expected a value >= 16.", param="max_output_tokens")
        items = body["input"]
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        self._check_items(items)
        said = [("system", body["instructions"])] if body.get("instructions") else []
        for item in items:
            if "role" in item or "output" in item:
                role = item.get("role", "tool").replace("developer", "system")
                said.append((role, text_of(item.get("content", item.get("output")))))
        kinds = (part["type"] for item in items for part in parts_of(item.get("content")))
        media = [_MEDIA[kind] for kind in kinds if kind in _MEDIA]
        heard = Heard(body, said, body.get("tools", []), body.get("max_output_tokens"), media)
        return self.reply(heard, self._response_events)

    def _check_items(self, items):
        waiting, thought = [], None
        for item, following in zip(items, [*items[1:], {}], strict=True):
            kind = item.get("type", "message")
            if kind == "reasoning":
                self._check_reasoning(item, following)
                thought = item["id"]
            elif kind == "function_call":
                self.check_tools([item["name"]])
                if len(item["call_id"]) > 64:
                    raise Refusal("Invalid 'call_id': string too long.")
                issued = self.issued.get(item["call_id"])
                if issued not in (None, thought) and (self.demands_state or "id" in item):
                    raise Refusal(f"A function_call was provided without its 'reasoning' item: '{issued}'.")
                waiting.append(item["call_id"])
            elif kind == "function_call_output":
                if item["call_id"] not in waiting:
                    raise Refusal(f"No tool call found for function call output {item['call_id']}.")
                waiting.remove(item["call_id"])
            elif kind == "message":
                self._check_content(item)
            else:
                raise Refusal("Items are not persisted when `store` is set to false.", 404)
        if waiting:
            raise Refusal(f"No tool output found for function call {waiting[0]}.")

    def _check_reasoning(self, item, following):
        # https://github.com/vercel/ai/issues/7543
        if not item.get("encrypted_content"):
            raise Refusal(f"Item with id '{item['id']}' not found. Items are not persisted.", 404)
        # https://github.com/Wei-Shaw/sub2api/issues/3138
        if item["encrypted_content"] != self._sealed.get(item["id"]):
            raise Refusal("The encrypted content could not be verified.", code="invalid_encrypted_content")
        # https://github.com/openai/openai-agents-python/issues/1611
        if following.get("role") != "assistant" and following.get("type") != "function_call":
            raise Refusal(f"Item '{item['id']}' was provided without its required following item.")

    def _check_content(self, message):
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"].startswith("input_") == (message["role"] == "assistant"):
                raise Refusal(f"Invalid value: '{part['type']}' in a message of the {message['role']}.")
            if "file_data" in part and not (part.get("filename") and part["file_data"].startswith("data:")):
                raise Refusal("An input_file needs a filename, and a data URL as its file_data.")

    def _response_events(self, heard, text, calls):
        body, items = heard.body, []
        reasoning, number = body.get("reasoning", {}), f"{self.port}x{len(self.heard)}"
        if _REASONS.match(body["model"]) and reasoning.get("effort") != "none":
            summary = [{"type": "summary_text", "text": "Let me think."}] if reasoning.get("summary") else []
            thought = f"rs_{number}"
            self._sealed[thought] = sealed = self.opaque()
            self.issued |= {call[0]: thought for call in calls}
            items.append(
                {"type": "reasoning", "id": thought, "summary": summary, "encrypted_content": sealed}
            )
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
            items.append(message | {"content": content, "phase": "commentary" if calls else "final_answer"})
        for call_id, name, arguments in calls:
            call = {"type": "function_call", "id": f"fc_{call_id}", "status": "completed"}
            items.append(call | {"call_id": call_id, "name": name, "arguments": arguments})
        return ResponseEvents(body["model"]).completed(items)


class OpenAIChat(OpenAI):
    """The same server, for a gateway that insists on Chat Completions."""

    profile = "OpenAI"

    @property
    def parameters(self):
        return super().parameters | {"providerApi": "ChatCompletions"}


class Azure(OpenAI):
    prefix = "/openai/v1"
    models: ClassVar = {name: {} for name in OpenAI.models}

    def check_headers(self, headers):
        if headers["api-key"] != self.key:
            super().check_headers(headers)

    def events(self, heard, text, calls):
        filtered = [{"prompt_index": 0, "content_filter_results": {}}]
        yield event({"id": "", "object": "", "created": 0, "choices": [], "prompt_filter_results": filtered})
        yield from super().events(heard, text, calls)
