"""Gemini's compatible endpoint: https://ai.google.dev/gemini-api/docs/thought-signatures"""

import secrets
from typing import ClassVar

from tests.support.far_ends.provider import DONE, stream
from tests.support.vendors.vendor import (
    CACHED_TOKENS,
    OUTPUT_TOKENS,
    REASONING_TOKENS,
    Refusal,
    Vendor,
    counts,
    pieces,
    whole_call,
)

_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


def _signed(signature):
    return {"extra_content": {"google": {"thought_signature": signature}}}


class Gemini(Vendor):
    prefix = "/v1beta/openai"
    models: ClassVar = {"gemini-3.6-flash": {}, "gemini-3-flash-preview": {}}
    fields = frozenset(
        {"model", "messages", "stream", "stream_options", "temperature", "top_p", "presence_penalty", "stop"}
        | {"max_tokens", "max_completion_tokens", "tools", "tool_choice", "parallel_tool_calls", "n", "user"}
        | {"response_format", "reasoning_effort", "extra_body"}
    )
    roles = Vendor.roles | {"developer"}
    parts = Vendor.parts | {"input_audio"}
    most_stops = 5
    tool_name = r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}"  # Unconfirmed.

    def fumble(self):
        self.then(
            stream([self.chunk("function_call_filter: MALFORMED_FUNCTION_CALL", role="assistant"), DONE])
        )

    def _list_models(self, request):
        listed = super()._list_models(request)
        return listed | {"data": [model | {"id": f"models/{model['id']}"} for model in listed["data"]]}

    def check_state(self, message, issued):
        given = message["tool_calls"][0].get("extra_content", {}).get("google", {}).get("thought_signature")
        if not given:
            raise Refusal("Function call is missing a thought_signature in functionCall parts.")
        if given != issued and (given not in _PLACEHOLDERS or (issued and self.demands_state)):
            raise Refusal("Corrupted thought signature.")

    def error(self, refusal):
        status = {"code": refusal.status, "status": _STATUSES.get(refusal.status, "INTERNAL")}
        return [
            {"error": {"message": refusal.message, "details": refusal.details.get("details", [])} | status}
        ]

    def unknown_field(self, name, path):
        return Refusal(f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')

    def rate_limit(self, seconds):
        delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
        quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []}
        message = "You exceeded your current quota, please check your plan and billing details."
        return Refusal(message, 429, details=[quota, delay])

    def overflow(self, heard):
        return Refusal(
            "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."
        )

    def new_call_id(self):
        return f"function-call-{secrets.randbelow(10**19)}"

    def events(self, heard, text, calls):
        # No index, and "stop" after calls: https://github.com/open-webui/computer/issues/224
        signature = self.opaque()
        yield from (self.chunk(role="assistant", content=piece) for piece in pieces(text))
        for at, call in enumerate(calls):
            yield self.chunk(
                role="assistant", tool_calls=[whole_call(*call) | ({} if at else _signed(signature))]
            )
        if calls:
            self.issued[calls[0][0]] = signature
        else:
            yield self.chunk(role="assistant", **_signed(signature))
        yield from self.ending(heard, "stop")
        yield DONE

    def usage(self, heard):
        """Gemini counts reasoning tokens only in the total."""
        spoken = {"completion_tokens": OUTPUT_TOKENS - REASONING_TOKENS}
        return counts() | spoken | {"prompt_tokens_details": {"cached_tokens": CACHED_TOKENS}}
