"""What the shared flow does when something around it goes wrong, or changes."""

import base64
import io
import zipfile

from tests.support import messengers
from tests.support.documents import pdf
from tests.support.far_ends.loopback import HangUp, Reply
from tests.support.pauses import outlast_timer
from tests.support.servers.databases import set_time, stored_text
from tests.support.servers.server import CLIENTS, data, eventually


def hang_up():
    raise HangUp


def test_a_send_that_may_have_arrived_is_repeated_few_times(server, provider, telegram):
    telegram.connect(server, server.gateway(provider))
    telegram.refusals.append(hang_up)
    assert telegram.ask("One") == ["Echo: One"]

    telegram.refusals.extend([hang_up, Reply("", 504), hang_up, hang_up])
    telegram.say("Two")
    eventually(lambda: set_time(server, "outbound", "due_at", -1, lease="") < 0 or not telegram.refusals)
    assert telegram.replies(0) == []
    assert (
        "A reply may not have been delivered."
        in server.logs(chatClientId=telegram.client_id)[0]["errorMessage"]
    )
    assert telegram.ask("Three") == ["Echo: Three"]


def test_an_answer_under_way_at_sigterm_is_finished_and_sent_once(new_server, provider, telegram):
    server = new_server()
    telegram.connect(server, server.gateway(provider))
    gate = provider.hold("The whole", " answer")
    telegram.say("Hi")
    gate.wait_until_reached()
    server.process.terminate()
    outlast_timer(1)  # The server acts on the signal.
    assert not gate.abandoned.is_set()
    gate.release()
    assert server.process.wait(60) == 0
    server.start()
    assert telegram.replies() == ["The whole answer"]
    assert len(provider.calls) == 1


def test_large_deliveries(server, provider, new_messenger):
    evolution = new_messenger(messengers.Evolution).connect(server, server.gateway(provider))
    content = pdf("Total: 42") + b"\n" * 2_000_000
    event = evolution.document(content, "quote.pdf")
    event["data"]["message"]["base64"] = base64.b64encode(content).decode()
    evolution.deliver(event)
    assert "Total: 42" in evolution.replies()[0]
    [asked] = evolution.received("/chat/getBase64FromMediaMessage/loja%20exemplo")
    assert len(asked.body) < 1000

    evolution.say("\\" * 5_000_000)
    assert "limit is 20000 characters" in evolution.replies()[0].replace(",", "")
    many = evolution.text("Hi") | {"data": [evolution.text("Hi")["data"] for _ in range(201)]}
    for body, limit in ((many, "200 messages"), (b" " * 40_000_001, "40 MB")):
        assert evolution.post(body).status_code == 413
        assert limit in evolution.stored()["health"]["lastError"]
    assert evolution.replies(0) == []


def test_with_logging_off_it_answers_and_logs_nothing(server, provider, telegram):
    telegram.connect(server, server.gateway(provider, allowLogging=False))
    telegram.refusals.append(telegram.refused)
    assert telegram.ask("Unlogged one", 0) == []
    assert telegram.ask("Unlogged two") == ["Echo: Unlogged two"]
    assert server.logs(chatClientId=telegram.client_id) == []
    telegram.ask("/reset")
    assert "Unlogged" not in stored_text(server)


def test_a_paused_client_says_so_once(server, provider, telegram):
    telegram.connect(server, server.gateway(provider), paused=True)
    assert telegram.ask("One") == ["This chat is paused. Please come back later."]
    assert telegram.ask("/start", 0) == []
    data(server.api.put(f"{CLIENTS}/{telegram.client_id}", json={"clientParameters": {"paused": False}}))
    assert telegram.ask("Two") == ["Echo: Two"]
    assert len(provider.messages) == 2


def test_asking_for_a_person_after_a_missed_wait_waits_anew(server, provider, telegram):
    telegram.connect(server, server.gateway(provider), allowHandoffRequest=True)
    for _ in range(2):
        assert telegram.ask("/human") == telegram.ask("/human")
        set_time(server, "handoff", "deadline", -1, client_id=telegram.client_id)
        assert telegram.replies()[0].startswith("Nobody is free right now.")


def test_a_person_is_exported_and_erased_with_what_still_waits(server_on, each_database, provider, telegram):
    server = server_on(each_database)
    telegram.user = "7000000909"
    telegram.connect(server, server.gateway(provider))
    sender = {"from": {"id": 7000000909, "first_name": "Erasable"}}
    telegram.refusals.append(Reply("", 429, {"Retry-After": 600}))
    first = telegram.say("Erasable and answered", **sender)
    eventually(lambda: not telegram.refusals)
    gate = provider.hold("Half")
    telegram.say("Erasable and waiting", **sender)
    gate.wait_until_reached()

    exported = server.api.post("/api/v1/people/export", json={"tag": telegram.user})
    archive = zipfile.ZipFile(io.BytesIO(exported.content))
    assert b"Echo: Erasable and answered" in archive.read("outbound.jsonl")
    assert b"Erasable and waiting" in archive.read("inbound.jsonl")
    assert b'"displayName":"Erasable"' in archive.read("chat_session.jsonl")

    data(server.api.post("/api/v1/people/erase", json={"tag": telegram.user}))
    assert gate.abandoned.wait(30)
    telegram.deliver(first)
    assert telegram.replies(0) == []
    assert "Erasable" not in stored_text(server)
    assert telegram.user not in stored_text(server)
