"""Rules that only one provider has, or a few."""

import json
from base64 import b64encode

import pytest

from tests.support.attachments import file_part, from_data_url, photo, said
from tests.support.documents import pdf
from tests.support.doors import PAGE_TOOL, Completions, SendPrompt, order_function, result_of
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import DONE, stream
from tests.support.far_ends.voice import tone
from tests.support.servers.server import GATEWAYS, data
from tests.support.shop import sdk, user
from tests.support.vendors import (
    Anthropic,
    Azure,
    DeepSeek,
    Gemini,
    Groq,
    Mistral,
    Ollama,
    OpenAI,
    OpenAIChat,
    OpenRouter,
)
from tests.support.vendors.vendor import OUTPUT_TOKENS, Refusal


def warnings_of(talk):
    return " ".join(talk.session.log()["warnings"])


@pytest.mark.parametrize("kind", [OpenAI, Azure])
@pytest.mark.parametrize(
    "model", ["gpt-6-luna", "gpt-6-sol", "gpt-6-astra", "gpt-6.1-sol", "gpt-5.6-terra", "gpt-4.1-mini"]
)
def test_each_openai_model_has_a_tool_round(product, start, backend, kind, model):
    vendor = start(kind, model)
    settings = {"temperature": 0.2, "reasoningEffort": "low", "stop": ["END"], "maxCompletionTokens": 8}
    talk = SendPrompt(product, vendor, protocolFunctions=[order_function(backend)], **settings)
    assert talk.ask("Where is it?").text == "The tool said: Order 1: by DHL"


@pytest.mark.parametrize(("kind", "model"), [(OpenAI, "gpt-4.1-mini"), (Anthropic, "claude-opus-4-6")])
def test_a_model_that_takes_a_temperature_gets_it(product, start, kind, model):
    vendor = start(kind, model)
    SendPrompt(product, vendor, temperature=0.2).ask("Hello")
    assert vendor.heard[0].body["temperature"] == 0.2


@pytest.mark.parametrize(("kind", "model"), [(OpenAI, None), (OpenAIChat, "gpt-4.1-mini"), (Gemini, None)])
def test_a_stop_that_the_provider_cannot_take_still_stops(door, start, kind, model):
    vendor = start(kind, model)
    vendor.say("Ferns like shade. THE END And more.")
    talk = door(vendor, stop=["A1", "A2", "A3", "A4", "A5", "THE END"])
    assert talk.ask("Hello").text.strip() == "Ferns like shade."


def test_a_blank_stop_is_kept_from_anthropic_and_still_stops(product, start):
    vendor = start(Anthropic)
    vendor.say("Ferns like shade.\n\nAnd more.")
    assert SendPrompt(product, vendor, stop=["\n\n", "END"]).ask("Hello").text == "Ferns like shade."
    assert vendor.heard[0].body["stop"] == ["END"]


@pytest.mark.parametrize("kind", [OpenAI, OpenAIChat])
def test_a_request_too_large_for_the_rate_limit_is_never_sent_again_as_it_is(product, start, kind):
    vendor = start(kind)
    talk = SendPrompt(product, vendor)
    vendor.then(vendor.too_large())
    assert not talk.send("fern " * 200).is_success
    assert len(vendor.heard) == 1

    for _ in range(3):
        talk.ask("fern " * 200)
    vendor.then(vendor.too_large())
    assert talk.ask("And now?").text == "Echo: And now?"
    assert len(vendor.heard[-1].said) < len(vendor.heard[-2].said)


def test_responses_stores_nothing_and_gets_its_encrypted_reasoning_back(door, start, backend):
    vendor = start(OpenAI)
    door(vendor, protocolFunctions=[order_function(backend)], reasoningEffort="high").ask("Where is it?")

    first, second = (request.json for request in vendor.received("/v1/responses"))
    assert (first["store"], second["store"], second["reasoning"]["effort"]) == (False, False, "high")
    kinds = [item.get("type", "message") for item in second["input"]]
    assert kinds[-3:] == ["reasoning", "function_call", "function_call_output"]


@pytest.mark.parametrize("kind", [OpenAI, OpenAIChat])
def test_a_pdf_goes_to_openai_as_a_file(door, start, kind):
    vendor, document = start(kind), pdf("Invoice 4471")
    door(vendor, modelInputs=["File"]).ask(said("Read it", file_part("invoice.pdf", document)))

    [heard] = vendor.heard
    part = heard.body.get("input", heard.body.get("messages"))[-1]["content"][-1]
    file = part.get("file", part)
    assert (file["filename"], from_data_url(file["file_data"])) == ("invoice.pdf", document)


def test_a_callers_options_are_put_as_responses_names_them(product, start):
    vendor = start(OpenAI)
    shape = {"name": "plant", "schema": {"type": "object"}, "strict": False}
    answer = sdk(product).chat.completions.create(
        model=product.gateway(None, **vendor.parameters, verbosity="low"),
        messages=[{"role": "developer", "content": "Be brief."}, user("Add one.")],
        tools=[PAGE_TOOL],
        tool_choice={"type": "function", "function": {"name": "$cart.add"}},
        response_format={"type": "json_schema", "json_schema": shape},
        max_tokens=50,
    )

    [heard] = vendor.heard
    assert answer.choices[0].message.tool_calls[0].function.name == "$cart.add"
    assert heard.body["tool_choice"] == {"type": "function", "name": heard.tools[0]["name"]}
    assert heard.body["text"] == {"format": shape | {"type": "json_schema"}, "verbosity": "low"}
    assert (heard.limit, heard.texts("system")) == (50, ["Be brief."])


