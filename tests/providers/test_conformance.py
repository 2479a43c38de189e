"""What every profile must do, through both public doors, against its provider's stand-in."""

import json

import pytest

from tests.support.attachments import file_part, photo, said
from tests.support.doors import PAGE_TOOL, SendPrompt, order_function, result_of
from tests.support.shop import user
from tests.support.vendors import VENDORS, DeepSeek, Gemini, Mistral, Ollama, OpenAI, OpenRouter
from tests.support.vendors.vendor import OPAQUE, OUTPUT_TOKENS, PROMPT_TOKENS

SAMPLING = {
    "temperature": 0.2,
    "topP": 0.9,
    "presencePenalty": 0.5,
    "frequencyPenalty": 0.5,
    "stop": ["ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX"],
    "maxCompletionTokens": 300,
}


@pytest.fixture(params=VENDORS)
def vendor(request, start):
    return start(request.param)


def look_up(talk, vendor, order):
    vendor.call(("Finds an order.", {"order": order}))
    assert talk.ask(f"Where is {order}?").text == f"The tool said: Order {order}: by DHL"


def test_a_plain_answer(door, vendor):
    talk = door(vendor, systemInstruction="Sell ferns.", **SAMPLING)
    vendor.say("Olá 🌿, we sell ferns.")

    answer = talk.ask(user("Hello") | {"name": "Zoë B."})

    assert answer.text == "Olá 🌿, we sell ferns."
    assert (answer.usage["prompt_tokens"], answer.usage["completion_tokens"]) == (
        PROMPT_TOKENS,
        OUTPUT_TOKENS,
    )
    [heard] = vendor.heard
    assert (heard.said, heard.limit) == ([("system", "Sell ferns."), ("user", "Hello")], 300)
    assert talk.ask("Again").text == "Echo: Again"
    assert vendor.heard[1].texts("assistant") == [answer.text]


def test_a_tool_round(door, vendor, backend):
    talk = door(vendor, protocolFunctions=[order_function(backend, "$find_order")], **SAMPLING)
    vendor.call(("Finds an order.", {"order": 1}), text="Let me see.")
    vendor.call(("Finds an order.", {"order": 2}))

    assert talk.ask("Where are they?").text.endswith("The tool said: Order 2: by DHL")

    assert [call.json["function"]["name"] for call in backend.requests] == ["$find_order"] * 2
    look_up(talk, vendor, 3)
    assert vendor.heard[-1].texts("tool") == [f"Order {order}: by DHL" for order in (1, 2, 3)]


def test_a_round_with_the_callers_own_tool(door, vendor):
    talk = door(vendor, tools=[PAGE_TOOL])

    [call] = talk.ask("Add one.").calls

    assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == (
        "$cart.add",
        {"order": 1},
    )
    assert talk.ask(result_of(call, "Added.")).text == "The tool said: Added."


def test_parallel_calls(door, vendor, backend):
    talk = door(vendor, protocolFunctions=[order_function(backend)])
    vendor.call(*(("find_order", {"order": order}) for order in (1, 2, 3)))
    vendor.say("All by DHL.")

    assert talk.ask("Where are they?").text == "All by DHL."

    assert vendor.heard[1].texts("tool") == [f"Order {order}: by DHL" for order in (1, 2, 3)]


def test_a_cancelled_call_and_then_a_message(door, vendor):
    talk = door(vendor, tools=[PAGE_TOOL])
    [call] = talk.ask("Add one.").calls
    vendor.say("As you wish.")
    # A session cancels the call by itself.
    cancelled = [] if isinstance(talk, SendPrompt) else [result_of(call, "This call was cancelled.")]

    assert talk.ask(*cancelled, "Never mind.").text == "As you wish."

    assert vendor.heard[1].texts("tool") == ["This call was cancelled."]
    assert vendor.heard[1].said[-1] == ("user", "Never mind.")


def test_an_image(door, vendor):
    talk = door(vendor, modelInputs=["Image"])
    vendor.say("Red and blue.")

    assert talk.ask(said("What is this?", file_part("flag.jpg", photo()))).text == "Red and blue."

    assert [heard.media for heard in vendor.heard] == [["image_url"]]


def test_a_switch_from_other_providers(door, vendor, start, backend):
    others = [start(kind) for kind in (OpenAI, Gemini, DeepSeek, OpenRouter, Mistral)]
    talk = door(vendor, protocolFunctions=[order_function(backend, "$find_order")], **SAMPLING)

    for order, current in enumerate([vendor, *others, vendor]):
        talk.change(**current.parameters)
        look_up(talk, current, order)

    assert vendor.heard[-1].texts("tool") == [f"Order {order}: by DHL" for order in range(7)]


def test_a_fallback_in_the_middle_of_a_tool_round(door, vendor, start, backend, product):
    first = start(DeepSeek if isinstance(vendor, Gemini) else Gemini)
    fallback = product.gateway(None, **vendor.parameters)
    talk = door(first, protocolFunctions=[order_function(backend)], fallbackGatewayId=fallback)
    first.call(("find_order", {"order": 7}))
    first.throttle(3600)

    assert talk.ask("Where is it?").text == "The tool said: Order 7: by DHL"

    assert (len(first.heard), len(vendor.heard)) == (2, 1)
    look_up(talk, first, 8)


def test_a_429_is_tried_again_unless_its_delay_is_long(door, vendor):
    talk = door(vendor)
    vendor.throttle(0)
    assert talk.ask("Hello").text == "Echo: Hello"

    vendor.throttle(3600)
    assert not talk.send("Again").is_success
    assert len(vendor.heard) == 3


# Ollama never refuses: it cuts the prompt.
@pytest.mark.parametrize("vendor", [kind for kind in VENDORS if kind is not Ollama], indirect=True)
def test_an_overflow_drops_the_oldest_messages(door, vendor):
    talk = door(vendor)
    for number in range(4):
        talk.ask(f"{number} " + "fern " * 200)
    vendor.window = 4000

    assert talk.ask("And now?").text == "Echo: And now?"

    refused, accepted = vendor.heard[4:]
    assert accepted.said == refused.said[-len(accepted.said) :] != refused.said


def test_a_visitor_is_never_shown_opaque_state(product, vendor, backend):
    talk = SendPrompt(product, vendor, protocolFunctions=[order_function(backend)], tools=[PAGE_TOOL])
    vendor.call(("find_order", {"order": 1}))
    vendor.say("By DHL.")
    vendor.call(("Adds.", {"order": 1}))
    session = talk.session

    shown = [
        session.send("Where is it?"),
        session.send("Add one.", stream=True),
        product.http.get(session.path),
        product.http.get(f"{session.path}/transcript.json"),
    ]

    assert all("By DHL." in one.text for one in (shown[0], *shown[2:]))
    assert [one.url.path for one in shown if OPAQUE.search(one.text)] == []
