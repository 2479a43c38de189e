import threading

import bcrypt
import pytest

from tests.conftest import HOOK_KEY
from tests.support.far_ends.loopback import HangUp, Reply
from tests.support.servers.databases import stored_text
from tests.support.servers.server import GATEWAYS, data, sse_data

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}


def function(url, name="find_order", **fields):
    return {
        "name": name,
        "description": "Finds an order.",
        "callbackUrl": url,
        "contentFormat": SCHEMA,
    } | fields


def results(provider):
    return [message["content"] for message in provider.messages if message["role"] == "tool"]


def test_a_function_runs_inside_the_request(server, provider, backend):
    own = function(backend.on("/order", "Shipped."), headers={"X-Shop": "header-secret"})
    client = server.client(server.gateway(provider, protocolFunctions=[own]))
    session = server.session(client, tag="ana", metadata={"plan": "gold"})
    [call] = provider.call(("find_order", {"order": 7}), text="Let me look.")
    provider.say("It has shipped.")
    *events, last = sse_data(session.send("Where is 7?", stream=True))

    result = last["data"]
    assert (result["completionText"], result["toolCalls"]) == ("It has shipped.", [])
    assert [m["content"] for m in result["createdMessages"]] == [
        "Let me look.",
        "Shipped.",
        "It has shipped.",
    ]
    about = {"toolName": "find_order", "toolId": call, "toolArguments": '{"order": 7}'}
    assert [event["data"] for event in events if event["type"] == "tool"] == [
        about | {"update": "Created"},
        about | {"update": "Finished"},
    ]
    [request] = backend.requests
    body = request.json
    assert body["context"].pop("moment")
    assert body == {
        "type": "tool_call",
        "function": {"name": "find_order", "content": {"order": 7}},
        "context": {
            "externalUserId": "ana",
            "metadata": {"plan": "gold"},
            "callSource": "WebChatClient",
            "conversationToken": session.log()["conversationToken"],
        },
    }
    assert request.headers["X-Shop"] == "header-secret"
    assert bcrypt.checkpw(HOOK_KEY.encode(), request.headers["X-Request-Nonce"].encode())
    assert "header-secret" not in stored_text(server)


def test_masked_headers_survive_an_edit(server, provider, backend):
    url = backend.on("/order", "Shipped.")
    gateway = server.gateway(provider, protocolFunctions=[function(url, headers={"X-Shop": "kept"})])
    [read] = data(server.api.get(f"{GATEWAYS}/{gateway}"))["parameters"]["protocolFunctions"]
    assert read["headers"] == {"X-Shop": "********"}
    edit = {"protocolFunctions": [function(url, "other_one"), read | {"description": "Edited."}]}
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": edit}))
    provider.call(("find_order", {"order": 7}))
    server.session(server.client(gateway)).ask("Hi")
    assert backend.requests[0].headers["X-Shop"] == "kept"


def test_the_calls_of_a_step_and_the_fetches_before_it_run_together(server, provider, backend):
    def meeting(parties, answer):
        barrier = threading.Barrier(parties, timeout=4)
        return lambda request: (barrier.wait(), answer(request))[1]

    url = backend.on("/order", meeting(2, lambda request: str(request.json["function"]["content"]["order"])))
    fetch = meeting(3, lambda request: {"functions": [function(url)]} if "list" in request.path else "Text.")
    gateway = server.gateway(
        provider,
        protocolFunctionSources=[f"{backend.url}/list"],
        systemInstructionsSources=[backend.on("/text", fetch)],
    )
    # Only now, or the save would read it alone.
    backend.on("/list", fetch)
    provider.call(("find_order", {"order": 1}), ("find_order", {"order": 2}))
    server.session(server.client(gateway), contextLocation=backend.on("/context", fetch)).ask("Both")
    assert results(provider) == ["1", "2"]
    assert provider.messages[0]["content"] == "Text.\n\nText."


