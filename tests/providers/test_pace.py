"""The stream behind a plain answer is read in batches. Nothing that piles up between two reads is lost."""

import pytest

from tests.support.far_ends.loopback import HangUp
from tests.support.far_ends.provider import ending, stream, words
from tests.support.pauses import simulate_delay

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
    reply = server.api.post("/v1/chat/completions", json={"model": gateway, "prompt": "Hi"})
    [log] = server.logs(gatewayId=gateway)
    assert (reply.status_code, log["isError"]) == (502 if is_cut_off else 200, is_cut_off)
    assert [message["content"] for message in log["messages"]] == ["Hi", TEXT]
    assert [call["estimated"] for call in log["modelCalls"]] == [is_cut_off]
