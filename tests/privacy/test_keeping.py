"""The logging switches, and retention."""

from tests.support.privacy import PEOPLE, Site, complete, unique_word, use_pages
from tests.support.servers.databases import set_time, stored_text
from tests.support.servers.server import GATEWAYS, data, eventually

SETTINGS = "/api/v1/settings/privacy"
DAY = 86_400


def test_a_gateway_without_logs_answers_the_same_and_takes_feedback(server, provider):
    gateway, word = server.gateway(provider), unique_word()
    client = server.client(gateway)

    def talk():
        session = server.session(client)
        session.ask("One")
        session.ask("Two")
        complete(server, gateway, None, {"role": "user", "content": "Three"}, allow_logging=True)
        return session, provider.calls[-3:]

    _, with_logs = talk()
    logs = server.logs(gatewayId=gateway)
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"allowLogging": False}}))
    session, without_logs = talk()
    assert without_logs == with_logs
    assert len(logs) == 2
    assert server.logs(gatewayId=gateway) == logs
    use_pages(session, "", word)
    assert f"Wrong, {word}" in stored_text(server)


def test_a_prompt_can_stay_out_of_the_log_and_in_the_history(server, provider):
    session = server.chat(provider)
    session.ask("One")
    session.ask("Two", allowLogging=False)
    provider.refuse()
    assert session.send("Three", allow_logging=False).status_code == 502
    session.ask("Four", allowLogging=None)
    assert [message["content"] for message in session.log()["messages"]] == [
        "One",
        "Echo: One",
        "Four",
        "Echo: Four",
    ]
    assert not session.log()["isError"]
    assert ("assistant", "Echo: Two") in session.history()


def test_retention_takes_old_conversations_and_spares_the_rest(server_on, each_database, provider):
    server = server_on(each_database)
    site = Site(server, provider)
    old, recent = site.plant(), site.plant()
    whose = {"person_id": data(server.api.get(PEOPLE, params={"tag": old.tag}))[0]["id"]}
    for table, column in (
        ("conversation", "updated_at"),
        ("chat_session", "last_message_at"),
        ("attachment", "created_at"),
        ("handoff", "created_at"),
    ):
        assert set_time(server, table, column, -3001 * DAY, **whose) == 1
    set_time(server, "conversation", "updated_at", -2999 * DAY, external_user_id=recent.tag)

    for wrong in (0, -1, 1.5, True, 40_000):
        assert server.api.patch(SETTINGS, json={"retentionDays": wrong}).status_code == 400
    data(server.api.patch(SETTINGS, json={"retentionDays": 3000}))
    try:
        assert data(server.api.get(SETTINGS)) == {"retentionDays": 3000}
        eventually(lambda: f"{old.word}.txt" not in stored_text(server))
    finally:
        data(server.api.patch(SETTINGS, json={"retentionDays": None}))

    rows = stored_text(server)
    for text in ("I am", "Noted,", "Wrong,", "Call", "The file of"):
        assert f"{text} {old.word}" not in rows
        assert f"{text} {recent.word}" in rows
    files = [path.read_bytes() for path in (server.data_dir / "files").rglob("*") if path.is_file()]
    assert [f"The file of {one.word}".encode() in files for one in (old, recent)] == [False, True]
    assert f"Lives at {old.word}" in rows
    assert old.session.history() == []
    assert old.session.ask("Back")["completionText"] == "Echo: Back"
