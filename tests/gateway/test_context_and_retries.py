import uuid

from tests.gateway.test_functions import function
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import Provider, chunk, ending, stream
from tests.support.servers.server import GATEWAYS, data


def test_context_is_built_in_order_from_current_settings(server, provider, backend):
    sources = [
        {"name": "Prices", "url": backend.on("/prices", "Ferns cost $9.")},
        {"url": backend.on("/down", Reply("", 503))},
        {
            "url": backend.on("/stock", lambda _: f"Stock {len(backend.received('/stock'))}."),
            "cacheDuration": 0,
        },
    ]
    gateway = server.gateway(provider, systemInstruction="Old.", systemInstructionsSources=sources)
    session = server.session(server.client(gateway), extraContext="Ana.")
    session.ask("One")
    edit = {"systemInstruction": "New.", "userPromptTemplate": "<q>{prompt}</q> {other}"}
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": edit}))
    session.ask("Two")
    assert [message["content"] for message in provider.messages] == [
        "New.\n\n# Prices\n\nFerns cost $9.\n\nStock 2.\n\nAna.",
        "<q>One</q> {other}",
        "Echo: One",
        "<q>Two</q> {other}",
    ]
    assert len(backend.received("/prices")) == 1
    assert session.history()[2] == ("user", "Two")
    assert "status 503" in session.log()["warnings"][0]


def test_opaque_content_goes_back_to_the_provider(server, provider, backend):
    session = server.chat(provider, protocolFunctions=[function(backend.on("/order", "Shipped."))])
    call = {
        "id": "a",
        "function": {"name": "find_order", "arguments": '{"order":1}'},
        "extra_content": {"sig": "x"},
    }
    provider.then(stream([chunk(reasoning="Hm.", tool_calls=[call]), *ending("stop")]))
    session.ask("Hi")
    assert provider.messages[1] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [call | {"type": "function"}],
    }


def test_a_retry_waits_as_told_and_runs_no_tool_twice(server, provider, backend):
    session = server.chat(provider, protocolFunctions=[function(backend.on("/order", "Shipped."))])
    provider.call(("find_order", {"order": 7}))
    provider.refuse(429, "Slow down.", {"Retry-After": 1})
    provider.refuse(500, "Oops.")
    assert session.ask("Hi")["completionText"] == "Echo: Shipped."
    assert (len(provider.calls), len(backend.requests)) == (4, 1)

    provider.call(("find_order", {"order": 8}))
    provider.cut_off("Half")
    assert session.send("Again").status_code == 502
    assert data(session.post("retry?regenerate=true"))["completionText"] == "Echo: Shipped."
    assert len(backend.requests) == 2


def test_a_failing_provider_gives_way_to_the_fallback(server, provider):
    spare = Provider()
    fallback = server.gateway(spare, systemInstruction="Not used.", temperature=0.1)
    gateway = server.gateway(provider, systemInstruction="Ours.", fallbackGatewayId=fallback)
    session = server.session(server.client(gateway))
    provider.otherwise = Reply({"error": {"message": "Down."}}, 503)
    assert session.ask("Hi")["completionText"] == "Echo: Hi"
    assert (len(provider.calls), spare.messages[0]["content"], spare.calls[0]["temperature"]) == (
        3,
        "Ours.",
        0.1,
    )
    assert "Down." in session.log()["warnings"][0]

    provider.refuse(429, "Tomorrow.", {"Retry-After": 86_400})
    session.ask("At once")
    provider.refuse(400, "Our own fault.")
    assert session.send("No retry").status_code == 502
    assert (len(provider.calls), len(spare.calls)) == (5, 2)

    data(server.api.patch(f"{GATEWAYS}/{fallback}", json={"parameters": {"fallbackGatewayId": gateway}}))
    spare.close()
    assert session.send("In a circle").status_code == 502
    assert server.api.delete(f"{GATEWAYS}/{fallback}").status_code == 409
    unknown = {"parameters": {"fallbackGatewayId": str(uuid.uuid4())}}
    assert server.api.patch(f"{GATEWAYS}/{gateway}", json=unknown).status_code == 400
