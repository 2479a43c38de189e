import re

import bcrypt
import pytest

from tests.conftest import HOOK_KEY
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.mcp_server import McpServer
from tests.support.servers.server import GATEWAYS, eventually


@pytest.fixture(scope="module")
def running():
    mcp = McpServer()
    yield mcp
    mcp.close()


@pytest.fixture
def mcp(running):
    running.requests.clear()
    return running


@pytest.fixture(params=["url", "legacy_url"])
def source(request, mcp):
    return {"name": "My Shop!", "url": getattr(mcp, request.param)}


def offered(provider):
    return [tool["function"]["name"] for tool in provider.calls[-1].get("tools", [])]


def results(provider):
    return [message["content"] for message in provider.messages if message["role"] == "tool"]


def test_tools_are_listed_once_and_called_with_the_callers_context(server, provider, mcp, source):
    client = server.client(server.gateway(provider, mcpSources=[source | {"headers": {"X-Key": "secret"}}]))
    # Saving has read the source once, for nobody.
    mcp.requests.clear()
    session = server.session(client, tag="ana", metadata={"plan": "gold", "_aiv_nonce": "forged"})
    session.ask("Hi")
    assert provider.messages[0]["content"] == "# My Shop!\n\nQuote order numbers in full."
    assert all(re.fullmatch(r"mcp_my-shop_[\w-]{1,52}", name) for name in offered(provider))
    provider.call(("mcp_my-shop_order", {"number": 7}), (offered(provider)[1], {}))
    session.ask("Where is it?")
    assert results(provider) == ["Order 7 has shipped.", "Found."]
    assert len(mcp.sent("tools/list")) == 1
    for request in (request for request in mcp.requests if "id" in request):
        meta = request["params"]["_meta"]
        assert bcrypt.checkpw(HOOK_KEY.encode(), meta["_aiv_nonce"].encode())
        assert (meta["plan"], meta["_aiv_external_user_id"]) == ("gold", "ana")
        assert {"_aiv_call_source", "_aiv_conversation_token", "_aiv_moment"} <= set(meta)
        assert request["headers"][b"x-key"] == b"secret"
    server.session(client, tag="bo").ask("Hi")
    assert len(mcp.sent("tools/list")) == 2


def test_a_failing_hanging_or_huge_tool_is_an_error_and_the_turn_goes_on(server, provider, backend, source):
    worker = backend.on("/worker", "")
    session = server.chat(
        provider, mcpSources=[source | {"prefixTools": False}], toolTimeout=4, workerUrl=worker
    )
    provider.call(
        ("order", {"number": 0}), ("hang", {}), ("huge", {"size": 300_000}), ("huge", {"size": 11_000_000})
    )
    provider.say("Sorry.")
    assert session.ask("Go")["completionText"] == "Sorry."
    failed, hung, large, huge = results(provider)
    assert re.fullmatch("Error: .*There is no order 0.", failed)
    assert hung == "Error: the tool took too long. It may or may not have taken effect."
    assert large.startswith("Error: the result is larger")
    assert huge == "Error: the tool gave no usable result. It may or may not have taken effect."
    eventually(lambda: any(b"limit of 10,000,000 bytes" in request.body for request in backend.requests))


def test_a_worker_adds_a_source_whose_media_follows_the_result(server, provider, backend, mcp):
    source = {"name": "shop", "url": mcp.url, "allowClientInstructions": False}
    action = {
        "type": "message.received.response",
        "data": {"rewrites": [{"type": "add-mcp-source", "source": source}]},
    }
    acting = Reply(action, headers={"content-type": "application/json+worker-action"})
    worker = backend.on("/worker", lambda request: acting if b'"message.received"' in request.body else "")
    provider.call(("mcp_shop_media", {}))
    server.chat(provider, workerUrl=worker).ask("Show me")
    assert [message["role"] for message in provider.messages] == ["user", "assistant", "tool", "user"]
    assert results(provider) == ["A fern."]
    assert re.search("image.*(recording|audio)", str(provider.messages[-1]))


def test_a_source_that_cannot_be_listed_is_left_out_and_logged(server, provider, backend, mcp):
    sources = [
        {"name": "locked", "url": backend.on("/locked", Reply("", 401))},
        {"name": "page", "url": backend.on("/page", "Welcome")},
        {"name": "shop", "url": mcp.url},
    ]
    session = server.chat(provider, mcpSources=sources)
    assert session.ask("Hi")["completionText"] == "Echo: Hi"
    assert {name.split("_")[1] for name in offered(provider)} == {"shop"}
    assert "It answered with status 401." in str(session.log())
    assert "Unexpected content type" in str(session.log())


def test_remote_skills_are_refused_by_name(server, mcp):
    parameters = {"mcpSources": [{"name": "shop", "url": mcp.url, "allowRemoteSkills": True}]}
    refusal = server.api.post(GATEWAYS, json={"name": "Shop", "parameters": parameters})
    assert refusal.status_code == 400
    assert "allowRemoteSkills is not supported" in refusal.text
