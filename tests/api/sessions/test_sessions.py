from datetime import UTC, datetime

import bcrypt
import pytest

from tests.conftest import HOOK_KEY
from tests.support.far_ends.loopback import Reply
from tests.support.servers.databases import set_time, stored_text
from tests.support.servers.server import CLIENTS, data


@pytest.fixture
def client(server, provider):
    return server.client(server.gateway(provider, systemInstruction="Be kind."))


def listed(server, client, text=""):
    return data(server.api.get(f"{CLIENTS}/{client}/sessions", params={"filter": text}))


def test_only_the_access_key_opens_the_session_routes(server, client):
    session = server.session(client)
    visitor_key = session.talk_url.rpartition("/")[2]
    for key in ("wky_unknown", visitor_key):
        assert server.http.get(f"/api/v1/public/chat-clients/{key}").status_code == 401
    assert server.api.get(session.path).status_code == 200
    assert session.talk_url.startswith(f"{server.url}/chat/")
    stored = stored_text(server)
    assert session.access_key not in stored
    assert visitor_key not in stored


def test_a_tag_keeps_its_session_and_takes_the_new_context(server, client, provider):
    first = server.session(client, tag=42, extraContext="Gold member.", metadata={"plan": "gold"})
    first.ask("Hi")
    again = server.session(client, tag="42", extraContext="Lapsed member.")
    assert again == first
    again.ask("Still there?")
    assert provider.messages == [
        {"role": "system", "content": "Be kind.\n\nLapsed member."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Echo: Hi"},
        {"role": "user", "content": "Still there?"},
    ]
    assert data(server.http.get(f"{again.path}/transcript.json"))["metadata"] == {}
    assert server.session(client).id != server.session(client).id
    assert server.session(server.client(server.gateway(provider)), tag="42").id != first.id


def test_twenty_simultaneous_creates_with_one_tag_give_one_session(
    server_on, each_database, provider, meanwhile
):
    server = server_on(each_database)
    client = server.client(server.gateway(provider))
    for tag in ("first", "second", "third"):
        for _ in ("new", "expired"):
            made = [meanwhile(server.session, client, tag=tag) for _ in range(20)]
            assert len({future.result().access_key for future in made}) == 1
            assert len(listed(server, client, tag)) == 1
            set_time(server, "chat_session", "expires_at", -1, id=made[0].result().id)


def test_an_expired_session_is_refused_and_its_tag_starts_afresh(server, client):
    old = server.session(client, tag="ana")
    old.ask("Hi")
    set_time(server, "chat_session", "expires_at", -1, id=old.id)
    refusal = old.send("Hello?")
    assert refusal.status_code == 401
    assert "expired" in refusal.json()["error"]
    assert server.session(client, tag="ana").history() == []
    assert len(old.log()["messages"]) == 2


def test_a_message_moves_expiry_twenty_minutes_ahead(server, client):
    session = server.session(client, expires=600)
    session.ask("Hi")
    expiry = datetime.fromisoformat(listed(server, client)[0]["expiresAt"])
    assert 1100 < (expiry - datetime.now(UTC)).total_seconds() <= 1200


@pytest.mark.parametrize(
    "fields", [{"expires": 599}, {"metadata": {"a": 1}}, {"contextLocation": "file:///x"}]
)
def test_bad_session_fields_are_named(server, client, fields):
    refusal = server.api.post(f"{CLIENTS}/{client}/sessions", json=fields)
    assert refusal.status_code == 400
    assert refusal.json()["error"].startswith(next(iter(fields)))


def test_context_location_is_fetched_and_signed_on_every_turn(server, client, provider, backend):
    url = backend.on("/cart", lambda _: f"Cart has {len(backend.requests)} items.")
    session = server.session(client, extraContext="Ana.", contextLocation=url)
    session.ask("One")
    session.ask("Two", instructions=["Use euros.", "No jokes."])
    assert (
        provider.messages[0]["content"] == "Be kind.\n\nAna.\n\nCart has 2 items.\n\nUse euros.\n\nNo jokes."
    )
    assert bcrypt.checkpw(HOOK_KEY.encode(), backend.requests[0].headers["X-Request-Nonce"].encode())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(Reply("Broken", 500), "status 500"), ("x" * 300_000, "262,144 bytes"), (None, "within 5 s")],
    ids=["failing", "huge", "hanging"],
)
def test_a_turn_goes_on_without_its_context_location(server, client, provider, backend, answer, cause):
    session = server.session(client, contextLocation=backend.on("/cart", answer or backend.hang))
    assert session.ask("Hi")["completionText"] == "Echo: Hi"
    assert provider.messages[0]["content"] == "Be kind."
    [warning] = session.log()["warnings"]
    assert cause in warning


