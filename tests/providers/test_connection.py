import base64

from tests.support.loopback import Reply


def test_an_address_keeps_its_query_and_its_password(server, provider):
    address = f"{provider.base_url.replace('://', '://ana:secret@')}/?api-version=2025-01-01"
    server.chat(provider, baseAddress=address).ask("Hi")
    (request,) = provider.received("/v1/chat/completions")
    assert request.query == {"api-version": "2025-01-01"}
    assert request.headers["authorization"] == f"Basic {base64.b64encode(b'ana:secret').decode()}"


def test_a_redirect_is_a_failure_and_the_key_does_not_follow_it(server, provider, backend):
    provider.then(Reply(b"", 307, {"location": backend.on("/elsewhere", Reply({}))}))
    session = server.chat(provider, apiKey="sk-the-providers-key")
    assert session.send("Hi").status_code == 502
    assert "status 307" in str(session.log())
    assert backend.received("/elsewhere") == []
