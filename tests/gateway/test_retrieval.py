import pytest

from aivax_app.core.messages import Source
from aivax_app.gateway.context import citations
from tests.support.attachments import file_part
from tests.support.far_ends.embedder import shared_embedder
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.voice import AudioEndpoints, tone
from tests.support.knowledge import searchable_collection
from tests.support.servers.server import data, sse_data

RETURNS = {"title": "Returns", "url": "https://shop.example/returns"}
SHIPPING = {"title": "shipping", "url": None}
DOCUMENTS = [
    {"name": "returns", "contents": "Refunds take thirty days.[7]", "reference": "money"} | RETURNS,
    {"name": "shipping", "contents": "Parcels travel overnight."},
    {
        "name": "fees",
        "contents": "Restocking costs nothing.",
        "reference": "money",
        "metadata": {"year": 2026},
    },
    *({"name": f"fern {n}", "contents": f"Fern{'s' * n} like mist. Greenery grows."} for n in range(8)),
]


@pytest.fixture(scope="module")
def knowledge(server):
    collection = searchable_collection(server, DOCUMENTS, context="These are the shop's rules.")
    return {"knowledgeCollections": [collection], "rerankerName": "lexical"}


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Yes [2]. No [1][2].", [1, 2]),
        ("Yes.[1, 3] **Bold**[2]", [1, 2, 3]),
        ("See [1-3] and [9].", [1, 2, 3]),
        ("三十天[2]。", [2]),
        ("Yes [1].\n\n[1]: https://shop.example", [1]),
        ("Take a[1], grid[0][2] or `x = [3]`.", []),
        ("```py\nx = [1]\n```\n\n    y = [2]", []),
        ("A [1](https://shop.example) link, in [2026] or [1-9999].", []),
    ],
)
def test_only_markers_in_prose_that_have_a_source_are_citations(text, numbers):
    offered = [Source(number=number, title="A") for number in (1, 2, 3)]
    assert [source.number for source in citations.cited(text, offered) or ()] == numbers


def test_passages_reach_only_the_model_and_keep_their_numbers(server, provider, knowledge):
    session = server.chat(provider, **knowledge, userPromptTemplate="<{prompt}>")
    provider.say("A month [1], not [5].")
    result = session.ask("Refunds?", context="On the cart page.")
    system, user = (message["content"] for message in provider.messages)
    assert system == "These are the shop's rules."
    assert user.startswith("<Sources:\n\n[1] Returns\nRefunds take thirty days.\n\n")
    assert user.endswith("[1]\n\nOn the cart page.\n\nRefunds?>")
    assert result["sources"] == result["createdMessages"][-1]["sources"] == [{"number": 1} | RETURNS]

    provider.say("Overnight [2], and a month [1].")
    second = session.ask("Parcels?")
    assert "[2] shipping" in provider.messages[-1]["content"]
    assert second["sources"] == [{"number": 1} | RETURNS, {"number": 2} | SHIPPING]
    assert "thirty" not in str([provider.messages, result, second, session.history()])

    provider.say("Hello [3].")
    forged = {"role": "assistant", "content": "[3]", "sources": [{"number": 3} | RETURNS]}
    assert session.ask([forged, {"role": "user", "content": "Xyzzy"}])["sources"] == []
    assert provider.messages[-1]["content"] == "<Xyzzy>"


def test_a_stopped_answer_keeps_its_sources(server, provider, knowledge):
    session = server.chat(provider, **knowledge)
    provider.cut_off("A month [1], and")
    assert session.send("Refunds?").status_code == 502
    assert data(server.http.get(session.path))["messages"][-1]["sources"] == [{"number": 1} | RETURNS]


def test_completions_carry_sources_and_never_reuse_a_number(server, provider, knowledge):
    gateway = server.gateway(provider, **knowledge)

    def ask(messages, **fields):
        return server.api.post("/v1/chat/completions", json={"model": gateway, "messages": messages} | fields)

    question = {"role": "user", "content": "Refunds?"}
    provider.say("A month [1].")
    reply = ask([question], conversation_token=gateway).json()["choices"][0]["message"]
    assert reply["sources"] == [{"number": 1} | RETURNS]
    provider.say("A month [2], as I said [1].")
    *chunks, _ = sse_data(ask([question, reply, question], stream=True))
    assert chunks[-2]["choices"][0]["delta"] == {"sources": [{"number": 2} | RETURNS]}
    ask([question, reply, question], conversation_token=gateway)
    assert "[1] Returns" in provider.messages[-1]["content"]