@pytest.mark.parametrize(
    ("kind", "how"), [(Groq, {"in_stream": False}), (Groq, {"in_stream": True}), (Gemini, {})]
)
def test_a_fumbled_tool_call_is_tried_again(door, start, backend, kind, how):
    vendor = start(kind)
    vendor.fumble(**how)
    talk = door(vendor, protocolFunctions=[order_function(backend)])
    assert talk.ask("Where is it?").text == "The tool said: Order 1: by DHL"
    assert len(vendor.heard) == 3


def test_openrouters_real_cause_is_shown(product, start):
    vendor = start(OpenRouter)
    vendor.then(vendor.relayed("Your credit balance is too low."))
    assert "Your credit balance is too low." in Completions(product, vendor).send("Hello").text


@pytest.mark.parametrize("kind", [Gemini, Mistral])
def test_an_error_of_another_shape_is_quoted_by_its_message(product, start, kind):
    vendor = start(kind)
    vendor.then(Refusal("User location is not supported."))
    error = Completions(product, vendor).send("Hello").json()["error"]
    assert error["message"].endswith("400: User location is not supported.")


def test_an_answer_that_groq_stops_early_is_a_failure(product, start):
    vendor = start(Groq)
    stopped = vendor.chunk(beside={"x_groq": {"error": "over_capacity"}})
    vendor.then(stream([vendor.chunk(content="Ferns like"), stopped, DONE]))
    response = Completions(product, vendor).send("Hello")
    assert (response.status_code, "over_capacity" in response.text) == (502, True)


def test_geminis_thinking_counts_as_output(door, start):
    assert door(start(Gemini)).ask("Hello").usage["completion_tokens"] == OUTPUT_TOKENS


@pytest.mark.parametrize("kind", [Mistral, DeepSeek, Groq, OpenRouter, Ollama])
def test_thinking_is_given_once_and_apart_from_the_answer(product, start, kind):
    result = SendPrompt(product, start(kind)).session.ask("Hello")
    assert (result["completionText"], result["reasoning"].count("Let me think")) == ("Echo: Hello", 1)


def test_anthropic_gets_a_recording_as_text_and_the_log_says_what_it_ignores(product, start, backend):
    vendor = start(Anthropic)
    backend.on("/v1/audio/transcriptions", Reply({"text": "It arrived broken."}))
    hearing = {"baseAddress": f"{backend.url}/v1", "modelName": "ears"}
    talk = SendPrompt(product, vendor, modelInputs=["Audio"], reasoningEffort="high", transcription=hearing)
    sound = {"type": "input_audio", "input_audio": {"data": b64encode(tone()).decode(), "format": "wav"}}

    talk.ask(said("Listen", sound))

    assert "It arrived broken." in vendor.heard[0].texts("user")[0]
    assert "effort" in warnings_of(talk).lower()


def test_provider_headers_are_sent_and_never_shown(product, start):
    vendor = start(Anthropic)
    vendor.workspace = "wrkspc_of_the_shop"
    talk = SendPrompt(product, vendor, providerHeaders={"anthropic-workspace-id": vendor.workspace})

    assert talk.ask("Hello").text == "Echo: Hello"

    gateway = data(product.api.get(f"{GATEWAYS}/{talk.gateway}"))
    assert vendor.workspace not in json.dumps([gateway, talk.session.log()])


def test_the_log_warns_when_ollama_has_cut_the_prompt(product, start):
    talk = SendPrompt(product, start(Ollama))
    talk.ask("Hello")
    assert warnings_of(talk) == ""
    talk.ask("Ferns like shade. " * 2000)
    assert "context" in warnings_of(talk)


def test_an_image_that_deepseeks_model_refuses_goes_as_text(product, start):
    vendor = start(DeepSeek, "deepseek-v4-pro")
    talk = SendPrompt(product, vendor, modelInputs=["Image"])
    talk.ask(said("What is this?", file_part("flag.jpg", photo())))
    assert "image_url" in vendor.refusals.pop()
    assert "flag.jpg" in vendor.heard[0].texts("user")[0]


@pytest.mark.parametrize("kind", [DeepSeek, Gemini, OpenRouter, OpenAI])
@pytest.mark.parametrize("keeps", ["everything", "the standard fields"])
def test_a_caller_without_a_token_has_its_own_tool_round(product, start, kind, keeps):
    vendor = start(kind)
    vendor.demands_state = False
    talk = Completions(product, vendor, tools=[PAGE_TOOL])
    talk.token = None
    if keeps == "everything":
        talk.history.append(talk.send("Add one.").json()["choices"][0]["message"])
    else:
        talk.ask("Add one.")

    [call] = talk.history[-1]["tool_calls"]
    assert talk.ask(result_of(call, "Added.")).text == "The tool said: Added."
    assert talk.ask("Another.").calls
