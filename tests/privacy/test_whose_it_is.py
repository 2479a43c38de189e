"""Finding a person who has no tag, and what the product derives from people."""

import pytest

from aivax_app.ui.console.pages.desk.inbox import Inbox
from aivax_app.ui.console.pages.personal_data.people import People
from aivax_app.ui.console.pages.personal_data.people_profile import PersonProfile
from aivax_app.ui.console.pages.transcripts.transcript import Transcript
from aivax_app.ui.console.pages.transcripts.transcript_answer import AnswerPage
from tests.privacy.test_erasure import exported
from tests.support.knowledge import COLLECTIONS, searchable_collection
from tests.support.pages.console import Screen
from tests.support.pages.visitor import Visitor
from tests.support.privacy import PEOPLE, last_answer_id, traces, unique_word
from tests.support.servers.databases import set_time
from tests.support.servers.server import CLIENTS, data, eventually

ANSWER = "Refunds reach your card in five days."
QUERY = {"terms": "reimbursement", "reranker": "lexical", "minScore": 0}


def ids(server, **wanted):
    return [person["id"] for person in data(server.api.get(PEOPLE, params=wanted))]


def answer_page(session):
    path = f"/console/conversations/{session.log()['id']}/answers/{last_answer_id(session)}"
    return Screen(session.server, AnswerPage, path)


def test_a_visitor_who_left_an_address_is_found_exported_and_erased(server, provider):
    session = server.session(server.client(server.gateway(provider), allowHandoffRequest=True))
    word = unique_word()
    address = f"{word}@Example.com"
    session.ask("Hello")
    with Visitor(server, session) as visitor:
        visitor.do("ask_for_person")
        visitor.do("leave_email", form={"email": address})
        [person] = eventually(lambda: ids(server, email=address.upper()))
        with Screen(server, Inbox, f"/console/inbox/{session.id}") as inbox:
            assert inbox.shown["current"]["person"] == person
            inbox.do("take")
            inbox.do("hand_back")

    assert ids(server, q=word[3:].upper()) == [person]
    assert ids(server, email=word) == []
    with Screen(server, Transcript, f"/console/conversations/{session.log()['id']}") as transcript:
        assert transcript.shown["about"]["person"] == person
    with Screen(server, People, "/console/people") as people:
        assert address in [row["tag"] for row in people.shown["others"]]
        people.save("search", tag=word)
        assert [(row["id"], row["tag"]) for row in people.shown["others"]] == [(person, address)]

    assert address.encode() in exported(server, personId=person)["handoff.jsonl"]
    data(server.api.post(f"{PEOPLE}/erase", json={"personId": person}))
    assert traces(server, word) == []


def test_the_api_names_the_person_and_finds_them_by_name(server, provider):
    client, word = server.client(server.gateway(provider)), unique_word()
    new = {"tag": word, "metadata": {"name": "Ângela Souza", "email": "angela@example.com"}}
    person = data(server.api.post(f"{CLIENTS}/{client}/sessions", json=new))["personId"]
    session = server.session(client, **new)
    session.ask("Hello")
    assert session.log()["personId"] == person
    assert [one["personId"] for one in data(server.api.get(f"{CLIENTS}/{client}/sessions"))] == [person]
    for wanted in ({"q": "ângela sou"}, {"q": "SOUZA"}, {"q": word}, {"email": "Angela@example.com"}):
        assert ids(server, **wanted) == [person], wanted
    assert ids(server, q="%") == []
    [row] = data(server.api.get(PEOPLE, params={"tag": word}))
    assert (row["names"], row["emails"]) == (["Ângela Souza"], ["angela@example.com"])
    for wrong in ({}, {"q": " "}, {"tag": word, "q": word}):
        assert server.api.get(PEOPLE, params=wrong).status_code == 400


