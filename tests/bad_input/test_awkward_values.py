"""Deep JSON, NUL and half a surrogate pair have one outcome at each door, whichever the database."""

import json
from uuid import uuid4

import pytest

from aivax_app.api import create_api
from tests.support import messengers
from tests.support.damage import REPLACED, UNSTORABLE, nested
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import DONE, stream
from tests.support.knowledge import COLLECTIONS
from tests.support.servers.server import CLIENTS, GATEWAYS, data

OPERATIONS = [
    (method, path, operation)
    for path, methods in create_api().openapi()["paths"].items()
    for method, operation in methods.items()
]


def with_deep(value, levels):
    return json.dumps(value).replace('"DEEP"', nested(levels))


def chunks(*deltas, levels=1):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return stream([*(f"data: {with_deep(one, levels)}\n\n".encode() for one in events), DONE])


def filled(path, operation, records, **given):
    names = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "path"]
    usual = {name: getattr(records, name, 1 if name == "number" else uuid4()) for name in names}
    return path.format(**usual | given)


def read_back(server, session):
    """Checks that every route that shows a conversation still answers."""
    log = session.log()
    path = f"/api/v1/conversations/{log['id']}"
    answers = [one["id"] for one in log["messages"] if one["role"] == "assistant"]
    for address in (
        session.path,
        f"{path}/export.json",
        *(f"{path}/messages/{id}/context" for id in answers),
    ):
        assert server.api.get(address).status_code == 200, address


def test_every_json_body_is_refused_with_the_cause(server, records):
    causes = {'{"a": "\\u0000"}': "NUL", '{"a": "\\ud83d"}': "surrogate", '{"\\udc00": 1}': "surrogate"}
    causes |= {nested(levels): "100 levels" for levels in (101, 100_000)}
    for method, path, operation in OPERATIONS:
        if "application/json" in operation.get("requestBody", {}).get("content", ()):
            for body, cause in causes.items():
                reply = server.api.request(method, filled(path, operation, records), content=body)
                assert (reply.status_code, cause in reply.text) == (400, True), (path, reply.text)


def test_in_a_path_or_a_query_they_match_nothing(server, records):
    awkward = "a%00b%ED%A0%BDc"
    for method, path, operation in OPERATIONS:
        for parameter in operation.get("parameters", ()) if method in ("get", "delete") else ():
            if parameter["in"] == "path":
                address, expected = (
                    filled(path, operation, records, **{parameter["name"]: awkward}),
                    (400, 401, 404),
                )
            else:
                address, expected = (
                    f"{filled(path, operation, records)}?{parameter['name']}={awkward}",
                    (200, 400, 404),
                )
            assert server.api.request(method, address).status_code in expected, address


def test_json_at_the_limit_is_kept_and_opens_again(server, provider, records):
    schema = json.loads(nested(94, "not"))
    tool = {"type": "function", "function": {"name": "deep", "parameters": schema}}
    function = {"name": "deeper", "description": "Deep", "callbackUrl": provider.url, "contentFormat": schema}
    gateway = server.gateway(provider, tools=[tool], protocolFunctions=[function])
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"tools": []}}))
    data(server.api.get(f"{GATEWAYS}/{gateway}/revisions"))
    session = server.session(server.client(gateway))
    provider.call(("deeper", {}))
    session.ask([{"role": "user", "content": "Hi", "extra_content": json.loads(nested(97))}], tools=[tool])
    read_back(server, session)

    documents = f"{COLLECTIONS}/{records.collection_id}/documents"
    document = {"name": "deep", "contents": "Deep", "metadata": json.loads(nested(99))}
    [saved] = data(server.api.put(documents, json=document))
    assert data(server.api.get(f"{documents}/{saved['documentId']}"))["metadata"] == document["metadata"]


def test_in_a_file_they_spoil_only_their_line(server, records):
    lines = [
        with_deep({"name": "deep", "contents": "Deep", "metadata": "DEEP"}, 199),
        json.dumps({"name": "nul", "contents": "a\x00", "tags": ["\x00"], "metadata": {"\x00": "\x00"}}),
        json.dumps({"name": "half", "contents": "\ud83d"}),
        json.dumps({"name": "sound", "contents": "Sound"}),
    ]
    path = f"{COLLECTIONS}/{records.collection_id}/documents"
    imported = data(server.api.post(path, files={"documents": "\n".join(lines).encode()}))
    assert imported["created"] == 1
    for error, cause in zip(imported["errors"], ("100 levels", "NUL", "surrogate"), strict=True):
        assert cause in error["message"]


@pytest.mark.parametrize("kind", messengers.ALL, ids=lambda kind: kind.name)
def test_a_webhook_has_them_replaced(server, provider, kind, request):
    double = kind().connect(server, server.gateway(provider))
    request.addfinalizer(double.close)
    named = json.dumps(double.text(UNSTORABLE)).replace('"Lia"', json.dumps(UNSTORABLE))
    double.deliver(named.encode())
    assert double.replies() == [f"Echo: {REPLACED}"]
    assert data(server.api.get(f"{CLIENTS}/{double.client_id}/sessions"))[0]["metadata"] == {
        "displayName": REPLACED
    }
    for levels in (101, 100_000):
        refused = double.post(nested(levels).encode())
        assert (refused.status_code, "100 levels" in refused.text) == (400, True)


