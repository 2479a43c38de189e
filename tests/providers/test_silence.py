"""A provider that accepts a request and then says nothing."""

from contextlib import closing

import pytest

from aivax_app.gateway.model import silence_timeout
from aivax_app.gateway.parameters import GatewayParameters
from tests.support.far_ends.provider import DONE, Provider, chunk, ending, stream, words
from tests.support.pauses import simulate_delay
from tests.support.servers.server import eventually, sse_data

SOON = {"providerSilenceTimeout": 0.5}


@pytest.fixture
def spare():
    with closing(Provider()) as made:
        yield made


def complete(server, gateway, **fields):
    return server.api.post("/v1/chat/completions", json={"model": gateway, "prompt": "Hi"} | fields)


@pytest.mark.parametrize("silence", ["no headers", "keep-alives", "after some words"])
def test_silence_leads_to_the_fallback(server, provider, spare, silence):
    session = server.chat(provider, fallbackGatewayId=server.gateway(spare), **SOON)
    if silence == "no headers":
        provider.then(provider.hang)
    else:
        provider.hold("Half an " if silence == "after some words" else "")
    assert session.ask("Hi")["completionText"] == "Echo: Hi"
    assert session.history() == [("user", "Hi"), ("assistant", "Echo: Hi")]
    assert (len(provider.calls), len(spare.calls)) == (1, 1)
    assert "no output for 0.5 s (providerSilenceTimeout)" in session.log()["warnings"][0]
    assert [call["estimated"] for call in session.log()["modelCalls"]] == [True, False]


def test_words_that_a_caller_has_been_sent_are_not_followed_by_another_answer(server, provider, spare):
    gate = provider.hold("Half an ")
    gateway = server.gateway(provider, fallbackGatewayId=server.gateway(spare), **SOON)
    *_, last, _ = sse_data(complete(server, gateway, stream=True))
    assert "providerSilenceTimeout" in last["error"]["message"]
    assert spare.calls == []
    assert gate.abandoned.wait(30)


def test_an_answer_that_lacks_only_its_usage_stands(server, provider):
    def chunks():
        yield from (*words("Whole."), chunk("stop"))
        provider.closing.wait()

    provider.then(stream(chunks()))
    session = server.chat(provider, **SOON)
    assert session.ask("Hi")["completionText"] == "Whole."
    assert session.log()["modelCalls"][0]["estimated"]


def test_reasoning_and_tool_arguments_are_output(server, provider):
    """The stream lasts longer than the silence timeout, but each chunk restarts that timeout."""

    def slowly():
        call = {"index": 0, "id": "a", "function": {"name": "find", "arguments": "{"}}
        spaces = [chunk(tool_calls=[{"index": 0, "function": {"arguments": " "}}])] * 22
        for one in (*words("hm " * 22, "reasoning"), chunk(tool_calls=[call]), *spaces):
            simulate_delay(0.1)
            yield one
        yield from (chunk(tool_calls=[{"index": 0, "function": {"arguments": "}"}}]), *ending("tool_calls"))

    provider.then(stream(slowly()))
    reply = complete(
        server, server.gateway(provider, providerSilenceTimeout=2), tools=[{"function": {"name": "find"}}]
    )
    assert reply.json()["choices"][0]["finish_reason"] == "tool_calls"


@pytest.mark.parametrize(
    ("parameters", "in_session", "seconds"),
    [
        ({"provider": "Mistral", "modelName": "mistral-small-latest"}, True, 90),
        ({"provider": "Mistral", "modelName": "mistral-small-latest"}, False, None),
        ({"baseAddress": "https://llm.example.com/v1"}, True, 90),
        ({"provider": "OpenAI", "modelName": "gpt-6-luna"}, True, None),
        ({"provider": "OpenAI", "modelName": "gpt-6-luna", "reasoningEffort": "none"}, True, 90),
        ({"provider": "Groq", "reasoningEffort": "high"}, True, None),
        ({"baseAddress": "https://llm.example.com:11434/v1"}, True, None),
        ({"baseAddress": "http://host.docker.internal:1234/v1"}, True, None),
        ({}, True, None),
        ({"baseAddress": "@integrated"}, True, None),
        ({"baseAddress": "@integrated", "providerSilenceTimeout": 7}, False, 7),
    ],
)
def test_the_default_spares_reasoning_and_local_models(parameters, in_session, seconds):
    given = GatewayParameters.model_validate(
        {"baseAddress": "http://127.0.0.1:9/v1", "modelName": "m"} | parameters
    )
    assert silence_timeout(given, given.reasoning_effort, in_session=in_session) == seconds


def test_a_stream_with_no_output_and_no_finish_reason_fails_on_every_door(server, provider, spare):
    provider.otherwise = lambda _: stream([chunk(role="assistant"), DONE])
    gateway = server.gateway(provider)
    session = server.session(server.client(gateway))
    for reply in (complete(server, gateway), complete(server, gateway, stream=True), session.send("Hi")):
        assert reply.status_code == 502
    assert "no output and no finish reason" in session.log()["errorMessage"]
    assert (
        server.chat(provider, fallbackGatewayId=server.gateway(spare)).ask("Hi")["completionText"]
        == "Echo: Hi"
    )


def test_a_silent_gateway_fills_only_its_own_places(new_server, provider, spare, meanwhile):
    server = new_server(AIVAX_MAX_ANSWERS=2)
    silent, healthy = server.gateway(provider), server.gateway(spare)
    refused = server.session(server.client(silent))
    gates = [provider.hold("", "At last.") for _ in range(2)]
    waiting = [meanwhile(complete, server, silent) for _ in gates]
    eventually(lambda: all(gate.reached.is_set() for gate in gates))

    assert (complete(server, silent).status_code, refused.send("Hi").status_code) == (503, 503)
    assert refused.history() == []
    for other in (server.gateway(provider), server.gateway(provider)):
        more = [provider.hold("", "At last.") for _ in range(2)]
        waiting += [meanwhile(complete, server, other) for _ in more]
        gates += more
        for gate in more:
            gate.wait_until_reached()
    assert complete(server, healthy).status_code == 200
    assert server.session(server.client(healthy)).ask("Hi")["completionText"] == "Echo: Hi"
    for gate in gates:
        gate.release()
    assert [one.result().status_code for one in waiting] == [200] * 6
