import json

import openai
import pytest

from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.stateless.completions import WITHOUT_SERVER_TOOLS
from tests.support.shop import Shop, user

# A setting belongs here only if it gives the model no server-side tool by itself.
KEPT_FOR_PUBLIC_KEYS = {
    "base_address",
    "model_name",
    "api_key",
    "provider",
    "provider_api",
    "provider_headers",
    "provider_silence_timeout",
    "provider_streams_always",
    "prices",
    "fallback_gateway_id",
    "system_instruction",
    "system_instructions_sources",
    "user_prompt_template",
    "assistant_prefill",
    "include_prefilling_in_messages",
    "tool_invocation_explanations",
    "multimodal_resolver_parameters",
    "guardrails",
    "moderation_parameters",
    "temperature",
    "top_p",
    "presence_penalty",
    "frequency_penalty",
    "stop",
    "max_completion_tokens",
    "reasoning_effort",
    "verbosity",
    "context_maximum_size",
    "context_overflow_action",
    "tool_context_count",
    "tools",
    "max_tool_rounds",
    "tool_timeout",
    "server_tool_chunks",
    "builtin_functions_options",
    "always_visible_tools",
    "time_zone",
    "worker_url",
    # A public key may search collections itself, so the `query` tool gives it nothing new.
    "model_inputs",
    "vision_gateway_id",
    "transcription",
    "speech",
    "knowledge_collections",
    "knowledge_filter",
    "knowledge_base_maximum_results",
    "knowledge_base_minimum_score",
    "knowledge_only",
    "knowledge_use_references",
    "knowledge_use_meta_descriptions",
    "reranker_name",
    "query_strategy",
    "query_strategy_parameters",
    "allow_logging",
}


def test_every_gateway_setting_is_either_kept_or_dropped_for_public_keys():
    assert sorted([*KEPT_FOR_PUBLIC_KEYS, *WITHOUT_SERVER_TOOLS]) == sorted(GatewayParameters.model_fields)


def test_a_request_adds_built_ins_for_itself_alone(server, provider, backend):
    shop = Shop(server, provider, backend)

    def told(tool, arguments, flag, **fields):
        provider.call((tool, arguments))
        provider.say("Done.")
        shop.ask(user("Go on."), builtin_tools={"tools": [flag]}, **fields)
        return provider.messages[-1]["content"]

    def offered():
        return {tool["function"]["name"] for tool in provider.calls[-1]["tools"]}

    assert (
        json.loads(told("get_date_time", {}, "DateTime", time_zone="Asia/Kolkata"))["utc_offset"] == "+05:30"
    )
    assert offered() == {"find_order", "get_date_time"}
    told("memory_save", {"content": "Likes ferns"}, "Remember", user=shop.id)
    assert "Likes ferns" in told("memory_search", {"query": "ferns"}, "Remember", user=shop.id)
    for other in ("bob", None):
        assert "Likes ferns" not in told("memory_search", {"query": "ferns"}, "Remember", user=other)
    shop.ask(user("Hi"))
    assert offered() == {"find_order"}
    with pytest.raises(openai.BadRequestError, match="Code is not supported"):
        shop.ask(user("Hi"), builtin_tools={"tools": ["Code"]})
