"""The history of settings, and pausing and duplicating a chat client."""

import pytest

from tests.support.servers.server import CLIENTS, GATEWAYS, data

SECRET = "a secret of at least thirty-two characters"


def save_gateway(server, gateway, **parameters):
    assert server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": parameters}).status_code == 200


@pytest.fixture
def gateway(each_server, provider):
    """A gateway whose instruction and key were changed, and which was then saved with no change."""
    gateway = each_server.gateway(provider, apiKey="sk-first", systemInstruction="Be brief.")
    save_gateway(each_server, gateway, systemInstruction="Be kind.", apiKey="sk-second")
    save_gateway(each_server, gateway, systemInstruction="Be kind.", apiKey="********")
    return gateway


def test_a_revision_lists_what_changed_without_showing_a_key(each_server, gateway):
    listed = each_server.api.get(f"{GATEWAYS}/{gateway}/revisions")
    newest, first = data(listed)
    assert (newest["author"], first["changes"]) == ("API: tests", [])
    assert {
        one["field"]: (one["before"], one["after"], one["secretChanged"]) for one in newest["changes"]
    } == {
        "parameters.systemInstruction": ("Be brief.", "Be kind.", False),
        "parameters.apiKey": ("********", "********", True),
    }
    assert "sk-" not in listed.text


def test_a_gateway_is_restored_with_the_key_of_its_address(each_server, gateway, provider, backend):
    server, path = each_server, f"{GATEWAYS}/{gateway}"
    assert data(server.api.post(f"{path}/revisions/1/restore")) == {"notRestored": []}
    session = server.session(server.client(gateway))
    session.ask("Hello")
    assert "Be brief." in str(provider.messages)
    assert provider.requests[-1].headers["Authorization"] == "Bearer sk-first"

    save_gateway(server, gateway, baseAddress=backend.url, apiKey="sk-elsewhere")
    assert data(server.api.post(f"{path}/revisions/1/restore")) == {"notRestored": []}
    session.ask("Hello again")
    assert provider.requests[-1].headers["Authorization"] == "Bearer sk-first"
    assert server.api.post(f"{path}/revisions/1/restore").json()["message"] == "Nothing changed."
    assert [one["restores"] for one in data(server.api.get(f"{path}/revisions"))] == [1, None, 1, None, None]


def test_an_unknown_revision_is_not_found(each_server, gateway):
    server, path = each_server, f"{GATEWAYS}/{gateway}"
    assert server.api.post(f"{path}/revisions/{10**30}/restore").status_code == 404


def test_a_revision_whose_fallback_was_deleted_can_be_restored(server, provider):
    spare = server.gateway(provider)
    path = f"{GATEWAYS}/{server.gateway(provider, fallbackGatewayId=spare, temperature=0.3)}"
    server.api.patch(path, json={"parameters": {"fallbackGatewayId": None, "temperature": 1}})
    assert server.api.delete(f"{GATEWAYS}/{spare}").status_code == 200
    data(server.api.post(f"{path}/revisions/1/restore"))
    parameters = data(server.api.get(path))["parameters"]
    assert (parameters["fallbackGatewayId"], parameters["temperature"]) == (None, 0.3)


def test_a_paused_client_refuses_at_every_door_and_keeps_its_history(server, provider):
    client = server.client(server.gateway(provider), allowAnonymous=True)
    path, session = f"{CLIENTS}/{client}", server.session(client)
    session.ask("Hello")
    before = session.history()
    server.api.put(path, json={"clientParameters": {"paused": True, "pageTitle": "Closed"}})
    data(server.api.post(f"{path}/revisions/1/restore"))

    for refused in (
        session.send("Anyone there?"),
        session.post("retry?regenerate=true"),
        server.api.post(f"{path}/sessions"),
        server.http.post(f"/embed/{client}/sessions"),
        server.http.get(f"/embed/{client}/widget.json"),
        server.http.get(f"{session.talk_url}/widget.json"),
        server.http.post(f"{session.talk_url}/files?name=a.txt", content=b"text"),
    ):
        assert (refused.status_code, "is paused" in refused.text) == (403, True), refused.url
    assert session.history() == before

    server.api.put(path, json={"clientParameters": {"paused": False}})
    session.ask("Back?")
    assert len(session.history()) == 4


def test_a_copy_has_the_settings_but_no_secret_and_no_session(server, provider):
    client = server.client(
        server.gateway(provider), {"tokensPerDay": 900}, "N" * 200, identitySecret=SECRET, pageTitle="Tea"
    )
    server.session(client)
    copy_id = data(server.api.post(f"{CLIENTS}/{client}/duplicate"))["id"]
    original, copy = (data(server.api.get(f"{CLIENTS}/{one}")) for one in (client, copy_id))
    assert copy["name"].endswith("N (copy)")
    assert copy["clientParameters"] == original["clientParameters"] | {"identitySecret": None}
    assert copy["limitingParameters"] == original["limitingParameters"]
    assert data(server.api.get(f"{CLIENTS}/{copy_id}/sessions")) == []
