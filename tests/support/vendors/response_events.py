"""The events of a Responses stream, each checked against the openai SDK's type for it."""

import itertools
from functools import cache

from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from tests.support.far_ends.provider import event
from tests.support.vendors.vendor import (
    CACHED_TOKENS,
    OUTPUT_TOKENS,
    PROMPT_TOKENS,
    REASONING_TOKENS,
    halves,
    pieces,
)

_USAGE = {
    "input_tokens": PROMPT_TOKENS,
    "input_tokens_details": {"cached_tokens": CACHED_TOKENS, "cache_write_tokens": 0},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
    "total_tokens": PROMPT_TOKENS + OUTPUT_TOKENS,
}


@cache
def _event_type():
    return TypeAdapter(ResponseStreamEvent)


class ResponseEvents:
    def __init__(self, model):
        self._numbers = itertools.count()
        self._response = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": []}
        self._response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}

    def completed(self, items):
        yield self._about_response("created", status="in_progress")
        for index, item in enumerate(items):
            tell = {"reasoning": self._reasoning, "message": self._message, "function_call": self._call}
            yield from tell[item["type"]](item, {"output_index": index, "item_id": item["id"]})
            yield self._event("response.output_item.done", output_index=index, item=item)
        yield self._about_response("completed", status="completed", output=items, usage=_USAGE)

    def failed(self, code, message):
        yield self._about_response("created", status="in_progress")
        yield self._event("error", code=code, message=message, param="input")
        yield self._about_response(
            "failed", status="failed", error={"code": "invalid_prompt", "message": message}
        )

    def _event(self, kind, **fields):
        value = {"type": kind, "sequence_number": next(self._numbers)} | fields
        _event_type().validate_python(value)
        return f"event: {kind}\n".encode() + event(value)

    def _about_response(self, what, **fields):
        return self._event(f"response.{what}", response=self._response | fields)

    def _added(self, item, place):
        return self._event("response.output_item.added", output_index=place["output_index"], item=item)

    def _reasoning(self, item, place):
        # The SDK warns that the content is not whole until the item is done.
        yield self._added(item | {"summary": [], "encrypted_content": item["encrypted_content"][:4]}, place)
        for index, part in enumerate(item["summary"]):
            at = place | {"summary_index": index}
            yield self._event("response.reasoning_summary_part.added", part=part | {"text": ""}, **at)
            for piece in pieces(part["text"]):
                yield self._event("response.reasoning_summary_text.delta", delta=piece, **at)
            yield self._event("response.reasoning_summary_text.done", text=part["text"], **at)
            yield self._event("response.reasoning_summary_part.done", part=part, **at)

    def _message(self, item, place):
        [part], at = item["content"], place | {"content_index": 0}
        yield self._added(item | {"content": [], "status": "in_progress"}, place)
        yield self._event("response.content_part.added", part=part | {"text": ""}, **at)
        for piece in pieces(part["text"]):
            yield self._event("response.output_text.delta", delta=piece, logprobs=[], **at)
        yield self._event("response.output_text.done", text=part["text"], logprobs=[], **at)
        yield self._event("response.content_part.done", part=part, **at)

    def _call(self, item, place):
        yield self._added(item | {"arguments": "", "status": "in_progress"}, place)
        for half in halves(item["arguments"]):
            yield self._event("response.function_call_arguments.delta", delta=half, **place)
        yield self._event("response.function_call_arguments.done", arguments=item["arguments"], **place)
