import csv
import io
from zipfile import ZipFile

import pytest

from aivax_app.ui.console.pages.desk.inbox import Inbox
from aivax_app.ui.console.pages.personal_data.leads import Leads
from tests.support.jobs import set_webhook
from tests.support.pages.console import Screen
from tests.support.privacy import PEOPLE, traces, unique_word, visitor_key
from tests.support.servers.databases import set_time, stored_text
from tests.support.servers.server import CLIENTS, data, eventually

LEADS = "/api/v1/leads"
CONSENT = "You may contact me."
FORM = {"consentText": CONSENT, "fields": [{"label": "Company"}]}
ANA = {"name": "Ana Lima", "email": "ana@example.com"}


def visit(server, provider, **form):
    return server.session(server.client(server.gateway(provider), leadForm=FORM | form, phoneRegion="US"))


def leave(session, values, route="lead-form", consent=CONSENT):
    path = f"/chat/{visitor_key(session)}/{route}"
    return session.server.http.post(path, json={"values": values, "consent": consent})


def leads_of(session, **query):
    return data(session.server.api.get(LEADS, params={"chatClient": session.client_id} | query))["items"]


@pytest.mark.parametrize(
    ("parameters", "field"),
    [
        ({"leadForm": {"whenAsked": True}}, "leadForm.consentText"),
        ({"leadForm": {"fields": [{"label": "EMAIL"}]}}, "leadForm.fields"),
        ({"leadForm": dict.fromkeys(("name", "email", "phone"), "Off")}, "leadForm.fields"),
        ({"phoneRegion": "UK"}, "phoneRegion"),
    ],
)
def test_a_form_that_cannot_work_is_not_saved(server, provider, parameters, field):
    body = {"name": "Site", "aiGatewayId": server.gateway(provider), "clientParameters": parameters}
    [problem] = server.api.post(CLIENTS, json=body).json()["details"]
    assert problem["field"] == f"clientParameters.{field}"


def test_a_lead_is_saved_once_with_the_consent_that_was_shown(server, provider, backend):
    set_webhook(server, backend.on("/hook", {}))
    session = visit(server, provider, beforeChat="Required")
    asking = f"/chat/{visitor_key(session)}/lead-form"
    form = server.http.get(asking, headers={"accept-language": "es"}).json()["form"]
    assert [field["label"] for field in form["fields"]] == [
        "Nombre",
        "Correo electrónico",
        "Teléfono",
        "Company",
    ]
    for consent in (None, "An older text."):
        assert [one["field"] for one in leave(session, ANA, consent=consent).json()["problems"]] == [
            "consent"
        ]
    assert leads_of(session) == []

    for _ in range(2):
        assert leave(session, ANA | {"phone": "(201) 555-0123", "Company": "Acme"}).status_code == 200
    [lead] = leads_of(session)
    saved = {"phone": "+12015550123", "fields": {"Company": "Acme"}, "consentText": CONSENT}
    assert (ANA | saved | {"source": "BeforeChat"}).items() <= lead.items()
    assert server.http.get(asking).json() == {"form": None}
    assert data(server.api.get(f"{PEOPLE}/{lead['personId']}"))["leads"] == [lead]
    event = eventually(lambda: backend.requests)[0].json["event"]
    assert event["name"] == "lead.captured"
    assert (lead | {"sessionId": session.id}).items() <= event["data"].items()
    with Screen(server, Inbox, f"/console/inbox/{session.id}") as inbox:
        assert inbox.shown["current"]["name"] == "Ana Lima"
        assert ["Company", "Acme"] in inbox.shown["details"]
    with Screen(server, Leads, "/console/leads") as page:
        assert page.shown["rows"][0]["about"] == "ana@example.com · +12015550123 · Acme"


def test_the_assistant_asks_once_and_never_reads_the_details(server, provider):
    session = visit(server, provider, whenAsked=True)
    assert leave(session, ANA).status_code == 403
    provider.call(("ask_contact_details", {}))
    [form] = session.ask("Call me")["richReplies"]
    assert leave(session, ANA, f"forms/{form['id']}").json() == {"text": "I have left my contact details."}
    provider.call(("ask_contact_details", {}))
    assert "richReplies" not in session.ask("Thanks")
    assert "ana@" not in str([provider.calls, session.log()])
    assert [lead["source"] for lead in leads_of(session)] == ["Assistant"]


def test_one_address_joins_nobody_and_goes_with_each_person(server, provider):
    word, own_name = unique_word(), unique_word()
    first = visit(server, provider, whenAsked=True)
    second = server.session(first.client_id, tag=f"{word}@example.com")
    left = [
        data(
            one.post(
                "lead", json={"values": {"name": name, "email": f"{word}@example.com"}, "consent": CONSENT}
            )
        )
        for one, name in ((first, own_name), (second, "Second"))
    ]
    people = data(server.api.get(PEOPLE, params={"email": f"{word}@example.com"}))
    assert [person["tag"] for person in people] == [f"{word}@example.com", None]
    assert leads_of(first, limit=1) + leads_of(first, before=left[1]["id"]) == left[::-1]

    who = {"personId": left[0]["personId"]}
    copy = ZipFile(io.BytesIO(server.api.post(f"{PEOPLE}/export", json=who).content)).read("lead.jsonl")
    assert (own_name.encode() in copy, b"Second" in copy) == (True, False)
    server.api.post(f"{PEOPLE}/erase", json=who).raise_for_status()
    assert traces(server, own_name) == []
    assert leads_of(second) == left[1:]


def test_the_csv_holds_no_formula(server, provider):
    session = visit(server, provider, beforeChat="Optional", fields=[{"label": "=Sum"}])
    leave(session, {"name": "=1+1", "email": "ana@example.com", "phone": "2015550123", "=Sum": "@x"})
    reply = server.api.get(f"{LEADS}/export.csv", params={"chatClient": session.client_id})
    [row] = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
    cells = {"name": "'=1+1", "phone": "'+12015550123", "'=Sum": "'@x", "consent_text": CONSENT}
    assert cells.items() <= row.items()
    assert "leads.exported" in stored_text(server)


def test_leads_are_limited_and_obey_retention(server, provider):
    session = visit(server, provider, beforeChat="Optional")
    statuses = [leave(session, ANA | {"Company": str(number)}).status_code for number in range(11)]
    assert statuses == [200] * 10 + [429]
    set_time(server, "lead", "created_at", -3 * 86_400)
    set_time(server, "conversation", "updated_at", -3 * 86_400)
    server.api.patch("/api/v1/settings/privacy", json={"retentionDays": 2}).raise_for_status()
    eventually(lambda: leads_of(session) == [])
