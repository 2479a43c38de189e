import base64
import itertools

from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import stream
from tests.support.servers.server import GATEWAYS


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


def test_headers_are_sent_but_never_shown(server, provider):
    gateway = server.gateway(provider, providerHeaders={"X-Workspace": "a secret workspace"})
    session = server.session(server.client(gateway))
    provider.refuse(403, "No such workspace: a secret workspace")
    assert session.send("Hi").status_code == 502
    assert provider.requests[0].headers["x-workspace"] == "a secret workspace"
    assert "a secret" not in server.api.get(f"{GATEWAYS}/{gateway}").text + str(session.log())

    framing = {"parameters": {"providerHeaders": {"Content-Length": "1"}}}
    assert "set by the server" in server.api.patch(f"{GATEWAYS}/{gateway}", json=framing).json()["error"]


def test_the_sdks_own_environment_reaches_no_provider(new_server, provider):
    private = {
        "OPENAI_ORG_ID": "private",
        "OPENAI_CUSTOM_HEADERS": "X-Own: private",
        "OPENAI_API_KEY": "private",
    }
    new_server(OPENAI_BASE_URL=provider.base_url, **private).chat(provider).ask("Hi")
    assert "private" not in str(provider.received("/v1/chat/completions")[0].headers)


def test_an_endless_refusal_is_not_read_to_its_end(server, provider):
    provider.then(Reply(itertools.repeat(b"No. " * 1000), 400))
    session = server.chat(provider)
    assert session.send("Hi").status_code == 502
    assert "status 400: No. No." in session.log()["errorMessage"]


def test_a_proxy_of_openai_without_the_responses_api_gets_chat_completions(server, provider):
    session = server.chat(provider, provider="OpenAI")
    assert [session.ask(text)["completionText"] for text in ("One", "Two")] == ["Echo: One", "Echo: Two"]
    assert len(provider.received("/v1/responses")) == 1


def test_a_passing_404_does_not_switch_the_responses_api_off(server, provider):
    session = server.chat(provider, provider="OpenAI")
    provider.refuse(404, "Deploying.")
    assert session.send("One").status_code == 502
    session.ask("Two")
    assert len(provider.received("/v1/responses")) == 2


def test_a_quoted_secret_is_masked_wherever_it_comes(server, provider):
    session = server.chat(
        provider, apiKey="the-first-secret", providerHeaders={"X-Key": "Bearer a-second-secret"}
    )
    provider.then(stream([b'data: {"error": {"message": "Not the-first-secret, nor a-second-secret."}}']))
    assert session.send("Hi").status_code == 502
    assert session.log()["errorMessage"].endswith("Not ********, nor ********.")