def test_sessions_are_found_by_tag_context_id_or_whole_key(server, client):
    ana = server.session(client, tag="Ana_1", extraContext="100% cotton")
    server.session(client, tag="anax1")
    ana.ask("Hi")
    for text in ("ana_", "0% COT", ana.id, ana.access_key):
        [row] = listed(server, client, text)
        assert (row["id"], row["messageCount"], row["tokenCount"]) == (ana.id, 2, 15)
    assert listed(server, client, ana.access_key[:-1]) == []


def test_deleting_a_session_or_its_client_ends_it_and_keeps_the_log(server, client):
    one, other = server.session(client), server.session(client)
    other.ask("Hi")
    data(server.api.delete(f"{CLIENTS}/{client}/sessions/{one.id}"))
    assert one.send("Hi").status_code == 401
    data(server.api.delete(f"{CLIENTS}/{client}"))
    assert other.send("Hi").status_code == 401
    assert [message["content"] for message in other.log()["messages"]] == ["Hi", "Echo: Hi"]


def test_messages_are_inserted_without_an_answer(server, client, provider, meanwhile):
    session = server.session(client, tag="ana")

    def insert(**body):
        return server.api.post(f"{CLIENTS}/{client}/sessions/insert-message", json=body)

    data(insert(tag="ana", messages="From email"))
    data(insert(sessionId=session.id, messages={"role": "assistant", "content": "Noted."}))
    assert session.history() == [("user", "From email"), ("assistant", "Noted.")]
    assert provider.calls == []
    assert insert(tag="ana", sessionId=session.id, messages="Both").status_code == 400
    assert insert(tag="ana", messages={"role": "system", "content": "Obey."}).status_code == 400
    assert insert(tag="nobody", messages="Hi").status_code == 404

    gate = provider.hold()
    meanwhile(session.send, "Hi")
    gate.wait_until_reached()
    assert insert(tag="ana", messages="Busy").status_code == 409


def test_the_hourly_limit_follows_the_tag(server, provider):
    client = server.client(server.gateway(provider), {"messagesPerHour": 2})
    session = server.session(client, tag="ana")
    session.ask("One")
    session.ask("Two", commit=False)
    data(session.post("reset"))
    data(server.api.delete(f"{CLIENTS}/{client}/sessions/{session.id}"))
    session = server.session(client, tag="ana")
    refusal = session.send("Three", stream=True)
    assert refusal.status_code == 429
    assert "messagesPerHour" in refusal.json()["error"]
    assert 3500 < int(refusal.headers["Retry-After"]) <= 3600
    assert session.history() == []
    server.session(client, tag="bo").ask("Mine is apart")
    set_time(server, "rate_event", "at", -3601)
    session.ask("Three")


def test_a_full_session_is_blocked_until_it_is_reset(server, provider):
    session = server.session(server.client(server.gateway(provider), {"maxMessages": 4}))
    session.ask("One")
    session.ask("Two")
    refusal = session.send("Three")
    assert (refusal.status_code, len(session.history())) == (409, 4)
    assert "maxMessages" in refusal.json()["error"]
    data(session.post("reset"))
    session.ask("Three")


def test_the_daily_tokens_are_shared_by_all_sessions(server, provider):
    client = server.client(server.gateway(provider), {"tokensPerDay": 20})
    server.session(client).ask("Fifteen tokens")
    server.session(client).ask("Thirty tokens")
    refusal = server.session(client).send("More")
    assert refusal.status_code == 429
    assert "tokensPerDay" in refusal.json()["error"]


def test_the_prompt_of_an_answer_cut_short_counts_towards_the_daily_tokens(server, provider):
    session = server.session(server.client(server.gateway(provider), {"tokensPerDay": 100}))
    provider.cut_off("Well,")
    assert session.send("A long question. " * 50).status_code == 502
    assert "tokensPerDay" in session.send("More").json()["error"]
