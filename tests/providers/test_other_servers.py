"""The conformance cases that apply, against servers that we did not write. Wording is never asserted."""

import asyncio
import json
from contextlib import closing, suppress
from types import SimpleNamespace

import httpx
import pytest

from aivax_app.providers.local import LocalModel
from benchmarks import processes
from tests.support.attachments import file_part, photo, said
from tests.support.doors import PAGE_TOOL, Completions, SendPrompt, order_function, result_of
from tests.support.far_ends import litellm_proxy
from tests.support.servers import needs
from tests.support.servers.server import SMALL_MODEL, eventually
from tests.support.vendors import DeepSeek, Gemini, OpenAI
from tests.support.vendors.vendor import OUTPUT_TOKENS, PROMPT_TOKENS

pytestmark = pytest.mark.timeout(600)

APIS = ["ChatCompletions", "Responses"]
MASTER_KEY = "sk-of-the-proxy"


def reached_at(address, model, key, api):
    parameters = {"baseAddress": address, "modelName": model, "apiKey": key}
    return SimpleNamespace(parameters=parameters | {"provider": "Auto", "providerApi": api})


@pytest.fixture(scope="module")
def llama_endpoint():
    model = LocalModel(lambda: SMALL_MODEL, context_size=768, threads=lambda: 1)
    yield asyncio.run(model.endpoint())
    asyncio.run(model.close())


@pytest.fixture(params=APIS)
def llama(request, llama_endpoint):
    return reached_at(llama_endpoint.base_url, llama_endpoint.model, llama_endpoint.api_key, request.param)


def test_llama_cpp_answers_within_the_limit(door, llama):
    talk = door(llama, systemInstruction="Sell ferns.", temperature=0, maxCompletionTokens=16, stop=["END"])

    first, second = talk.ask("Tell me a long story."), talk.ask("Go on.")

    assert first.text.strip()
    assert 0 < first.usage["completion_tokens"] <= 16
    assert second.usage["prompt_tokens"] > first.usage["prompt_tokens"] + first.usage["completion_tokens"]


def test_llama_cpp_takes_over_parallel_and_cancelled_calls(product, llama, start, backend):
    """The small model calls no tools, so the calls are another provider's."""
    first = start(OpenAI)
    tools = {"protocolFunctions": [order_function(backend)], "tools": [PAGE_TOOL]}
    talk = SendPrompt(product, first, **tools, temperature=0, maxCompletionTokens=16)
    first.call(("find_order", {"order": 1}), ("find_order", {"order": 2}), text="Let me see.")
    first.call(("Adds.", {"order": 1}))
    assert talk.ask("Where are they?").calls

    talk.change(**llama.parameters, protocolFunctions=[], tools=[])

    assert talk.ask("Never mind.").usage["completion_tokens"] > 0


def test_llama_cpp_reads_the_tools(product, llama):
    talk = Completions(product, llama, temperature=0, maxCompletionTokens=16, maxToolRounds=1)
    without = talk.ask("Say hello.").usage["prompt_tokens"]
    talk.history = []
    talk.change(tools=[PAGE_TOOL])
    assert talk.ask("Say hello.").usage["prompt_tokens"] > without + 20


def test_llama_cpps_overflow_drops_the_oldest_messages(product, llama):
    talk = Completions(product, llama, temperature=0, maxCompletionTokens=16)
    talk.history = [{"role": role, "content": "water " * 50} for role in ("user", "assistant") * 8]
    assert 200 < talk.ask("Say hello.").usage["prompt_tokens"] < 768


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    """The proxy's address, and the stand-in provider behind it."""
    if not litellm_proxy.is_installed():
        needs.missing("LiteLLM is not installed: python -m tests.support.far_ends.litellm_proxy")
    folder, port = tmp_path_factory.mktemp("litellm"), processes.free_port()
    address = f"http://127.0.0.1:{port}"

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}/health/liveliness", trust_env=False).is_success

    with closing(OpenAI("gpt-4.1-mini")) as vendor, (folder / "output").open("w") as output:
        models = {
            "shop": {"model": f"openai/{vendor.model}", "api_base": vendor.base_url, "api_key": vendor.key}
        }
        command, env = litellm_proxy.launch(
            litellm_proxy.ENVIRONMENT, folder, port, MASTER_KEY, models, num_retries=0, disable_cooldowns=True
        )
        with processes.running(command, env=env, cwd=folder, stdout=output, stderr=output):
            eventually(is_up, 300)
            yield f"{address}/v1", vendor


@pytest.fixture(params=APIS)
def litellm(request, proxy):
    return reached_at(proxy[0], "shop", MASTER_KEY, request.param)


@pytest.fixture
def behind(proxy):
    vendor = proxy[1]
    vendor.forget()
    yield vendor
    assert vendor.refusals == []


def test_litellm_gives_a_plain_answer_to_an_image(door, litellm, behind):
    talk = door(litellm, modelInputs=["Image"], temperature=0.2, maxCompletionTokens=300)
    behind.say("Olá 🌿, red and blue.")

    answer = talk.ask(said("What is this?", file_part("flag.jpg", photo())))

    assert answer.text == "Olá 🌿, red and blue."
    assert (answer.usage["prompt_tokens"], answer.usage["completion_tokens"]) == (
        PROMPT_TOKENS,
        OUTPUT_TOKENS,
    )
    assert [(heard.limit, heard.media) for heard in behind.heard] == [(300, ["image_url"])]


def test_litellm_has_parallel_calls_after_a_switch(door, litellm, behind, start, backend):
    talk = door(litellm, protocolFunctions=[order_function(backend)])
    for other in (start(Gemini), start(DeepSeek)):
        talk.change(**other.parameters)
        talk.ask("Where is it?")
    talk.change(**litellm.parameters)
    behind.call(("find_order", {"order": 2}), ("find_order", {"order": 3}))

    assert talk.ask("And the others?").text == "The tool said: Order 3: by DHL"

    assert behind.heard[-1].texts("tool") == [f"Order {order}: by DHL" for order in (1, 1, 2, 3)]


def test_litellm_has_an_answered_call_and_a_cancelled_one(product, litellm, behind):
    talk = SendPrompt(
        product, litellm, tools=[PAGE_TOOL | {"function": PAGE_TOOL["function"] | {"name": "add"}}]
    )
    [call] = talk.ask("Add one.").calls
    assert json.loads(call["function"]["arguments"]) == {"order": 1}
    assert talk.ask(result_of(call, "Added.")).text == "The tool said: Added."
    assert talk.ask("Another.").calls
    behind.say("As you wish.")
    assert talk.ask("Never mind.").text == "As you wish."


def test_litellm_passes_on_a_429_and_an_overflow(product, litellm, behind):
    talk = SendPrompt(product, litellm)
    behind.throttle(0)
    for _ in range(4):
        talk.ask("fern " * 200)
    assert len(behind.heard) == 5

    behind.window = 4000
    assert talk.ask("And now?").text == "Echo: And now?"
    assert len(behind.heard) == 7
