import threading
from contextlib import closing

from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import Provider, ending, stream, words
from tests.support.messengers import Kapso, Telegram
from tests.support.servers.databases import stored_text
from tests.support.servers.server import eventually


def test_a_slow_answer_is_announced_once_but_not_for_the_built_in_model(
    server_on, provider, backend, new_messenger
):
    """It waits the real 20 s, for all its chats at once."""
    server = server_on("sqlite")
    # This chat waits for a download. Its worker then ends the turn, so the built-in model never runs.
    built_in = new_messenger(Telegram).connect(
        server, server.gateway(None, workerUrl=backend.on("/", Reply("", 403)))
    )
    released, file = threading.Event(), built_in.document(b"A note", "note.txt")
    path = built_in.file_path(file["message"]["document"]["file_id"])
    built_in.on(f"/file/bot{built_in.secret}/{path}", lambda _: released.wait(50) and b"A note")
    built_in.deliver(file)
    eventually(lambda: built_in.received(f"/bot{built_in.secret}/getFile"))

    gateway = server.gateway(provider)
    quick = new_messenger(Telegram).connect(server, gateway)
    assert quick.ask("Hi") == ["Echo: Hi"]
    told = {
        new_messenger(Telegram).connect(server, gateway): "This is taking longer than usual…",
        new_messenger(Kapso).connect(
            server, gateway, languageCode="pt-BR"
        ): "Está demorando mais do que o normal…",
    }
    gates = []
    for messenger in told:
        gates.append(provider.hold("Half", " and half"))
        messenger.say("Hi")
        gates[-1].wait_until_reached()
    eventually(lambda: all(messenger.sent for messenger in told), 45)
    released.set()
    for gate in gates:
        gate.release()

    for messenger, notice in told.items():
        assert messenger.replies(2) == [notice, "Half and half"]
        assert notice not in stored_text(server)
    assert built_in.replies() == ["Your last message was not accepted."]
    assert quick.replies(0) == []


def test_an_answer_that_falls_silent_is_written_anew_by_the_fallback(server, provider, new_messenger):
    with closing(Provider()) as spare:
        gateway = server.gateway(
            provider, fallbackGatewayId=server.gateway(spare), providerSilenceTimeout=0.5
        )
        provider.hold("Half an ")
        assert new_messenger(Telegram).connect(server, gateway).ask("Hi") == ["Echo: Hi"]


def test_an_answer_cut_by_the_limit_says_so(server, provider, new_messenger):
    provider.then(stream([*words("It is"), *ending("length")]))
    [reply] = new_messenger(Telegram).connect(server, server.gateway(provider)).ask("Hi")
    assert reply == "It is\n\n(Cut short at the length limit)"
