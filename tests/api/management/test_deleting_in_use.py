from tests.support.servers.server import CLIENTS


def test_a_client_can_be_deleted_while_it_is_used(server_on, provider, meanwhile):
    server = server_on("postgres")
    gateway = server.gateway(provider)
    for _ in range(5):
        client = server.client(gateway)
        path = f"{CLIENTS}/{client}"
        sessions = [server.session(client) for _ in range(3)]
        prompts = [meanwhile(session.send, "Hi") for session in sessions]
        creates = [meanwhile(server.api.post, f"{path}/sessions", json={"tag": tag}) for tag in "abc"]
        assert server.api.delete(path).status_code == 200
        assert {create.result().status_code for create in creates} <= {200, 404}
        assert {prompt.result().status_code for prompt in prompts} <= {200, 401, 409}
    assert all(call["messages"] for call in provider.calls)
