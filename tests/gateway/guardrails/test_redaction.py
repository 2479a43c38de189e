"""`redact` acts before anything is stored, or sent to a provider or a worker."""

import random
from contextlib import closing

import pytest

from tests.support.approvals import CANCEL, cancelling
from tests.support.attachments import file_part, said
from tests.support.doors import order_function
from tests.support.knowledge import searchable_collection
from tests.support.messengers.telegram import Telegram
from tests.support.privacy import stored_text, traces
from tests.support.servers.server import CLIENTS, GATEWAYS, data
from tests.support.shop import assistant, user

RULES = {"guardrails": {"redact": ["Card", "Email"]}}
GONE = "[card removed]"


@pytest.fixture
def card(request):
    """One of its own for each test, since they share a server."""
    from validators import card_number

    start = f"4{random.Random(request.node.name).randrange(10**14):014}"
    return next(start + last for last in "0123456789" if card_number(start + last))


def test_a_session_keeps_and_sends_no_card(server, provider, backend, card):
    function = order_function(backend) | {"callbackUrl": backend.on("/paid", lambda _: f"Paid by {card}")}
    worker = backend.on("/worker", lambda _: "")
    session = server.chat(provider, **RULES, protocolFunctions=[function], workerUrl=worker)
    provider.call(("find_order", {"order": 1}))
    provider.say("Write to help@shop.example.")
    options = {"context": f"The form has {card}.", "headers": {"Idempotency-Key": "once"}}
    first = session.ask(f"Charge {card}, for ana@example.com", **options)
    again = session.ask(f"Charge {card}, for ana@example.com", **options)
    assert first["completionText"] == again["completionText"] == "Write to help@shop.example."
    assert session.history()[0] == ("user", f"Charge {GONE}, for [e-mail removed]")
    insertion = {"sessionId": session.id, "messages": [user(card)]}
    data(server.api.post(f"{CLIENTS}/{session.client_id}/sessions/insert-message", json=insertion))
    session.ask("Thanks")
    assert "help@shop.example" in str(provider.messages)
    assert card not in str([provider.calls, [one.json for one in backend.received("/worker")]])
    assert traces(server, card) == []
    acted = [(one["rule"], one["detail"]) for one in session.log()["interventions"]]
    assert acted == [("redact", "Card"), ("redact", "Email"), ("redact", "Card"), ("redact", "Card")]


def test_completions_and_their_attachments(server, provider, card):
    gateway = server.gateway(provider, **RULES)
    system = {"role": "system", "content": "We are help@shop.example."}
    messages = [
        system,
        user(card),
        assistant(f"Is it {card}?"),
        said("Yes", file_part("a.txt", card.encode())),
    ]
    server.api.post("/v1/chat/completions", json={"model": gateway, "messages": messages}).raise_for_status()
    assert str(provider.messages).count(GONE) == 3
    assert "help@shop.example" in provider.messages[0]["content"]
    assert traces(server, card) == []


def test_a_messengers_queue_never_holds_it(server, provider, card):
    with closing(Telegram()) as telegram:
        telegram.connect(server, server.gateway(provider, **RULES))
        gate = provider.hold(after="Noted.")
        telegram.say(f"Use {card}")
        gate.wait_until_reached()
        assert card not in stored_text(server)
        gate.release()
        assert telegram.replies() == ["Noted."]
    assert provider.messages[-1] == user(f"Use {GONE}")
    assert server.logs(chatClientId=telegram.client_id)[0]["guardrails"] == ["redact"]


def test_a_search_is_made_without_it_and_knowledge_stays_whole(server, provider, card):
    collection = searchable_collection(server, [{"name": "Help", "contents": "Refunds: help@shop.example"}])
    gateway = server.gateway(provider, **RULES, knowledgeCollections=[collection], rerankerName="lexical")
    session = server.session(server.client(gateway))
    session.ask(f"Refunds {card}")
    log = session.log()
    context = data(
        server.api.get(f"/api/v1/conversations/{log['id']}/messages/{log['messages'][-1]['id']}/context")
    )
    assert [one["text"] for one in context["pieces"] if one["source"] == "query"] == [f"Refunds {GONE}"]
    asked = {"collections": [collection], "terms": [f"Refunds {card}"], "aiGatewayId": gateway}
    data(server.api.post("/api/v1/answer", json=asked))
    assert "help@shop.example" in provider.calls[0]["messages"][-1]["content"]
    assert card not in str(provider.calls)


def test_a_new_rule_covers_the_history_and_a_limit_counts_what_was_typed(server, provider, card):
    gateway = server.gateway(provider)
    session = server.session(server.client(gateway))
    session.ask(card)
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": RULES}))
    data(
        server.api.put(f"{CLIENTS}/{session.client_id}", json={"limitingParameters": {"maxMessageLength": 8}})
    )
    session.ask("a@b.pt")
    assert [one["content"] for one in provider.messages] == [GONE, f"Echo: {GONE}", "[e-mail removed]"]


def test_an_approved_action_is_under_every_rule(server, provider, backend, card):
    rules = {"redact": ["Card"], "blockedTerms": ["RivalMart"], "topics": "Orders.", "reply": "No."}
    session = server.chat(provider, guardrails=rules, **cancelling(backend, f"Refunded to {card}"))
    provider.say('{"on_topic": true}')
    provider.call(("cancel_order", {"order": 7, "reason": "RivalMart is cheaper"}))
    refused = session.ask("Cancel 7")
    assert (refused["completionText"], refused.get("approvals") or []) == ("No.", [])
    provider.say('{"on_topic": true}')
    provider.call(CANCEL)
    [approval] = session.ask("Cancel 7")["approvals"]
    done = data(session.post(f"approvals/{approval['id']}", json={"decision": "allow"}))
    assert f"Refunded to {GONE}" in done["completionText"]
    assert traces(server, card) == []
