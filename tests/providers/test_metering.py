"""Each call to a model records its purpose, tokens and cost."""

from itertools import pairwise

import pytest

from tests.api.sessions.test_voice import listen
from tests.support.attachments import file_part, photo, said
from tests.support.far_ends.provider import DONE, chunk, event, stream, words
from tests.support.far_ends.voice import AudioEndpoints, tone
from tests.support.knowledge import searchable_collection
from tests.support.servers.server import GATEWAYS, data

USAGE = "/api/v1/usage"
PRICES = {"input": 2, "cachedInput": 0.5, "output": 10}
# 600 fresh tokens at $2, 400 cached at $0.50 and 200 written at $10.
COST = 0.0034


def answer_with_usage(provider):
    usage = {
        "prompt_tokens": 1000,
        "prompt_tokens_details": {"cached_tokens": 400},
        "completion_tokens": 200,
        "completion_tokens_details": {"reasoning_tokens": 150},
    }
    provider.otherwise = lambda _: stream([*words("Yes."), chunk("stop"), event({"usage": usage}), DONE])


def totals(server, gateway):
    return {row["purpose"]: row for row in data(server.api.get(USAGE, params={"gateway": gateway}))}


def test_usage_needs_a_private_key_and_a_sensible_period(server):
    assert server.http.get(USAGE).status_code == 401
    assert server.api.get(USAGE, params={"days": 0}).status_code == 400


def test_an_answer_records_its_tokens_and_cost(server, provider):
    answer_with_usage(provider)
    session = server.chat(provider, prices=PRICES)
    assert session.ask("One")["usage"] == {
        "prompt_tokens": 1000,
        "completion_tokens": 200,
        "total_tokens": 1200,
    }
    session.ask("Two")
    log = session.log()
    assert (log["cost"], log["unpricedCalls"]) == (2 * COST, 0)
    assert log["modelCalls"][0] == {
        "model": "scripted",
        "purpose": "answer",
        "inputTokens": 1000,
        "cachedTokens": 400,
        "outputTokens": 200,
        "reasoningTokens": 150,
        "cost": COST,
        "estimated": False,
    }


@pytest.mark.parametrize(
    ("parameters", "cost"),
    [
        # $0.10 in, $0.01 cached and $0.50 out.
        ({"provider": "OpenAI", "providerApi": "ChatCompletions", "modelName": "gpt-6-luna"}, 0.000164),
        ({"modelName": "gpt-6-luna"}, 0.000164),
        ({"modelName": "gpt-6-luna", "prices": PRICES}, COST),
        ({"prices": {"input": 2, "output": 10}}, 0.004),
        ({"prices": {"input": 0, "output": 0}}, 0),
        ({"provider": "Mistral"}, None),
        ({"provider": "Ollama", "modelName": "gpt-oss-20b"}, None),
        ({}, None),
    ],
)
def test_own_prices_win_over_published_ones_and_an_unknown_one_is_null(server, provider, parameters, cost):
    answer_with_usage(provider)
    session = server.chat(provider, **parameters)
    session.ask("Hi")
    log = session.log()
    assert log["cost"] == totals(server, log["gatewayId"])["answer"]["cost"] == cost


def test_a_cost_says_when_it_is_partial(server, provider):
    answer_with_usage(provider)
    gateway = server.gateway(provider)
    session = server.session(server.client(gateway))
    session.ask("Unpriced")
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"prices": PRICES}}))
    session.ask("Priced")
    log = session.log()
    assert (log["cost"], log["unpricedCalls"]) == (COST, 1)


def test_a_priced_embedding_does_not_pass_for_the_cost_of_an_unpriced_answer(server, provider):
    collection = searchable_collection(server, [{"name": "returns", "contents": "Refunds take five days."}])
    session = server.chat(provider, knowledgeCollections=[collection])
    session.ask("Refunds?")
    log = session.log()
    assert [(call["purpose"], call["cost"] is None) for call in log["modelCalls"]] == [
        ("embedding", False),
        ("answer", True),
    ]
    assert log["cost"] is None


def test_all_that_a_visitor_causes_is_recorded_and_counts_toward_the_day(server, provider):
    AudioEndpoints(provider)
    gateway = server.gateway(
        provider,
        prices=PRICES,
        knowledgeCollections=[
            searchable_collection(server, [{"name": "pots", "contents": "Pots are clay."}])
        ],
        queryStrategy="UserRewrite",
        visionGatewayId=server.gateway(provider, prices=PRICES),
        transcription={"modelName": "gpt-transcribe"},
    )
    voice = {"audioSynthesisSource": "tts-1", "summarizeTextBeforeAudioSynthesis": True}
    client = server.client(gateway, inputModes=["Image", "Audio"], **voice)
    session = server.session(client)
    for text in ("A pot.", "clay pots", "They are clay. " * 30, "Clay."):
        provider.say(text)
    # New content, since the text of a known file is not made again.
    files = file_part("pot.jpg", photo(size=(31, 17))), file_part("ask.wav", tone(1.25))
    session.ask(said("What is it made of?", *files))
    answer_id = data(server.http.get(session.path))["messages"][-1]["id"]
    assert listen(session, answer_id).status_code == 200

    spent = totals(server, gateway)
    assert set(spent) == {
        "description",
        "transcription",
        "rewrite",
        "embedding",
        "answer",
        "summary",
        "speech",
    }
    assert spent["speech"]["cost"] == pytest.approx(len("Clay.") * 15e-6)
    assert spent["transcription"]["cost"] == pytest.approx(1.25 / 3600 * 0.27, rel=0.05)
    assert session.log()["cost"] == pytest.approx(sum(row["cost"] for row in spent.values()))

    tokens = sum(row["inputTokens"] + row["outputTokens"] for row in spent.values())
    for limit, status in ((tokens, 429), (tokens + 1, 200)):
        limits = {"limitingParameters": {"tokensPerDay": limit}}
        data(server.api.put(f"/api/v1/web-chat-client/{client}", json=limits))
        assert session.send("More?").status_code == status


def test_a_call_is_recorded_with_logging_off(server, provider):
    gateway = server.gateway(provider, allowLogging=False, prices=PRICES)
    assert server.api.post("/v1/chat/completions", json={"model": gateway, "prompt": "Hi"}).status_code == 200
    assert server.logs(gatewayId=gateway) == []
    assert totals(server, gateway)["answer"]["cost"] == 0.00007


def test_an_answer_that_is_cut_off_is_charged_by_estimate(server, provider):
    provider.cut_off("Half of it")
    session = server.chat(provider, prices=PRICES)
    assert session.send("Hi").status_code == 502
    [call] = session.log()["modelCalls"]
    assert (call["estimated"], call["outputTokens"]) == (True, 3)
    assert session.log()["cost"] == call["cost"] > 0


def test_the_start_of_a_truncated_prompt_stays_the_same_for_several_turns(server, provider):
    gateway = server.gateway(provider, systemInstruction="Be brief.", contextMaximumSize=4000)
    session = server.session(server.client(gateway, {"messagesPerHour": 100}))
    for number in range(20):
        session.ask(f"{number} {'x' * 600}")
    prompts = [call["messages"] for call in provider.calls]
    assert prompts[-1][1] != prompts[0][1]
    moves = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(prompts))
    assert moves <= 3
