import json
import re
from urllib.parse import parse_qsl

import pytest
from standardwebhooks import Webhook

from aivax_app.core.errors import InvalidInput
from aivax_app.core.wire import MASK, parse
from aivax_app.gateway import gateways
from aivax_app.gateway.parameters import GatewayParameters
from tests.conftest import HOOK_KEY
from tests.support.far_ends.loopback import HangUp, Reply
from tests.support.servers.databases import stored_text
from tests.support.servers.server import GATEWAYS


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


def test_an_action_is_offered_only_where_the_session_says_who_the_customer_is(server, provider, backend):
    actions = [
        {"name": "by_user", "url": backend.url + "/{user.id}"},
        {"name": "by_header", "url": backend.url, "headers": {"X-Shop": "{metadata.shop}"}},
        {"name": "for_all", "url": backend.url},
    ]
    gateway = server.gateway(provider, actions=actions)
    client = server.client(gateway)

    def offered(**session):
        server.session(client, **session).ask("Hi")
        return [tool["function"]["name"] for tool in provider.calls[-1]["tools"]]

    assert offered() == ["for_all"]
    assert offered(tag="ana", metadata={"shop": " "}) == ["by_user", "for_all"]
    assert offered(metadata={"shop": "north"}) == ["by_header", "for_all"]


def test_a_path_cannot_be_climbed(server, provider, backend):
    action = {
        "name": "find",
        "url": backend.url + "/{user.id}/orders/{order}",
        "parameters": arguments("order"),
    }
    climbs = [
        "..",
        ".",
        "",
        "../../bob/orders/1",
        "..\\..\\bob",
        "%2e%2e/bob",
        "%252e%252e%252fbob",
        "..;x",
        "/",
    ]
    provider.call(*(("find", {"order": order}) for order in climbs), ("find", {}))
    signed_in(server, provider, action).ask("Hi")
    assert [result[:19] for result in results(provider)] == ["Error: the argument"] * 10
    assert backend.requests == []


def test_a_write_whose_outcome_is_unknown_says_so(server, provider, backend):
    def hang_up(_):
        raise HangUp

    unfit = "Its reply cannot be shown. resultPath needs a reply in JSON."
    answers = {
        "dropped": hang_up,
        "broken": Reply("Traceback", 502),
        "see_other": Reply("", 303, {"Location": "/done"}),
        "refused": Reply({"error": "Already shipped."}, 409),
        "empty": "",
        "unfit": "OK",
    }
    writes = [
        {"name": name, "method": "POST", "url": backend.on(f"/{name}", answer), "resultPath": "status"}
        for name, answer in answers.items()
    ]
    reads = [one | {"name": f"read_{one['name']}", "method": "GET"} for one in (writes[0], writes[-1])]
    provider.call(*((one["name"], {}) for one in [*writes, *reads]))
    signed_in(server, provider, *writes, *reads).ask("Hi")
    assert results(provider) == [
        "Error: the API gave no usable reply. It may or may not have taken effect.",
        "Error: the API answered with status 502. It may or may not have taken effect.",
        "Error: the API answered with status 303. It may or may not have taken effect.",
        'Error: the API answered with status 409. {"error": "Already shipped."}',
        "The request succeeded, with status 200.",
        f"The request succeeded, with status 200. {unfit}",
        "Error: the action could not be run.",
        "Error: the reply could not be read.",
    ]
    assert len(backend.requests) == 8


def test_each_kind_of_credential_is_sent_and_never_reaches_the_model(server, provider, backend):
    url = backend.on("/echo", lambda one: [one.headers["Authorization"], one.headers["X-Key"], one.query])
    kinds = [("Bearer", None), ("Basic", "shop"), ("Header", "X-Key"), ("Query", "key")]
    actions = [
        {"name": kind, "url": url, "auth": kind, "authName": name, "authSecret": "se/cret+1"}
        for kind, name in kinds
    ]
    for kind, _ in kinds:
        provider.call((kind, {}))
    session = signed_in(server, provider, *actions)
    session.ask("Hi")
    assert [(one.headers["Authorization"], one.headers["X-Key"], one.query) for one in backend.requests] == [
        ("Bearer se/cret+1", None, {}),
        ("Basic c2hvcDpzZS9jcmV0KzE=", None, {}),
        (None, "se/cret+1", {}),
        (None, None, {"key": "se/cret+1"}),
    ]
    assert [result.count(MASK) for result in results(provider)] == [1] * 4
    assert "cret+1" not in stored_text(server) + json.dumps(session.log())


