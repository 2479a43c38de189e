from tests.support.attachments import file_part, said
from tests.support.pages.console import COOKIE, admin_login
from tests.support.servers.databases import stored_text
from tests.support.servers.server import GATEWAYS, data

PRIVACY = "/api/v1/settings/privacy"


def test_what_a_test_leaves_is_taken_away(server, database, shared_servers, provider):
    shared, gateways = shared_servers[database], data(server.api.get(GATEWAYS))
    staff = server.client_with({"Cookie": f"{COOKIE}={admin_login(server)}"})
    session = server.session(server.client(server.gateway(provider), allowHandoffTool=True))
    provider.call(("hand_off_to_person", {"reason": "Wants a refund"}))
    session.ask(said("Leftover", file_part("a.txt", b"A note")))
    data(server.api.patch(PRIVACY, json={"retentionDays": 30}))
    assert len(staff.get("/console/inbox-alerts").json()) == 1

    shared.restore_what_is_installation_wide()
    assert staff.get("/console/inbox-alerts").json() == []
    assert data(server.api.get(PRIVACY)) == {"retentionDays": None}
    assert session.history()

    shared.is_used = True
    shared.restore_everything()
    assert "leftover" not in stored_text(server).lower()
    assert list(server.data_dir.glob("files/*/*")) == []
    assert data(server.api.get(GATEWAYS)) == gateways
    assert server.chat(provider).ask("Hi")["completionText"] == "Echo: Hi"
