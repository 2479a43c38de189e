"""The stand-ins themselves, through the stock SDK: a lax one would let any adapter pass."""

import re
from contextlib import closing

import openai
import pytest

from tests.support import vendors
from tests.support.shop import user

FUNCTION = {
    "name": "find_order",
    "parameters": {"type": "object", "properties": {"order": {"type": "integer"}}},
}
TOOLS = [{"type": "function", "function": FUNCTION}]
HELLO = user("Hello")


def called(call_id="call_1"):
    call = {"id": call_id, "type": "function", "function": {"name": "find_order", "arguments": "{}"}}
    return [
        HELLO,
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": "Sent."},
    ]


def client_of(vendor):
    return openai.OpenAI(base_url=vendor.base_url, api_key=vendor.key, max_retries=0)


@pytest.mark.parametrize(
    ("kind", "fields", "complaint"),
    [
        (vendors.OpenAI, {"tools": TOOLS}, "use /v1/responses"),
        (vendors.OpenAI, {"temperature": 0.2}, "'temperature' is not supported"),
        (
            vendors.Azure,
            {"messages": [HELLO | {"reasoning": ""}]},
            r"Unknown parameter: 'messages\[0\].reasoning",
        ),
        (vendors.OpenAI, {"messages": [user([{"type": "text"}])]}, r"Missing .*content\[0\].text"),
        (vendors.Anthropic, {"temperature": 0.2}, "temperature"),
        (vendors.Gemini, {"frequency_penalty": 1}, "Unknown name"),
        (vendors.Gemini, {"messages": called()}, "missing a thought_signature"),
        (vendors.Mistral, {"max_completion_tokens": 9}, "extra_forbidden"),
        (vendors.Mistral, {"messages": called()}, "Tool call id"),
        (vendors.Mistral, {"messages": [*called("abcdefghi"), HELLO]}, "Unexpected role 'user'"),
        (vendors.DeepSeek, {"messages": called()}, "must be passed back"),
        (vendors.Groq, {"messages": [HELLO | {"extra_content": {}}]}, "is unsupported"),
        (vendors.OpenRouter, {"messages": [user("opaque-1-1")]}, "another provider's state"),
        (vendors.Generic, {"messages": called()[:2]}, "no result"),
    ],
)
def test_a_stand_in_refuses_what_its_provider_does(kind, fields, complaint):
    with closing(kind()) as vendor, client_of(vendor) as client:
        assert list(client.chat.completions.create(model=vendor.model, messages=[HELLO], stream=True))
        with pytest.raises(openai.APIStatusError) as refused:
            client.chat.completions.create(
                model=vendor.model, messages=[HELLO], stream=True, extra_body=fields
            )
    assert re.search(complaint, refused.value.response.text)


def test_the_sdk_has_a_tool_round_on_responses_only_with_the_reasoning_intact():
    with closing(vendors.OpenAI()) as vendor, client_of(vendor) as client:

        def respond(*items):
            tools = [FUNCTION | {"type": "function", "strict": False}]
            with client.responses.stream(model=vendor.model, input=items, tools=tools, store=False) as events:
                return events.get_final_response()

        thought, call = (item.to_dict(exclude_none=True) for item in respond(HELLO).output)
        result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Sent."}

        assert respond(HELLO, thought, call, result).output_text == "The tool said: Sent."
        with pytest.raises(openai.BadRequestError, match="could not be verified"):
            respond(HELLO, thought | {"encrypted_content": "other"}, call, result)
        with pytest.raises(openai.BadRequestError, match="without its 'reasoning' item"):
            respond(HELLO, call, result)