def test_no_action_follows_a_redirect_to_another_origin(server, provider, backend):
    away = backend.on(
        "/away", Reply("", 307, {"Location": provider.on("/landed", "Landed.") + "?key=secret"})
    )
    near = backend.on("/near", Reply("", 307, {"Location": backend.on("/here", "Here.")}))
    secret = {"auth": "Header", "authName": "X-Key", "authSecret": "secret", "headers": {"X-Other": "secret"}}
    actions = [
        secret | {"name": "read", "url": away},
        secret | {"name": "write", "url": away, "method": "POST"},
        secret | {"name": "keyed", "url": away, "auth": "Query", "authName": "key"},
        secret | {"name": "near", "url": near, "method": "POST"},
    ]
    provider.call(*((one["name"], {}) for one in actions))
    signed_in(server, provider, *actions).ask("Hi")
    stayed = "Error: the API answered with status 307."
    assert results(provider) == [stayed, stayed, stayed, "Here."]
    assert provider.received("/landed") == []
    assert backend.received("/here")[0].headers["X-Key"] == "secret"


def test_an_oauth_token_is_reused_until_it_is_refused(server, provider, backend):
    given, valid = [], ["token-1"]

    def token(request):
        form = dict(parse_qsl(request.body.decode()))
        if form != {
            "grant_type": "client_credentials",
            "scope": "a b",
            "client_id": "id",
            "client_secret": "pw",
        }:
            return Reply({"error": "invalid_client"}, 401)
        given.append(f"token-{len(given) + 1}")
        return {"access_token": given[-1], "expires_in": 600}

    url = backend.on(
        "/orders", lambda one: Reply("Done.", 200 if one.headers["Authorization"][7:] in valid else 401)
    )
    action = {
        "name": "order",
        "method": "POST",
        "url": url,
        "auth": "OAuth",
        "scope": "a b",
        "authName": "id",
    }
    action |= {"tokenUrl": backend.on("/token", token), "authSecret": "pw"}
    session = signed_in(server, provider, action, action | {"name": "wrong", "authSecret": "other"})
    provider.call(("order", {}), ("order", {}))
    session.ask("Twice")
    assert given == ["token-1"]
    valid[:] = ["token-2"]
    provider.call(("order", {}), ("wrong", {}))
    session.ask("Again")
    assert results(provider) == ["Done.", "Done.", "Done.", "Error: the action could not be run."]
    keys = [one.headers["Idempotency-Key"] for one in backend.received("/orders")]
    assert (len(keys), len(set(keys)), keys[2]) == (4, 3, keys[3])
    assert "status 401: invalid_client" in stored_text(server)


def test_a_secret_stays_with_both_its_addresses(backend, provider):
    action = {"name": "find", "url": backend.url, "auth": "OAuth", "authName": "id", "tokenUrl": backend.url}
    old = parse(GatewayParameters, {"actions": [action | {"authSecret": "kept"}]})

    def edited(**changes):
        edit = parse(GatewayParameters, {"actions": [action | {"authSecret": MASK} | changes]})
        return gateways.settled(edit, old, may_move_secrets=False).actions[0].auth_secret

    assert edited(name="renamed", url=f"{backend.url}/other") == "kept"
    for field in ("url", "tokenUrl"):
        with pytest.raises(InvalidInput, match="authSecret: The address has another host"):
            edited(**{field: provider.url})


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"url": "http://{a}.shop.example/"}, "url: The host cannot"),
        ({"url": "/?{a}=1"}, "url: A placeholder can be the value"),
        ({"url": "/{user.name}"}, "url: {user.name} is no placeholder"),
        ({"url": "/{customer}"}, "url: There is no argument named customer"),
        ({"url": "/{user.id}-{a}"}, "url: An argument cannot share"),
        ({"url": "/{metadata.displayName}"}, "url: A messenger's user"),
        ({"url": "/?A={user.id}"}, "parameters: The argument a could replace the value of A"),
        ({"url": "/?a[owner]={user.id}"}, "parameters: The argument a could replace"),
        ({"url": "/?who={a}", "body": {"Who": "{user.id}"}}, "parameters: The argument who could"),
        ({"body": {"a": {"owner": "{user.id}"}}}, "parameters: The argument a could replace"),
        ({"body": {"q": "owner:{user.id} AND {a}"}}, "body: An argument cannot share"),
        ({"body": {}, "method": "GET"}, "body: A GET has no body"),
        ({"headers": {"X-Who": "{a}"}}, "headers: A header can hold"),
        ({"headers": {"Host": "a"}}, "headers: The header Host"),
        ({"parameters": arguments("user.id")}, "parameters: user.id comes from the session"),
        ({"resultPath": "a["}, "resultPath: This is not JMESPath"),
        ({"auth": "OAuth"}, "tokenUrl: Enter"),
    ],
)
def test_an_unsafe_or_broken_action_is_refused_when_saved(server, backend, fields, refusal):
    action = {"name": "act", "method": "POST", "url": "/", "parameters": arguments("a")} | fields
    action["url"] = re.sub("^/", f"{backend.url}/", action["url"])
    reply = server.api.post(GATEWAYS, json={"name": "Bad", "parameters": {"actions": [action]}})
    assert reply.status_code == 400
    assert reply.json()["error"].startswith(f"parameters.actions.0.{refusal}")
