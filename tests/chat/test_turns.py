"""One turn at a time, and what becomes of a turn whose caller or server goes away."""

import pytest
import sqlalchemy as sa

from tests.support.servers.databases import engine_of, set_time
from tests.support.servers.server import CLIENTS, data, eventually


@pytest.fixture
def session(server_on, each_database, provider):
    return server_on(each_database).chat(provider)


def test_simultaneous_prompts_take_turns(session, meanwhile):
    for future in [meanwhile(session.ask, f"Question {number}") for number in range(8)]:
        future.result()
    history = session.history()
    assert len(history) == 16
    for (_, question), (_, answer) in zip(history[::2], history[1::2], strict=True):
        assert answer == f"Echo: {question}"


def test_simultaneous_resends_are_one_turn(session, provider, meanwhile):
    resends = [meanwhile(session.send, "Hi", {"Idempotency-Key": "one"}) for _ in range(8)]
    assert {data(future.result())["completionText"] for future in resends} == {"Echo: Hi"}
    assert len(provider.calls) == 1


def test_a_turn_outlives_its_connection(session, provider):
    gate = provider.hold("First half, ", "second half.")
    with session.server.http.stream(
        "POST", f"{session.path}/prompt", json={"prompt": "Hi", "stream": True}
    ) as reply:
        assert "First" in next(reply.iter_lines())
    gate.release()
    assert eventually(lambda: session.history()[1:]) == [("assistant", "First half, second half.")]


@pytest.mark.parametrize("how", ["reset", "delete", "delete client"])
def test_ending_a_conversation_cancels_its_turn(session, provider, meanwhile, how):
    gate = provider.hold("Half")
    asking = meanwhile(session.send, "Hi")
    gate.wait_until_reached()
    client = f"{CLIENTS}/{session.client_id}"
    if how == "reset":
        data(session.post("reset"))
        assert session.history() == []
    else:
        data(
            session.server.api.delete(client if how == "delete client" else f"{client}/sessions/{session.id}")
        )
    assert gate.abandoned.wait(10)
    assert asking.result().status_code == 409
    assert session.log()["messages"][0]["content"] == "Hi"


def test_a_run_that_lost_its_lease_writes_nothing(session, provider, meanwhile):
    gate = provider.hold("", "Too late.")
    stalled = meanwhile(session.send, "One")
    gate.wait_until_reached()
    with engine_of(session.server).begin() as connection:
        connection.execute(
            sa.text("UPDATE turn SET lease = 'lost' WHERE session_id = :id"), {"id": session.id}
        )
    set_time(session.server, "turn", "lease_until", -1, session_id=session.id)
    session.ask("Two")
    gate.release()
    assert (stalled.result().status_code, "interrupted" in stalled.result().text) == (409, True)
    assert session.history() == [("user", "One"), ("user", "Two"), ("assistant", "Echo: Two")]


def test_after_kill_9_every_message_is_there_and_the_session_works(
    new_server, each_database, provider, meanwhile
):
    server = new_server(each_database)
    session = server.chat(provider)
    session.ask("One")
    provider.hold("Half an answer")
    meanwhile(session.send, "Two")
    with engine_of(server).execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        eventually(lambda: connection.scalar(sa.text("SELECT 1 FROM turn WHERE partial_text <> ''")))
    server.kill()
    server.start()
    session.ask("Three")
    assert [text for _, text in session.history()] == [
        "One",
        "Echo: One",
        "Two",
        "Half an answer",
        "Three",
        "Echo: Three",
    ]
    assert session.log()["errorMessage"] == "The server stopped during this answer."


def test_sigterm_lets_an_answer_finish(new_server, provider):
    server = new_server()
    session = server.chat(provider)
    gate = provider.hold("First half, ", "second half.")
    with server.http.stream("POST", f"{session.path}/prompt", json={"prompt": "Hi", "stream": True}):
        gate.wait_until_reached()
    server.process.terminate()
    gate.release()
    assert server.process.wait(30) == 0
    server.start()
    assert session.history()[1] == ("assistant", "First half, second half.")
