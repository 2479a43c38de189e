"""A chat client's Sessions page, and finding a tag's conversations."""

from aivax_app.ui.console.pages.accounts.audit import AuditTrail
from aivax_app.ui.console.pages.chat.client_sessions import ClientSessions
from aivax_app.ui.console.pages.transcripts.conversations import Conversations
from tests.support.far_ends.loopback import Reply
from tests.support.pages.console import Screen
from tests.support.privacy import visitor_key
from tests.support.servers.server import CLIENTS, data


def sessions_page(server, client):
    return Screen(server, ClientSessions, f"/console/clients/{client}/sessions")


def test_a_tag_gets_its_session_back_with_the_context_address_and_metadata(server, provider, backend):
    client = server.client(server.gateway(provider))
    session = server.session(client, tag="ana", extraContext="A gold member.", metadata={"shop": "Lisbon"})
    address = backend.on("/context", Reply("Has two orders."))
    with sessions_page(server, client) as page:
        metadata = [{"key": "plan", "value": "gold"}]
        assert page.save("create", tag="ana", contextLocation=address, metadata=metadata)["saved"]
        assert visitor_key(session) in page.shown["link"]
        assert page.shown["reused"]
        page.save("create", tag="bia")
        assert visitor_key(session) not in page.shown["link"]
        assert not page.shown["reused"]
    session.ask("Hello")
    assert "A gold member." in str(provider.messages)
    assert "Has two orders." in str(provider.messages)
    listed = {one["tag"]: one["metadata"] for one in data(server.api.get(f"{CLIENTS}/{client}/sessions"))}
    assert listed == {"ana": {"shop": "Lisbon", "plan": "gold"}, "bia": {}}


def test_a_link_is_shown_again_and_audited_but_not_another_clients(server, provider):
    session, other = server.chat(provider), server.chat(provider)
    with sessions_page(server, session.client_id) as page:
        assert visitor_key(other) not in page.do("show_link", session_id=other.id)
        page.do("show_link", session_id=session.id)
        assert visitor_key(session) in page.shown["link"]
    with Screen(server, AuditTrail, "/console/audit") as audit:
        newest = audit.shown["rows"][0]
    assert (newest["action"], newest["detail"]) == ("Session link shown", session.id)


def test_the_consoles_tag_filter_ignores_case_and_the_apis_does_not(server, provider):
    session = server.session(server.client(server.gateway(provider)), tag="Élia-42")
    session.ask("Hello")
    with Screen(server, Conversations, "/console/conversations?tag=élia-42") as page:
        assert [row["id"] for row in page.shown["listed"]["rows"]] == [session.log()["id"]]
    for tag, count in (("Élia-42", 1), ("élia-42", 0)):
        assert len(data(server.api.get("/api/v1/conversations", params={"filter": f"--user {tag}"}))) == count
