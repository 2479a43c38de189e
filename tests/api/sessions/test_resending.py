"""What a backend's ordinary retry loop, and its ordinary JSON encoder, send."""

from tests.support.servers.server import CLIENTS, data

TOOLS = [{"type": "function", "function": {"name": "renew_loan"}}]


def test_a_prompt_sent_again_after_a_failure_is_stored_once(server, provider):
    session = server.chat(provider)
    provider.cut_off("Half an")
    assert session.send("Hi").status_code == 502
    session.ask("Hi")
    assert session.history() == [("user", "Hi"), ("assistant", "Echo: Hi")]
    session.ask("Hi")
    assert len(session.history()) == 4


def test_a_tool_result_can_be_sent_again_after_a_failure(server, provider):
    session = server.chat(provider)
    [call_id] = provider.call(("renew_loan", {}))
    session.ask("Renew it", tools=TOOLS)
    result = {"role": "tool", "tool_call_id": call_id, "content": "Renewed."}
    provider.refuse()
    assert session.send(result, tools=TOOLS).status_code == 502
    assert session.ask(result, tools=TOOLS)["completionText"] == "Echo: Renewed."
    assert provider.calls[-1]["tools"] == TOOLS
    assert [role for role, _ in session.history()] == ["user", "assistant", "tool", "assistant"]


def test_half_an_answer_is_not_replayed_as_a_whole_one(server, provider):
    session, key = server.chat(provider), {"Idempotency-Key": "first"}
    provider.cut_off("Half an")
    assert session.send("One", key).status_code == 502
    session.ask("Two")
    assert session.send("One", key).status_code == 409


def test_null_options_mean_their_defaults(server, provider):
    session = server.chat(provider)
    unset = dict.fromkeys(["commit", "stream", "instructions", "context", "tools"])
    session.ask("Hi", inferenceOptions={"reasoningEffort": "", "renderingMode": None}, **unset)
    assert session.history() == [("user", "Hi"), ("assistant", "Echo: Hi")]


def test_a_tag_names_its_newest_session(server, provider):
    client = server.client(server.gateway(provider))
    server.session(client, tag="42")
    data(server.api.put(f"{CLIENTS}/{client}", json={"clientParameters": {"userNamespace": client}}))
    current = server.session(client, tag="42")
    body = {"tag": "42", "messages": "Your order has shipped."}
    inserted = data(server.api.post(f"{CLIENTS}/{client}/sessions/insert-message", json=body))
    assert inserted["sessionId"] == current.id
