import pytest
from playwright.sync_api import expect

from tests.support.pages.chat import open_chat
from tests.support.servers.server import eventually


@pytest.fixture(scope="module")
def small(new_module_server):
    """A server with room for two answers at once."""
    return new_module_server(AIVAX_MAX_ANSWERS=2)


@pytest.fixture
def complete(small, provider):
    body = {"model": small.gateway(provider), "prompt": "Hi"}
    return lambda **fields: small.api.post("/v1/chat/completions", json=body | fields)


def test_an_answer_gives_its_place_back_however_it_ends(small, provider, complete):
    busy, refused = small.chat(provider), small.chat(provider)
    for number in range(3):
        assert complete(model="none").status_code == 404
        provider.refuse()
        assert complete(stream=True).status_code == 502
        assert refused.post("retry?regenerate=true").status_code == 409
        assert busy.send("Once", {"Idempotency-Key": "same"}).status_code == 200, number


def test_a_full_process_refuses_at_every_door_stores_nothing_and_recovers(
    small, provider, complete, meanwhile, page
):
    busy, refused, visiting = (small.chat(provider) for _ in range(3))
    chat = open_chat(page, visiting.talk_url)
    gates, running = [], []
    for ask in (complete, lambda: busy.send("Slow")):
        gates.append(provider.hold("A ", "word"))
        running.append(meanwhile(ask))
        gates[-1].wait_until_reached()
    asked = len(provider.calls)
    for reply in (complete(), complete(stream=True), refused.send("Hi"), refused.send("Hi", stream=True)):
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert "as many answers as it can" in reply.text
    assert complete().json()["error"]["code"] == "service_unavailable"
    chat.say("Anyone there?")
    expect(chat.problem).to_contain_text("very busy")
    expect(chat.input).to_have_value("Anyone there?")
    assert (refused.history(), visiting.history(), len(provider.calls)) == ([], [], asked)

    for gate in gates:
        gate.release()
    assert [one.result().status_code for one in running] == [200, 200]
    eventually(lambda: complete().status_code == 200)
    chat.input.press("Enter")
    expect(chat.answers).to_have_text(["Echo: Anyone there?"])
