import json

from standardwebhooks import Webhook

from tests.conftest import HOOK_KEY
from tests.support.servers.databases import stored_text


def arguments(*names, **schemas):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names} | schemas}


def results(provider):
    return [message["content"] for message in provider.messages if message["role"] == "tool"]


def signed_in(server, provider, *actions, **parameters):
    gateway = server.gateway(provider, actions=list(actions), **parameters)
    return server.session(server.client(gateway), tag="ana", metadata={"shop": "north & south"})


def test_an_action_is_a_rest_call_for_the_sessions_customer(server, provider, backend):
    backend.on("/customers/*", {"status": "shipped", "eta": "Friday", "margin": 12})
    find = {
        "name": "find_order",
        "url": backend.url + "/customers/{user.id}/orders/{order}?shop={metadata.shop}",
        "parameters": arguments("order", "detail"),
        "headers": {"Authorization": "Bearer shop-secret"},
        "resultPath": "{status: status, eta: eta}",
    }
    note = {
        "name": "add_note",
        "method": "POST",
        "url": backend.url + "/customers/notes",
        "parameters": arguments("text", stars={"type": "integer"}),
        "body": {"customer": "{user.id}", "rating": {"stars": "{stars}"}},
    }
    forged = {"user.id": "bob", "shop": "east", "customer": "bob"}
    provider.call(("find_order", {"order": "#7?a=b", "detail": "x&shop=east"} | forged))
    provider.call(("add_note", {"text": "{user.id}", "stars": 5} | forged))
    signed_in(server, provider, find, note).ask("Where is 7?")

    read, write = backend.requests
    assert (read.method, read.path, read.body) == ("GET", "/customers/ana/orders/%237%3Fa%3Db", b"")
    assert read.query == {"shop": "north & south", "detail": "x&shop=east"}
    assert read.headers["Authorization"] == "Bearer shop-secret"
    assert json.loads(results(provider)[0]) == {"status": "shipped", "eta": "Friday"}
    sent = Webhook(HOOK_KEY.encode()).verify(write.body, dict(write.headers))
    assert sent == {"customer": "ana", "rating": {"stars": 5}, "text": "{user.id}"}
    assert write.headers["Idempotency-Key"]
    assert "X-Request-Nonce" not in write.headers
    assert "shop-secret" not in stored_text(server)