def test_a_tool_that_misbehaves_becomes_a_short_error(server, provider, backend):
    def hang_up(_):
        raise HangUp

    answers = {
        "failing": Reply("Traceback: secret", 500),
        "hanging": backend.hang,
        "flooding": "x" * 3_000_000,
        "dropping": hang_up,
    }
    functions = [function(backend.on(f"/{name}", answer), name) for name, answer in answers.items()]
    session = server.chat(provider, protocolFunctions=functions, toolTimeout=3)
    provider.call(*((name, {"order": 1}) for name in answers), ("failing", {"order": "one"}))
    provider.say("Sorry.")
    assert session.ask("Hi")["completionText"] == "Sorry."
    assert results(provider) == [
        "Error: the function could not be run.",
        "Error: the tool took too long. It may or may not have taken effect.",
        "Error: the function gave no usable result. It may or may not have taken effect.",
        "Error: the function gave no usable result. It may or may not have taken effect.",
        "Error: the arguments do not fit the tool's schema. $.order: 'one' is not of type 'integer'",
    ]
    assert len(backend.requests) == 4


def test_a_mixed_step_runs_the_servers_tool_and_returns_the_callers(server, provider, backend):
    session = server.chat(provider, protocolFunctions=[function(backend.on("/order", "Shipped."))])
    tools = [{"type": "function", "function": {"name": "show_map"}}]
    mine, _ = provider.call(("show_map", {}), ("find_order", {"order": 7}))
    assert [call["id"] for call in session.ask("Hi", tools=tools)["toolCalls"]] == [mine]
    session.ask({"role": "tool", "tool_call_id": mine, "content": "Shown."}, tools=tools)
    assert (results(provider), len(backend.requests)) == (["Shown.", "Shipped."], 1)


def test_the_last_round_has_no_tools_and_old_results_are_trimmed(server, provider, backend):
    own = [function(backend.on("/order", "Shipped."))]
    session = server.chat(provider, protocolFunctions=own, maxToolRounds=2, toolContextCount=1)
    for text in ("", "", "Enough."):
        provider.call(("find_order", {"order": 7}), text=text)
    result = session.ask("Hi")
    assert (result["completionText"], result["toolCalls"]) == ("Enough.", [])
    assert ["tools" in call for call in provider.calls] == [True, True, False]
    assert results(provider) == ["[tool response truncated - call this tool again]", "Shipped."]


def test_a_result_too_long_for_the_model_is_clipped(server, provider, backend):
    session = server.chat(provider, protocolFunctions=[function(backend.on("/order", "word " * 5000))])
    provider.call(("find_order", {"order": 7}))
    provider.refuse(400, "This is past the maximum context length.")
    provider.say("Done.")
    assert session.ask("Hi")["completionText"] == "Done."
    assert results(provider)[0].endswith("[The rest did not fit.]")


def test_a_listing_is_cached_and_its_failure_fails_the_request(server, provider, backend):
    own = function(backend.on("/order", "Shipped."))
    listing = backend.on("/list", {"functions": [own]})
    session = server.chat(provider, protocolFunctions=[own], protocolFunctionSources=[listing])
    session.ask("One")
    session.ask("Two")
    assert [tool["function"]["name"] for tool in provider.calls[-1]["tools"]] == ["find_order"]
    assert len(backend.received("/list")) == 1

    for parameters, cause in (
        ({"protocolFunctionSources": [backend.on("/down", Reply("", 500))]}, "status 500"),
        (
            {"protocolFunctionSources": [listing], "protocolFunctions": [function(listing)]},
            "two different tools",
        ),
    ):
        broken = server.chat(provider, **parameters)
        assert broken.send("Hi").status_code == 502
        assert cause in broken.log()["errorMessage"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"name": "ab"}, "0.name"),
        ({"contentFormat": {"type": "word"}}, "not a JSON Schema"),
        ({"headers": {"a b": ""}}, "headers"),
    ],
)
def test_a_bad_function_is_refused_when_saved(server, fields, named):
    parameters = {"protocolFunctions": [function("http://127.0.0.1:1/") | fields]}
    refusal = server.api.post(GATEWAYS, json={"name": "Bad", "parameters": parameters})
    assert refusal.status_code == 400
    assert named in refusal.json()["error"]
