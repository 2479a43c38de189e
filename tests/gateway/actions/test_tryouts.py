import json

from aivax_app.core.wire import MASK
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.mcp_server import McpServer
from tests.support.servers.server import GATEWAYS, data


def tried(server, gateway, name, **attempt):
    return server.api.post(f"{GATEWAYS}/{gateway}/tools/try", json={"name": name} | attempt)


def test_a_pasted_command_is_tried_before_it_is_saved(server, provider, backend):
    backend.on("/users/*", lambda one: {"status": "cancelled", "key": one.query["api_key"]})
    gateway = server.gateway(provider)
    command = f"curl '{backend.url}/users/1/orders/7?api_key=top-secret' -H 'X-Shop: north' -d why=late"
    [action] = data(server.api.post(f"{GATEWAYS}/{gateway}/actions/from-curl", json={"command": command}))[
        "items"
    ]
    assert backend.requests == []
    attempt = {
        "parameters": {"actions": [action | {"resultPath": "status", "approvalText": "Cancel {order_id}"}]},
        "arguments": {"order_id": "8", "why": "too\nlate"},
    }
    assert tried(server, gateway, action["name"], **attempt).json()["details"][0]["field"] == "user"
    reply = tried(server, gateway, action["name"], user="ana", **attempt)
    shown = data(reply)
    assert shown["request"]["url"] == f"{backend.url}/users/ana/orders/8?api_key={MASK}"
    assert (shown["request"]["headers"]["X-Shop"], shown["request"]["body"]) == (MASK, "why=too%0Alate")
    assert json.loads(shown["reply"]["body"]) == {"status": "cancelled", "key": MASK}
    assert (shown["result"], shown["outcome"], shown["approval"]) == (
        "cancelled",
        "done",
        "Cancel 8\nWhy: too ⏎ late",
    )
    assert "top-secret" not in reply.text
    assert backend.requests[0].query == {"api_key": "top-secret"}

    unfit = data(tried(server, gateway, action["name"], user="ana", parameters=attempt["parameters"]))
    assert (unfit["request"], unfit["outcome"]) == (None, "failed")
    assert "'order_id' is a required property" in unfit["result"]


def test_functions_and_mcp_tools_are_tried_too(server, provider, backend):
    headers = {"X-Key": "top-secret"}
    function = {
        "name": "find",
        "callbackUrl": backend.on("/find", Reply("Bad top-secret", 500)),
        "headers": headers,
    }
    mcp = McpServer()
    try:
        gateway = server.gateway(
            provider,
            protocolFunctionSources=[backend.on("/list", {"functions": [function]})],
            mcpSources=[{"name": "shop", "url": mcp.url, "headers": headers}],
        )
        replies = [
            tried(server, gateway, name, user="ana", arguments={"number": 7})
            for name in ("find", "mcp_shop_order")
        ]
        assert "No action, function or MCP tool is named other" in tried(server, gateway, "other").text
    finally:
        mcp.close()
    failed, found = map(data, replies)
    assert failed["request"]["body"] == backend.received("/find")[0].body.decode()
    assert (failed["reply"]["status"], failed["result"]) == (500, "Error: the function could not be run.")
    assert failed["cause"] == f"It answered with status 500: Bad {MASK}"
    assert json.loads(found["request"]["body"])["params"]["arguments"] == {"number": 7}
    assert found["result"] == "Order 7 has shipped."
    assert found["result"] in found["reply"]["body"]
    assert not any(secret in reply.text for reply in replies for secret in ("top-secret", "$2b$"))


def test_what_will_not_work_is_saved_with_a_warning(server, backend):
    parameters = {
        "protocolFunctions": [{"name": "find", "callbackUrl": backend.url + "/orders/{id}"}],
        "protocolFunctionSources": [
            backend.on("/good", {"functions": []}),
            backend.on("/openapi.json", {"openapi": "3.1.0"}),
            backend.on("/openapi.yaml", "openapi: '3.0.0'"),
        ],
        "mcpSources": [{"name": "shop", "url": backend.on("/mcp", Reply("", 401))}],
    }
    made = server.api.post(GATEWAYS, json={"name": "Shop", "parameters": parameters})
    causes = {
        "protocolFunctions.0.callbackUrl": "add an action",
        "protocolFunctionSources.1": "Import its operations as actions",
        "protocolFunctionSources.2": "Import its operations as actions",
        "mcpSources.0.url": "status 401",
    }
    for warning, (field, cause) in zip(made.json()["warnings"], causes.items(), strict=True):
        assert warning["field"] == f"parameters.{field}"
        assert cause in warning["message"]
    backend.requests.clear()
    again = server.api.patch(f"{GATEWAYS}/{data(made)['id']}", json={"parameters": parameters})
    assert (again.json(), backend.requests) == ({"message": "The gateway was saved.", "data": None}, [])
