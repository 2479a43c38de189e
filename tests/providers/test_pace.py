"""A plain answer is read from the provider's stream in batches, or asked for whole. Neither loses a word."""

from contextlib import closing

import pytest
import trustme

from tests.support.far_ends.loopback import HangUp, Loopback, Reply
from tests.support.far_ends.provider import USAGE, ending, stream, words
from tests.support.pauses import simulate_delay

PATH = "/v1/chat/completions"
TEXT = " ".join(f"word{number}" for number in range(40))


@pytest.mark.parametrize("is_cut_off", [False, True])
def test_every_word_of_a_slow_plain_answer_is_logged(server, provider, is_cut_off):
    def slowly():
        simulate_delay(0.3)
        for one in words(TEXT):
            simulate_delay(0.002)
            yield one
        if is_cut_off:
            raise HangUp
        yield from ending()

    provider.then(stream(slowly()))
    gateway = server.gateway(provider)
    reply = server.api.post(PATH, json={"model": gateway, "prompt": "Hi"})
    [log] = server.logs(gatewayId=gateway)
    assert (reply.status_code, log["isError"]) == (502 if is_cut_off else 200, is_cut_off)
    assert [message["content"] for message in log["messages"]] == ["Hi", TEXT]
    assert [call["estimated"] for call in log["modelCalls"]] == [is_cut_off]


def test_an_encrypted_stream_that_closes_or_breaks_loses_no_word(new_server, provider, tmp_path):
    def slowly(is_cut_off):
        first, *rest = words(TEXT)
        simulate_delay(1)
        yield first
        simulate_delay(0.01)
        yield from rest
        if is_cut_off:
            raise HangUp
        yield from ending()

    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := tmp_path / "authority.pem")
    server = new_server(SSL_CERT_FILE=trusted)
    headers = {"content-type": "text/event-stream", "connection": "close"}
    with closing(Loopback(authority=authority)) as encrypted:
        for is_cut_off, status in ((False, 200), (True, 502)):
            encrypted.on(PATH, Reply(slowly(is_cut_off), headers=headers))
            gateway = server.gateway(provider, baseAddress=f"{encrypted.url}/v1")
            reply = server.api.post(PATH, json={"model": gateway, "prompt": "Hi"})
            [log] = server.logs(gatewayId=gateway)
            assert (reply.status_code, log["messages"][-1]["content"]) == (status, TEXT)


def test_a_whole_answer_keeps_its_reasoning_calls_and_usage(server, provider):
    calls = [
        {"id": f"call_{city}", "type": "function", "function": {"name": "find", "arguments": arguments}}
        for city, arguments in (("a", '{"city":"Lima"}'), ("b", '{"city":"Oslo"}'))
    ]
    message = {"role": "assistant", "content": "Looking.", "reasoning_content": "Hm.", "tool_calls": calls}
    provider.then(Reply({"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": USAGE}))
    gateway = server.gateway(provider, providerStreamsAlways=False)
    body = {"model": gateway, "prompt": "Hi", "tools": [{"function": {"name": "find"}}]}
    reply = server.api.post(PATH, json=body).json()
    given = reply["choices"][0]["message"]
    assert (given["content"], given["reasoning"], given["tool_calls"]) == ("Looking.", "Hm.", calls)
    assert reply["usage"]["total_tokens"] == USAGE["total_tokens"]
    assert (provider.calls[0]["stream"], "stream_options" in provider.calls[0]) == (False, False)


@pytest.mark.parametrize("call_id", ["", "call_0"])
def test_the_calls_of_a_whole_answer_stay_apart_whatever_their_ids(server, provider, call_id):
    calls = [{"id": call_id, "function": {"name": name, "arguments": ""}} for name in ("find", "count")]
    provider.then(Reply({"choices": [{"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}))
    tools = [{"function": {"name": name}} for name in ("find", "count")]
    body = {"model": server.gateway(provider, providerStreamsAlways=False), "prompt": "Hi", "tools": tools}
    given = server.api.post(PATH, json=body).json()["choices"][0]["message"]["tool_calls"]
    assert [call["function"]["name"] for call in given] == ["find", "count"]


@pytest.mark.parametrize(
    ("parameters", "fields"),
    [
        ({}, {}),
        ({"providerStreamsAlways": False}, {"stream": True}),
        ({"providerStreamsAlways": False, "providerSilenceTimeout": 60}, {}),
    ],
)
def test_the_provider_streams_by_default_and_whenever_that_is_needed(server, provider, parameters, fields):
    body = {"model": server.gateway(provider, **parameters), "prompt": "Hi"} | fields
    assert server.api.post(PATH, json=body).status_code == 200
    assert provider.calls[0]["stream"]
