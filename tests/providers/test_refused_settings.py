"""A provider refuses a setting that its profile does not mark as unsupported."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.providers.streams.stops import Stops
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import chunk, ending, stream
from tests.support.servers.server import GATEWAYS, data


def refusing(provider, wrong, message, param=None):
    answer = provider.otherwise
    refusal = Reply({"error": {"message": message, "param": param}}, 400)
    provider.otherwise = lambda body: refusal if wrong(body) else answer(body)


def refusing_temperature(provider):
    refusing(
        provider, lambda body: "temperature" in body, "Unsupported parameter: 'temperature'.", "temperature"
    )


def test_a_refused_setting_is_left_out_and_remembered_through_a_restart(new_server, provider):
    server = new_server()
    refusing_temperature(provider)
    session = server.chat(provider, temperature=0.2, topP=0.5)
    assert session.ask("One")["completionText"] == "Echo: One"
    server.stop()
    server.start()
    server.chat(provider, temperature=0.7).ask("Two")
    server.chat(provider, temperature=0.7, modelName="another").ask("Three")
    assert [call.get("temperature") for call in provider.calls] == [0.2, None, None, 0.7, None]
    assert provider.calls[1]["top_p"] == 0.5

    log = session.log()
    [warning] = log["warnings"]
    assert "has refused temperature, so it was left out" in warning
    context = f"/api/v1/conversations/{log['id']}/messages/{log['messages'][1]['id']}/context"
    assert data(server.api.get(context))["options"] == {"top_p": 0.5}


def test_a_callers_own_value_gets_the_refusal(server, provider):
    refusing_temperature(provider)
    gateway = server.gateway(provider, temperature=0.2)
    server.session(server.client(gateway)).ask("Learn it")
    reply = server.api.post(
        "/v1/chat/completions", json={"model": gateway, "prompt": "Hi", "temperature": 0.9}
    )
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "temperature")
    assert "Unsupported parameter" in reply.json()["error"]["message"]
    assert [call.get("temperature") for call in provider.calls] == [0.2, None, 0.9]


def test_a_setting_that_was_not_the_cause_is_not_remembered(server, provider):
    session = server.chat(provider, temperature=0.2)
    provider.refuse(400, "temperature is not supported, or something else is wrong.")
    provider.refuse(400, "Something else is wrong.")
    assert session.send("One").status_code == 502
    session.ask("Two")
    assert [call.get("temperature") for call in provider.calls] == [0.2, None, 0.2]


def test_one_refused_value_of_a_choice_leaves_the_others(server, provider):
    words = "Unsupported value: 'reasoning_effort' does not support 'minimal' with this model."
    refusing(provider, lambda body: body.get("reasoning_effort") == "minimal", words)
    gateway = server.gateway(provider, reasoningEffort="minimal")
    session = server.session(server.client(gateway))
    session.ask("One")
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"reasoningEffort": "low"}}))
    session.ask("Two")
    assert [call.get("reasoning_effort") for call in provider.calls] == ["minimal", None, "low"]


def test_of_two_settings_that_cannot_go_together_each_still_goes_alone(server, provider):
    words = "`temperature` and `top_p` cannot both be specified for this model."
    refusing(provider, lambda body: {"temperature", "top_p"} <= set(body), words)
    server.chat(provider, temperature=0.2, topP=0.5).ask("Both")
    server.chat(provider, topP=0.5).ask("One")
    assert [(call.get("temperature"), call.get("top_p")) for call in provider.calls] == [
        (0.2, 0.5),
        (0.2, None),
        (None, 0.5),
    ]


def test_a_refused_limit_is_sent_under_its_older_name(server, provider):
    refusing(provider, lambda body: "max_completion_tokens" in body, "Unknown field: max_completion_tokens")
    server.chat(provider, maxCompletionTokens=50).ask("Hi")
    assert provider.calls[-1]["max_tokens"] == 50


def test_refused_stop_sequences_still_end_the_answer(server, provider):
    refusing(provider, lambda body: "stop" in body, "Unsupported parameter: 'stop'.", "stop")
    assert (
        server.chat(provider, stop=["two three"]).ask("one two three four")["completionText"] == "Echo: one "
    )


@pytest.mark.parametrize("words", ["temperature must be at most 1.", "Images are not supported."])
def test_another_refusal_is_not_tried_again(server, provider, words):
    provider.refuse(400, words)
    assert server.chat(provider, temperature=1.5).send("Hi").status_code == 502
    assert len(provider.calls) == 1


@given(
    st.text("abc"), st.lists(st.text("abc", min_size=1, max_size=4), min_size=1), st.lists(st.integers(0, 30))
)
def test_stops_do_not_depend_on_where_the_text_is_cut(text, sequences, cuts):
    ends = (end for end in range(len(text) + 1) if text[:end].endswith(tuple(sequences)))
    end = next(ends, None)
    expected = text if end is None else text[: end - max(len(s) for s in sequences if text[:end].endswith(s))]
    stops, edges = Stops(sequences), [0, *sorted(cuts), None]
    pieces = [stops.feed(text[start:stop]) for start, stop in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    assert "".join(pieces) + stops.flush() == expected


def test_a_limit_that_is_too_high_does_not_switch_limits_off(server, provider):
    refusing(
        provider, lambda body: body.get("max_tokens", 0) > 8192, "max_tokens cannot be greater than 8192"
    )
    assert (
        server.chat(provider, provider="DeepSeek", maxCompletionTokens=20_000).send("Hi").status_code == 502
    )
    server.chat(provider, provider="DeepSeek", maxCompletionTokens=200).ask("Hi")
    assert [call.get("max_tokens") for call in provider.calls] == [20_000, 200]


def test_a_callers_limit_keeps_its_value_under_the_older_name(server, provider):
    refusing(provider, lambda body: "max_completion_tokens" in body, "Unknown field: max_completion_tokens")
    asked = {"model": server.gateway(provider), "prompt": "Hi", "max_tokens": 7}
    assert [server.api.post("/v1/chat/completions", json=asked).status_code for _ in range(2)] == [200, 200]
    assert [call.get("max_tokens") for call in provider.calls] == [None, 7, 7]


def test_a_conversation_outlives_a_signature_that_is_no_longer_taken(server, provider):
    session = server.chat(provider)
    provider.then(stream([chunk(content="Signed.", extra_content={"signature": "old"}), *ending()]))
    session.ask("One")
    refusing(provider, lambda body: "old" in str(body["messages"]), "The thought signature is not valid.")
    assert session.ask("Two")["completionText"] == "Echo: Two"
