"""The console speaks its reader's language, and not a validator's or the database's."""

import re

import pytest

from aivax_app.ui.console.pages.accounts.audit import AuditTrail
from aivax_app.ui.console.pages.chat.client_sessions import ClientSessions
from aivax_app.ui.console.pages.gateway.settings_history import SettingsHistory
from aivax_app.ui.console.pages.transcripts.conversations import Conversations
from tests.support.pages.console import Screen
from tests.support.privacy import PEOPLE
from tests.support.servers.server import GATEWAYS, data


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"name": ""}, "This field is required."),
        ({"name": "x" * 1000}, r"Use at most \d+ characters."),
        ({"name": 5}, "Enter text."),
        ({"parameters": {"temperature": 3}}, "Enter 2 or less."),
        ({"parameters": {"temperature": "warm"}}, "Enter a number."),
        ({"parameters": {"skills": ["one"]}}, "This is not an id."),
        ({"parameters": {"queryStrategy": "Guess"}}, "Choose one of: 'Auto', .*'."),
    ],
)
def test_a_refusal_says_what_to_enter(server, provider, changed, message):
    refusal = server.api.patch(f"{GATEWAYS}/{server.gateway(provider)}", json=changed)
    assert refusal.status_code == 400
    assert re.fullmatch(message, refusal.json()["details"][0]["message"])


def test_a_refusal_is_translated_with_its_limit_and_its_field(server, provider):
    path = f"/console/clients/{server.client(server.gateway(provider))}/sessions"
    with Screen(server, ClientSessions, path, language="pt") as page:
        assert "Use no máximo" in str(page.save("create", tag="x" * 5000))
    with Screen(server, Conversations, "/console/conversations?from=soon", language="pt") as page:
        assert page.shown["listed"]["problem"].endswith(": Digite uma data, como 2030-12-31.")


def test_history_names_a_deleted_skill_in_words(server, provider):
    skill = {"slug": "short-lived", "description": "Soon gone.", "instructions": "Be kind."}
    skill_id = data(server.api.post("/api/v1/skills", json=skill))["id"]
    gateway = server.gateway(provider)
    for skills in ([skill_id], []):
        data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"skills": skills}}))
    data(server.api.delete(f"/api/v1/skills/{skill_id}"))
    with Screen(server, SettingsHistory, f"/console/gateways/{gateway}/history") as page:
        assert "Deleted skill" in str(page.shown)
        assert skill_id not in str(page.shown)


def test_audit_details_are_in_the_readers_language(server, provider):
    gateway = server.gateway(provider)
    data(server.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"temperature": 1}}))
    server.session(server.client(gateway), tag="audited")
    data(server.api.post(f"{PEOPLE}/erase", json={"tag": "audited"}))
    data(server.api.patch("/api/v1/settings/privacy", json={"retentionDays": 3000}))
    with Screen(server, AuditTrail, "/console/audit", language="pt") as page:
        retention, erasure, _, edit = page.shown["rows"][:4]
    assert (retention["target"], retention["detail"]) == ("Retenção", "Dias de retenção")
    assert erasure["detail"] == "Pessoas: 1, Conversas: 0, Sessões: 1, Arquivos: 0, Correções: 0"
    assert edit["detail"].endswith("Temperatura")
