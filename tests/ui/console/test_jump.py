"""What the quick jump tells each role."""

from uuid import uuid4

from aivax_app.ui.console.jump import synonyms
from aivax_app.ui.console.pages import PAGES
from aivax_app.ui.console.pages.chat import clients
from aivax_app.ui.console.pages.gateway import gateways
from tests.support.knowledge import searchable_collection
from tests.support.pages.console import COOKIE, admin_login, login_as
from tests.support.suites import Suite


def test_a_role_is_told_only_of_what_it_may_open(server, provider):
    gateway = server.gateway(provider, name="Ferns")
    client = server.client(gateway, name="Garden")
    session = server.session(client)
    session.ask("Hello")
    conversation = session.log()["id"]
    collection = searchable_collection(server, [{"name": "Shade", "contents": "Ferns like shade."}])
    suite = Suite(server, {"prompt": "Hello", "expect": {"contains": ["Hello"]}}, name="Greetings")
    run = suite.run(gateway)["id"]
    named = {
        gateway: f"/console/gateways/{gateway}",
        client: f"/console/clients/{client}",
        collection: f"/console/knowledge/{collection}",
        suite.id: f"/console/test-suites/{suite.id}",
    }
    of_support = dict.fromkeys([conversation, session.id], f"/console/conversations/{conversation}")
    of_operators = of_support | named | {run: f"/console/test-suites/{suite.id}/runs/{run}"}

    for role, pages, by_id in (
        ("support", {"inbox"}, of_support),
        ("operator", {"inbox", "budget", "gateways/new"}, of_operators),
        ("admin", {"inbox", "budget", "gateways/new", "email", "webhooks/new"}, of_operators),
    ):
        login = admin_login(server) if role == "admin" else login_as(server, role)
        http = server.client_with({"Cookie": f"{COOKIE}={login}"})
        told = http.get("/console/jump").json()
        offered = {page["to"].removeprefix("/console/") for page in told["pages"]}
        assert offered & {"inbox", "budget", "gateways/new", "email", "webhooks/new"} == pages
        listed = {record["to"] for kind in told["kinds"] for record in kind["records"]}
        assert not listed if role == "support" else listed >= set(named.values())
        found = {one: http.get(f"/console/jump/{one}").json()["found"] for one in [*of_operators, uuid4()]}
        assert {one: record["to"] for one, record in found.items() if record} == by_id


def test_every_synonym_belongs_to_a_page_or_a_card():
    assert synonyms.OF_PAGES.keys() | synonyms.OF_FORMS.keys() <= {page.route for page in PAGES}
    assert synonyms.OF_CARDS.keys() <= gateways.SECTIONS.keys() | clients.SECTIONS.keys()
