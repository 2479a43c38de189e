"""Blocked terms, on each door."""

from contextlib import closing

import pytest

from tests.support.doors import PAGE_TOOL, Completions, SendPrompt, order_function
from tests.support.far_ends.provider import chunk, ending, stream
from tests.support.knowledge import searchable_collection
from tests.support.messengers.telegram import Telegram
from tests.support.servers.server import GATEWAYS, data, sse_data
from tests.support.shop import user

REPLY = "I can't help with that."
RULES = {"guardrails": {"blockedTerms": ["RivalMart"], "reply": REPLY}}


def recommend(provider):
    pieces = ["Ferns are cheaper at ", "RÍv", "alm", "art", " today."]
    provider.then(stream([*(chunk(content=piece) for piece in pieces), *ending()]))


def test_an_answer_gives_way_to_the_reply_and_the_log_names_the_term(server, provider):
    session = server.chat(provider, **RULES)
    provider.say("Here.", reasoning="I must not name rivalmart to them.")
    assert session.ask("Ferns?")["reasoning"] == "I must not name […] to them."
    recommend(provider)
    result = session.ask("Cheaper?")
    assert result["completionText"] == REPLY
    assert result["usage"]["total_tokens"] > 0
    assert "alm" not in str([result, data(server.http.get(session.path))]).lower()
    assert session.history()[-1] == ("assistant", REPLY)
    log = session.log()
    assert log["guardrails"] == ["blockedTerms"]
    assert log["interventions"][-1] == {
        "messageId": log["messages"][-1]["id"],
        "rule": "blockedTerms",
        "detail": "RivalMart",
    }


def test_a_stream_flows_until_the_term_and_the_provider_is_hung_up_on(server, provider):
    body = {"model": server.gateway(provider, **RULES), "messages": [user("Ferns?")], "stream": True}
    gate = provider.hold("Go to RivalMart and ")
    chunks = sse_data(server.api.post("/v1/chat/completions", json=body))
    deltas = (choice["delta"] for one in chunks[:-1] for choice in one["choices"])
    assert "".join(delta.get("content") or "" for delta in deltas) == f"Go to \n\n{REPLY}"
    assert gate.abandoned.wait(30)

    session, gate = server.chat(provider, **RULES), provider.hold("Ask any Rival", "Mart clerk.")
    asked = {"prompt": "Ferns?", "stream": True}
    with server.http.stream("POST", f"{session.path}/prompt", json=asked) as response:
        lines, heard = response.iter_lines(), ""
        while "any" not in heard:
            heard += next(lines)
        gate.release()
        heard += "".join(lines)
    assert "Rival" not in heard
    assert session.history()[-1] == ("assistant", f"Ask any \n\n{REPLY}")


def test_an_interrupted_answer_keeps_no_held_text(server, provider):
    session = server.chat(provider, **RULES)
    provider.cut_off("Go to RivalMart")
    assert session.send("Ferns?").status_code == 502
    assert session.history()[-1] == ("assistant", "Go to ")


@pytest.mark.parametrize("kind", [SendPrompt, Completions])
def test_arguments_are_checked_where_a_visitor_may_see_them(server, provider, backend, kind):
    provider.parameters = {"baseAddress": provider.base_url, "modelName": "scripted"}
    door = kind(server, provider, **RULES, tools=[PAGE_TOOL], protocolFunctions=[order_function(backend)])
    provider.call(("find_order", {"order": 1, "note": "From RivalMart"}))
    provider.call(("$cart.add", '{"notes": [{"shop": "Rival\\u004dart"}]}'), text="Adding.")
    said = door.ask("Add it")
    assert (said.text, said.calls) == (REPLY, [])
    assert len(backend.received("/orders")) == 1


def test_a_messenger_gets_the_refusal_in_the_users_language(server, provider):
    with closing(Telegram()) as telegram:
        telegram.connect(server, server.gateway(provider, guardrails={"blockedTerms": ["RivalMart"]}))
        recommend(provider)
        assert telegram.ask("Onde posso comprar uma samambaia?") == ["Desculpe, não posso ajudar com isso."]


def test_a_source_named_by_a_term_is_not_cited_and_answer_is_guarded(server, provider):
    collection = searchable_collection(server, [{"name": "RivalMart", "contents": "Refunds take a month."}])
    knowledge = {"knowledgeCollections": [collection], "rerankerName": "lexical", "knowledgeOnly": True}
    gateway = server.gateway(provider, **RULES, **knowledge)
    session = server.session(server.client(gateway))
    provider.say("A month [1].")
    assert session.ask("Refunds?")["sources"] == []
    provider.say("Rival[NO_ANSWER]Mart knows.")
    assert session.ask("Refunds?")["completionText"] == REPLY
    recommend(provider)
    asked = {"collections": [collection], "terms": ["Refunds"], "aiGatewayId": gateway}
    assert data(server.api.post("/api/v1/answer", json=asked))["answer"] == REPLY


@pytest.mark.parametrize(
    ("parameters", "problem"),
    [
        ({"guardrails": {"blockedTerms": ["**"]}}, "blockedTerms.0: A blocked term needs a letter"),
        ({"guardrails": {"redact": ["Passport"]}}, "redact.0"),
        ({"guardrails": {"phoneRegions": ["XX"]}}, "two-letter code"),
        ({"moderationParameters": {"violenceThreshold": 11}}, "violenceThreshold"),
        ({"moderationParameters": {"violenceTreshold": 5}}, "violenceTreshold"),
    ],
)
def test_a_bad_rule_is_refused(server, parameters, problem):
    response = server.api.post(GATEWAYS, json={"name": "Shop", "parameters": parameters})
    assert response.status_code == 400
    assert problem in response.text
