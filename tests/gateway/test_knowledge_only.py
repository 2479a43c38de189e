"""Answering only from sources, and the log's record of whether a turn found an answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.gateway import source_check
from aivax_app.gateway.context import declines
from aivax_app.gateway.context.decline_marker import MarkerFilter
from aivax_app.gateway.context.grounding import RULE
from aivax_app.gateway.context.leading_citation import LeadingCitation
from tests.support.doors import order_function
from tests.support.far_ends.provider import chunk, ending, stream
from tests.support.knowledge import searchable_collection
from tests.support.servers.server import GATEWAYS, data, sse_data
from tests.support.shop import user

SORRY = "Sorry, I don't have that information."


@pytest.fixture(scope="module")
def knowledge(server):
    collection = searchable_collection(server, [{"name": "Returns", "contents": "Refunds take thirty days."}])
    return {"knowledgeCollections": [collection], "rerankerName": "lexical", "knowledgeOnly": True}


def found(session):
    return [turn["foundAnswer"] for turn in session.log()["turns"]]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[NO_ANSWER] Não sei.", "Não sei."),
        ("**[NO_ANSWER]**\n\n**Sorry**, no.", "**Sorry**, no."),
        ("NO_ANSWER: I can't tell.", "I can't tell."),
        ("[NO_ANSWER] - I can't tell.", "I can't tell."),
        ("I can't tell. [NO_ANSWER]", "I can't tell. "),
        ("[NO_ANSWER][NO_ANSWER]", ""),
        ("Cut at [NO_ANS", "Cut at "),
        ("NO, see [1] and **NOTES** [NO", "NO, see [1] and **NOTES** [NO"),
        ("```\nN\n```", "```\nN\n```"),
    ],
)
@given(cuts=st.sets(st.integers(0, 40)))
def test_the_marker_is_removed_wherever_the_stream_is_cut(written, shown, cuts):
    edges, marker = [0, *sorted(cuts), None], MarkerFilter()
    pieces = [marker.feed(written[edges[n] : edges[n + 1]]) for n in range(len(edges) - 1)]
    assert "".join(pieces) + marker.flush() == shown
    assert marker.found == ("NO_ANSWER" in written)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[1] It is $6.", "It is $6. [1]"),
        ("[2] Yes [2].", "Yes [2]."),
        ("[a] [1] b", "[a] [1] b"),
        ("[1]", "[1]"),
    ],
)
def test_a_leading_citation_moves_to_the_end(written, shown):
    for pieces in ([written], written):
        mover = LeadingCitation()
        assert "".join(map(mover.feed, pieces)) + mover.flush() == shown


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Do you have a shop in São Paulo?", "English"),
        ("voces vendem sementes", "Portuguese"),
        ("¿Venden semillas?", "Spanish"),
        ("Est-ce que vous vendez des graines ?", "French"),
        ("Gibt es Samen?", "German"),
        ("Avete dei semi?", "Italian"),
        ("هل تبيعون البذور؟", "Arabic"),
        ("種は売っていますか", None),
    ],
)
def test_a_question_tells_its_language(text, name):
    language = declines.language_of([text])
    assert (language and language.name) == name


def test_the_rule_stands_beside_the_question_and_each_turn_is_recorded(server, provider, knowledge):
    session = server.chat(provider, **knowledge)
    provider.say("A month [1].")
    session.ask("Refunds?")
    [asked] = provider.messages
    assert asked["content"].startswith("Sources:\n\n[1] Returns")
    assert asked["content"].endswith("other small talk.\n\nRefunds?")
    assert "person" not in asked["content"]

    provider.say("[NO_ANSWER] Não sei dizer.", reasoning="So: [NO_ANSWER] it is.")
    assert session.ask("Vendem sementes?")["completionText"] == "Não sei dizer."
    assert [message["content"] for message in provider.messages[:2]] == ["Refunds?", "A month [1]."]
    assert "begin your reply with [NO_ANSWER]" in provider.messages[-1]["content"]

    provider.say("You are welcome!")
    assert session.ask("Thanks")["completionText"] == "You are welcome!"
    log = session.log()
    answers = [message["id"] for message in log["messages"] if message["role"] == "assistant"]
    assert [turn["messageId"] for turn in log["turns"]] == answers
    assert found(session) == [True, False, None]
    assert "NO_ANSWER" not in str([log, session.history()])


def test_no_stream_shows_the_marker(server, provider, knowledge):
    gateway = server.gateway(provider, **knowledge)
    session = server.session(server.client(gateway))
    for _ in range(2):
        provider.then(stream([*(chunk(content=letter) for letter in "[NO_ANSWER] No idea [N"), *ending()]))
    body = {"model": gateway, "messages": [user("Seeds?")], "stream": True}
    chunks = sse_data(server.api.post("/v1/chat/completions", json=body))[:-1]
    deltas = [choice["delta"].get("content") or "" for one in chunks for choice in one["choices"]]
    assert "".join(deltas) == "No idea [N"
    events = session.send("Seeds?", stream=True).text
    assert "idea" in events
    assert "ANSWER" not in events
    assert '"_"' not in events
    assert session.history()[-1] == ("assistant", "No idea [N")
    assert [log["turns"][0]["foundAnswer"] for log in server.logs(gatewayId=gateway)] == [False, False]


def test_a_bare_marker_becomes_words_in_the_visitors_language_that_offer_a_person(server, provider):
    gateway = server.gateway(provider, knowledgeOnly=True)
    session = server.session(server.client(gateway, allowHandoffRequest=True, languageCode="es"))
    for question, opening in [
        ("42?", "Lo siento"),
        ("Vocês vendem sementes?", "Desculpe"),
        ("42?", "Desculpe"),
    ]:
        provider.say("[NO_ANSWER]")
        assert session.ask(question)["completionText"].startswith(opening)
    assert "they can ask to talk to a person" in provider.messages[-1]["content"]
    assert (
        session.history()[-1][1]
        == "Desculpe, não tenho essa informação. Você pode pedir para falar com uma pessoa."
    )
    provider.say(SORRY)
    session.ask("And seeds?")
    assert found(session) == [False] * 4


def test_a_tool_is_a_source_but_a_call_for_a_person_is_not(server, provider, backend):
    gateway = server.gateway(provider, knowledgeOnly=True, protocolFunctions=[order_function(backend)])
    session = server.session(server.client(gateway, allowHandoffTool=True))
    for answer in ("With DHL.", "[NO_ANSWER] It does not say when."):
        provider.call(("find_order", {"order": 7}))
        provider.say(answer)
        session.ask("My order?")
    provider.call(("hand_off_to_person", {"reason": "Seeds"}), text="[NO_ANSWER]")
    provider.say("I have called someone.")
    assert session.ask("Seeds?")["completionText"] == "I have called someone."
    assert found(session) == [True, False, False]


def test_a_reply_in_json_is_asked_for_no_marker(server, provider):
    body = {"model": server.gateway(provider, knowledgeOnly=True), "messages": [user("Seeds?")]}
    provider.say("{}")
    server.api.post("/v1/chat/completions", json=body | {"response_format": {"type": "json_object"}})
    assert "Never guess" in provider.messages[-1]["content"]
    assert "NO_ANSWER" not in provider.messages[-1]["content"]


def test_it_is_off_by_default_and_then_only_a_citation_tells(server, provider, knowledge):
    gateway = server.gateway(provider, **knowledge | {"knowledgeOnly": None})
    assert data(server.api.get(f"{GATEWAYS}/{gateway}"))["parameters"]["knowledgeOnly"] is False
    session = server.session(server.client(gateway))
    for answer in ("A month [1].", "[NO_ANSWER]"):
        provider.say(answer)
        assert session.ask("Refunds?")["completionText"] == answer
    assert "Never guess" not in str(provider.messages)
    assert found(session) == [True, None]


def test_a_correction_outranks_a_passage_that_matches_better(server, provider):
    documents = [
        {"name": "Refund time", "contents": "Refund time: ninety days. That is the refund time."},
        {
            "name": "a",
            "title": "Refund time for Ana?",
            "contents": "It is five days.",
            "tags": ["correction"],
        },
    ]
    knowledge = {
        "knowledgeCollections": [searchable_collection(server, documents)],
        "rerankerName": "lexical",
    }
    server.chat(provider, **knowledge, knowledgeBaseMaximumResults=1).ask("Refund time?")
    shown = provider.messages[-1]["content"]
    assert "Correction by our staff. Where another source disagrees, this one is right:\nIt is five" in shown
    assert "ninety" not in shown
    assert "Ana" not in shown


def test_the_built_in_model_judges_its_sources_before_it_answers(server, knowledge):
    """The test model is too small to judge well, so this accepts any verdict that is kept to."""
    session = server.chat(None, **knowledge, maxCompletionTokens=8)
    answer = session.ask("How long do the refunds take? " * 8)["completionText"]
    log = session.log()
    route = f"/api/v1/conversations/{log['id']}/messages/{log['turns'][0]['messageId']}/context"
    pieces = data(server.api.get(route))["pieces"]
    rule = [piece["text"] for piece in pieces if piece["source"] == RULE][-1]
    assert log["modelCalls"][0]["outputTokens"] == 1
    if answer == SORRY:
        assert (rule, found(session)) == (source_check.QUESTION, [False])
    else:
        assert rule.startswith("Answer in one short sentence in English")