def test_a_models_answer_has_them_replaced(server, provider, backend):
    function = {"name": "find", "description": "Finds", "callbackUrl": backend.on("/find", b"a\x00b\xffc")}
    session = server.chat(provider, protocolFunctions=[function])
    extra = {UNSTORABLE: UNSTORABLE}
    calls = [
        {"index": index, "id": f"{UNSTORABLE}{index}", "extra_content": extra, "function": function}
        for index, function in enumerate(
            [
                {"name": "find", "arguments": json.dumps({"q": "\x00"})},
                {"name": UNSTORABLE, "arguments": UNSTORABLE},
            ]
        )
    ]
    provider.then(chunks({"tool_calls": calls}))
    provider.then(chunks({"content": UNSTORABLE, "reasoning": UNSTORABLE, "extra_content": extra}))
    result = session.ask("Hi")
    assert (result["completionText"], result["reasoning"]) == (REPLACED, REPLACED)
    assert provider.messages[-2]["content"] == REPLACED
    assert provider.messages[-3]["tool_calls"][0]["extra_content"] == {REPLACED: REPLACED}
    read_back(server, session)

    for refusal in (
        Reply({"error": {"message": UNSTORABLE}}, 400),
        stream([b"data: " + json.dumps({"error": UNSTORABLE}).encode() + b"\n\n"]),
    ):
        provider.then(refusal)
        assert session.send(uuid4().hex).status_code == 502
        assert REPLACED in session.log()["errorMessage"]


@pytest.mark.parametrize("levels", [190, 500, 100_000])
def test_a_models_deep_json_fails_that_answer_alone(server, provider, backend, levels):
    function = {"name": "find", "description": "Finds", "callbackUrl": backend.on("/find", "Found.")}
    session = server.chat(provider, protocolFunctions=[function])
    provider.then(chunks({"content": "Hi", "extra_content": "DEEP"}, levels=levels))
    assert session.send("One").status_code == 502
    provider.then(Reply(nested(levels), 400))
    assert session.send("Two").status_code == 502
    provider.call(("find", nested(levels)))
    assert "Error: " in session.ask("Three")["completionText"]
    assert backend.requests == []
    read_back(server, session)


def test_a_workers_answer_is_refused_with_the_cause(server, provider, backend):
    session = server.chat(provider, workerUrl=f"{backend.url}/worker")
    message = {"role": "user", "content": "Hi", "extra_content": "DEEP"}
    for text, levels, cause in (("\x00", 1, "NUL"), ("\ud83d", 1, "surrogate"), ("", 190, "100 levels")):
        rewrites = [{"type": "add-message", "message": message | {"content": text}}]
        action = with_deep({"type": "message.received.response", "data": {"rewrites": rewrites}}, levels)
        backend.on("/worker", Reply(action, headers={"content-type": "application/json+worker-action"}))
        assert session.send(cause).status_code == 502
        assert cause in session.log()["errorMessage"]


def test_fetched_context_has_them_replaced(server, provider, backend):
    source = backend.on("/text", Reply(b"a\x00b\xffc", headers={"content-type": "text/plain"}))
    gateway = server.gateway(provider, systemInstructionsSources=[{"url": source}])
    session = server.session(server.client(gateway), contextLocation=source)
    session.ask("Hi")
    assert provider.messages[0]["content"].count(REPLACED) == 2
    read_back(server, session)


def test_an_mcp_servers_answer(server, provider, backend):
    answers = []

    def serve(request):
        asked = request.json if request.body else {}
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "Shop", "version": "1"},
            },
            "tools/list": {
                "tools": [{"name": "find", "description": "\x00", "inputSchema": {"type": "object"}}]
            },
            "tools/call": {
                "content": [{"type": "text", "text": answers and answers[-1][0]}],
                "structuredContent": "DEEP",
            },
        }
        if asked.get("method") not in results:
            return Reply("", 400 if "id" in asked else 202)
        reply = {"jsonrpc": "2.0", "id": asked["id"], "result": results[asked["method"]]}
        return Reply(
            with_deep(reply, answers[-1][1] if answers else 1), headers={"content-type": "application/json"}
        )

    session = server.chat(provider, mcpSources=[{"name": "shop", "url": backend.on("/mcp", serve)}])
    for text, levels, expected in (
        ("a\x00b", 1, "a\ufffdb"),
        ("\ud83d", 1, "Error: "),
        ("a", 100_000, "Error: "),
    ):
        answers.append((text, levels))
        provider.call(("mcp_shop_find", {}))
        assert session.ask("Hi")["completionText"].startswith(f"Echo: {expected}")
    read_back(server, session)
