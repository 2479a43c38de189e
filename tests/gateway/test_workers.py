import json

import pytest

from tests.gateway.test_functions import function, results
from tests.support.far_ends.loopback import Reply
from tests.support.servers.server import eventually


def action(event, **fields):
    body = json.dumps({"type": f"{event}.response", "data": fields})
    return Reply(body, headers={"content-type": "application/json+worker-action; charset=utf-8"})


class Worker:
    def __init__(self, backend):
        self.answers = {}
        self.url = backend.on("/worker", lambda request: self.answers.get(request.json["event"]["name"], ""))
        self._backend = backend

    def heard(self, name):
        events = (request.json["event"] for request in self._backend.received("/worker"))
        return [event["data"] for event in events if event["name"] == name]

    def rewrites(self, *rewrites):
        self.answers["message.received"] = action("message.received", rewrites=rewrites)


@pytest.fixture
def worker(backend):
    return Worker(backend)


@pytest.fixture
def session(server, provider, backend, worker):
    own = [function(backend.on("/order", "Shipped."))]
    gateway = server.gateway(
        provider, workerUrl=worker.url, systemInstruction="Be kind.", protocolFunctions=own
    )
    return server.session(server.client(gateway), tag="ana", metadata={"plan": "gold"}, extraContext="Ana.")


def test_a_worker_hears_all_four_events(session, provider, worker):
    provider.call(("find_order", {"order": 7}))
    session.ask("Hi")
    who = {"origin": "WebChatClient", "externalUserId": "ana", "metadata": {"plan": "gold"}}
    call = who | {"toolName": "find_order", "toolArguments": {"order": 7}}
    [received] = worker.heard("message.received")
    assert [(m["role"], m["content"]) for m in received.pop("messages")] == [
        ("system", "Ana."),
        ("user", "Hi"),
    ]
    assert received == who
    assert worker.heard("tool.called") == [call]
    assert worker.heard("tool.fetched") == [call | {"result": "Shipped.", "failed": False}]
    [completed] = eventually(lambda: worker.heard("message.completed"))
    assert completed.pop("messages")[-1]["content"] == "Echo: Shipped."
    usage = {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}
    assert completed == who | {"errors": [], "fatal": False, "usage": usage}


def test_a_stopped_message_never_enters_the_history(session, provider, worker):
    session.ask("Fine")
    worker.answers["message.received"] = Reply("Spam.", 403)
    for streamed in (False, True):
        assert session.send("Spam", stream=streamed).status_code == 403
    assert session.history() == [("user", "Fine"), ("assistant", "Echo: Fine")]
    assert len(provider.calls) == 1
    assert "status 403" in session.log()["errorMessage"]


def test_rewrites_change_the_prompt_and_not_the_history(session, provider, backend, worker):
    worker.rewrites(
        {"type": "remove-message", "index": 1},
        {"type": "add-message", "message": {"role": "user", "content": "Card [hidden]"}},
        {"type": "add-system", "message": "It is a holiday."},
        {"type": "clear", "argument": "tools"},
        {"type": "clear", "argument": "meta"},
        {"type": "add-tool", "tool": {"type": "function", "function": {"name": "show_map"}}},
        {"type": "add-protocol-tool", "tool": function(backend.on("/refund", "Refunded."), "refund")},
    )
    provider.call(("refund", {"order": 7}))
    session.ask("Card 4111")
    first = provider.calls[0]
    assert [m["content"] for m in first["messages"]] == [
        "Be kind.\n\nAna.\n\nIt is a holiday.",
        "Card [hidden]",
    ]
    assert [tool["function"]["name"] for tool in first["tools"]] == ["show_map", "refund"]
    assert backend.received("/refund")[0].json["context"]["metadata"] == {}
    assert session.history()[0] == ("user", "Card 4111")


@pytest.mark.parametrize(
    ("argument", "left"),
    [
        (None, ["Be kind.", "New"]),
        ("system", ["Hi", "New"]),
        ("all", ["New"]),
        ("skills", ["Be kind.\n\nAna.", "Hi", "New"]),
    ],
)
def test_clear_takes_what_it_names(session, provider, worker, argument, left):
    worker.rewrites(
        {"type": "clear", "argument": argument},
        {"type": "add-message", "message": {"role": "user", "content": "New"}},
    )
    session.ask("Hi")
    assert [message["content"] for message in provider.messages] == left


@pytest.mark.parametrize(
    "rewrite", [{"type": "remove-message", "index": 9}, {"type": "dance"}, {"type": "add-tool", "tool": 1}]
)
def test_a_bad_rewrite_aborts_and_is_reported(session, provider, worker, rewrite):
    worker.rewrites(rewrite)
    assert session.send("Hi").status_code == 502
    assert provider.calls == []
    assert "Rewrite 0" in session.log()["errorMessage"]
    assert eventually(lambda: worker.heard("message.completed"))[0]["fatal"]


@pytest.mark.parametrize(
    ("event", "answer", "result", "runs"),
    [
        ("tool.called", Reply("", 403), "Error: this call was blocked.", 0),
        ("tool.called", action("tool.called", result="From the worker."), "From the worker.", 0),
        ("tool.fetched", Reply("", 500), "Error: this call was blocked.", 1),
        ("tool.fetched", action("tool.fetched", result={"a": 1}), '{"a": 1}', 1),
    ],
)
def test_a_worker_blocks_or_replaces_a_result(
    session, provider, backend, worker, event, answer, result, runs
):
    worker.answers[event] = answer
    provider.call(("find_order", {"order": 7}))
    session.ask("Hi")
    assert (results(provider), len(backend.received("/order"))) == ([result], runs)


def test_a_workers_messages_follow_the_results_and_reach_only_the_model(session, provider, worker):
    worker.answers["tool.called"] = action(
        "tool.called", result="A", messages=[{"role": "user", "content": "Aside"}]
    )
    provider.call(("find_order", {"order": 1}), ("find_order", {"order": 2}))
    provider.say("Done.")
    assert "Aside" not in str(session.ask("Hi")) + str(session.history())
    assert [message["content"] for message in provider.messages[3:]] == ["A", "A", "Aside", "Aside"]


def test_the_wrong_action_type_is_ignored_on_a_message_and_fatal_on_a_tool(session, provider, worker):
    worker.answers = dict.fromkeys(["message.received", "tool.called"], action("other", result="x"))
    provider.call(("find_order", {"order": 7}))
    assert session.send("Hi").status_code == 502
    assert "tool.called.response" in session.log()["errorMessage"]
    assert session.ask("Still works")["completionText"] == "Echo: Still works"