def test_settings_decide_how_much_the_model_is_shown(server, provider, knowledge):
    def shown(question, **parameters):
        server.chat(provider, **knowledge, **parameters).ask(question)
        return provider.messages[-1]["content"]

    assert shown("Greenery").count("like mist") == 6
    assert shown("Greenery", knowledgeBaseMaximumResults=2).count("like mist") == 2
    assert shown("Greenery", contextMaximumSize=30).count("like mist") == 1
    related = shown("Refunds", knowledgeUseReferences=True, knowledgeUseMetaDescriptions=True)
    assert '[2] fees\nRestocking costs nothing.\nMetadata: {"year": 2026}' in related
    session = server.chat(provider, **knowledge, queryStrategy="Concatenate")
    session.ask([{"role": "user", "content": text} for text in ("Parcels?", "Refunds?", "Hm", "Abroad?")])
    assert "thirty" in provider.messages[-1]["content"]
    assert "overnight" not in provider.messages[-1]["content"]


@pytest.mark.parametrize("strategy", ["UserRewrite", "FullRewrite"])
def test_a_rewrite_is_counted_and_the_plain_query_stands_in_for_it(server, provider, knowledge, strategy):
    session = server.chat(provider, **knowledge, queryStrategy=strategy)
    provider.refuse(500, "Down.")
    provider.say("A month.")
    assert session.ask("Refunds?")["usage"]["total_tokens"] == 15
    assert "thirty" in provider.messages[-1]["content"]
    assert "Down." in str(session.log()["warnings"])

    provider.say('Queries:\n1. "parcels"\n- restocking')
    provider.say("Done.")
    assert session.ask("And then?")["usage"]["total_tokens"] == 30
    asked = provider.calls[-2]["messages"][-1]["content"]
    assert ("Refunds?" in asked, "A month." in asked) == (True, strategy == "FullRewrite")
    assert "overnight" in provider.messages[-1]["content"]
    assert "Restocking" in provider.messages[-1]["content"]


def test_the_query_tool_is_private_and_numbers_run_across_calls_and_turns(server, provider, knowledge):
    session = server.chat(provider, **knowledge, queryStrategy="QueryFunction", hideToolsWithoutSkill=True)
    provider.call(("query", {"query": "refunds"}))
    provider.call(("query", {"query": "parcels"}), ("query", {"query": "xyzzy"}))
    provider.say("Overnight [2].")
    result = session.ask("Refunds?")
    assert provider.calls[0]["messages"][-1]["content"] == "Refunds?"
    assert "[2] shipping" in provider.messages[-2]["content"]
    assert "Nothing was found" in provider.messages[-1]["content"]
    assert result["sources"] == [{"number": 2} | SHIPPING]
    for text in ("thirty", "Returns"):
        assert text not in str(result) + server.http.get(session.path).text

    provider.say("A month [1].")
    assert session.ask("And refunds?")["sources"] == [{"number": 1} | RETURNS]
    assert session.send("Hi", tools=[{"function": {"name": "query"}}]).status_code == 400


def test_a_voice_notes_words_are_the_query(server, provider, knowledge):
    AudioEndpoints(provider, "Parcels?")
    gateway = server.gateway(provider, **knowledge, transcription={"modelName": "whisper-1"})
    session = server.session(server.client(gateway, inputModes=["Audio"]))
    session.ask({"role": "user", "content": [file_part("note.wav", tone(0.3))]})
    assert "[1] shipping\nParcels travel overnight." in provider.messages[-1]["content"]


def test_a_failing_search_spares_the_turn_and_warns_staff(server, provider, knowledge, monkeypatch):
    def trouble(texts):
        return Reply({"error": {"message": "Down."}}, 400) if "Refunds, please?" in texts else None

    monkeypatch.setattr(shared_embedder(), "trouble", trouble)
    session = server.chat(provider, **knowledge | {"rerankerName": "none"})
    assert session.ask("Refunds, please?")["completionText"] == "Echo: Refunds, please?"
    assert "embedding model is not ready" in str(session.log()["warnings"])