def corrected(server, provider, strategy="Plain"):
    """Staff correct an answer whose question holds a private word. Returns the word, asker and collection."""
    word = unique_word()
    collection = searchable_collection(server, [{"name": "ferns", "contents": "Ferns like shade."}])
    knowledge = {"knowledgeCollections": [collection], "rerankerName": "lexical", "queryStrategy": strategy}
    client = server.client(server.gateway(provider, **knowledge, knowledgeBaseMinimumScore=0))
    asker = server.session(client)
    provider.say("No idea.")
    asker.ask(f"I am {word}, where is my reimbursement?")
    with answer_page(asker) as page:
        assert word in page.shown["form"]["question"]
        assert page.save("correct", answer=ANSWER)["saved"]
    eventually(
        lambda: data(server.api.post("/api/v2/query", json=QUERY | {"collections": collection}))["results"]
    )
    return word, asker, collection


def test_a_corrections_question_is_searched_but_never_returned(server, provider):
    word, _, collection = corrected(server, provider)
    public = server.client_with({"Authorization": f"Bearer {server.new_public_key()}"})
    query = QUERY | {"collections": collection}
    [found] = data(public.post("/api/v2/query", json=query))["results"]
    assert found["document"]["title"] == ANSWER
    assert word not in str(found) + public.post("/api/v1/query", json=query | {"term": "reimbursement"}).text


@pytest.mark.parametrize("strategy", ["Plain", "QueryFunction"])
def test_a_corrections_question_reaches_no_strangers_conversation(server, provider, strategy):
    word, asker, _ = corrected(server, provider, strategy)
    stranger = server.session(asker.client_id)
    if strategy == "QueryFunction":
        provider.call(("query", {"query": "reimbursement"}))
    provider.say("Five days [1].")
    result = stranger.ask("My reimbursement?")
    assert [source["title"] for source in result["sources"]] == [ANSWER]
    assert word not in str([result, provider.calls[-1], stranger.log()])


def test_a_correction_is_listed_exported_and_erased_with_its_person(server, provider):
    word, asker, collection = corrected(server, provider)
    server.session(asker.client_id).ask("My reimbursement?")
    person = asker.log()["personId"]
    [listed] = data(server.api.get(f"{PEOPLE}/{person}"))["corrections"]
    assert word in listed["title"]
    with Screen(server, PersonProfile, f"/console/people/{person}") as profile:
        assert [row["about"] for row in profile.shown["corrections"]] == [ANSWER]
    assert word.encode() in exported(server, personId=person)["document.jsonl"]
    assert data(server.api.post(f"{PEOPLE}/erase", json={"personId": person}))["corrections"] == 1
    assert "ferns" in (left := server.api.get(f"{COLLECTIONS}/{collection}/documents").text)
    assert listed["id"] not in left
    assert traces(server, word) == []


def test_an_open_page_of_what_the_model_saw_clears_on_erasure(server, provider):
    session, word = server.chat(provider), unique_word()
    session.ask(f"I am {word}")
    with answer_page(session) as page:
        page.do("refresh")
        assert word in str(page.shown)
        data(server.api.post(f"{PEOPLE}/erase", json={"personId": session.log()["personId"]}))
        assert "This conversation has been deleted." in page.do("refresh")
        assert word not in str(page.shown)


def test_an_anonymous_person_goes_once_nothing_of_theirs_is_left(server, provider):
    client = server.client(server.gateway(provider))
    made = {
        name: data(server.api.post(f"{CLIENTS}/{client}/sessions", json=fields))
        for name, fields in {"gone": {}, "active": {}, "tagged": {"tag": unique_word()}}.items()
    }
    logged = server.session(client)
    logged.ask("Hello")
    people = {name: one["personId"] for name, one in made.items()} | {"logged": logged.log()["personId"]}
    for session_id in (made["gone"]["sessionId"], made["tagged"]["sessionId"], logged.id):
        set_time(server, "chat_session", "expires_at", -400 * 86_400, id=session_id)

    def left():
        return {name for name, id in people.items() if server.api.get(f"{PEOPLE}/{id}").status_code == 200}

    # Saving the setting starts the hourly sweep at once.
    data(server.api.patch("/api/v1/settings/privacy", json={"retentionDays": 3000}))
    eventually(lambda: "gone" not in left())
    assert left() == {"active", "tagged", "logged"}
