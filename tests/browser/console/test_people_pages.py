from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.console import signed_in
from tests.support.privacy import PEOPLE, Site, traces
from tests.support.servers.databases import set_time
from tests.support.servers.server import data


def confirm(page, label):
    page.get_by_role("button", name=label, exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()


def find(page, tag):
    page.get_by_role("navigation").get_by_role("link", name="People").click()
    page.get_by_label("Tag, email or name").fill(tag)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_text("2 people have this tag")).to_be_visible()


@pytest.fixture
def person(server, provider):
    """A tag that two people share: a visitor, and a caller of the API."""
    return Site(server, provider).plant()


def ids_of(server, person):
    return [row["id"] for row in data(server.api.get(PEOPLE, params={"tag": person.tag}))]


def test_support_deletes_a_memory_but_cannot_export_or_erase(page, server, person):
    signed_in(page, server, role="support")
    find(page, f"{person.tag} ")
    page.get_by_role("link", name="Site · Conversations: 1 · Memories: 1").filter(has_text=person.tag).click()
    expect(page.get_by_text(f"Lives at {person.word} street")).to_be_visible()
    expect(page.get_by_role("button", name="Erase")).to_have_count(0)
    assert violations(page) == []
    confirm(page, "Delete")
    expect(page.get_by_text("remembers nothing")).to_be_visible()
    ids = ids_of(server, person)
    assert page.request.get(f"{server.url}/console/exports/person.zip?id={ids[0]}").status == 403


def test_an_admin_exports_and_erases_everyone_with_a_tag(console, server, person):
    page = console
    find(page, person.tag)
    assert violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert len(ZipFile(download.value.path()).read("person.jsonl").splitlines()) == 2

    page.goto(f"{server.url}/console/people/{ids_of(server, person)[1]}")
    confirm(page, "Erase")
    page.get_by_label("Tag, email or name").fill(person.tag)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("heading", name="With this tag")).to_be_visible()
    confirm(page, "Erase")
    expect(page.get_by_role("heading", name="Newest").or_(page.get_by_text("No people yet"))).to_be_visible()
    assert traces(server, person.word) == []


def test_a_retention_period_is_saved_only_after_a_warning_of_what_goes(console, server, provider):
    page, session = console, server.chat(provider)
    session.ask("Long ago")
    set_time(server, "conversation", "updated_at", -4000 * 86_400, id=session.log()["id"])
    page.get_by_role("navigation").get_by_role("link", name="Privacy").click()
    page.get_by_label("Days to keep").fill("3500")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Conversations that go now, for good: 1.")).to_be_visible()
    assert violations(page) == []
    assert data(server.api.get("/api/v1/settings/privacy")) == {"retentionDays": None}
    page.get_by_role("button", name="Delete them").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert data(server.api.get("/api/v1/settings/privacy")) == {"retentionDays": 3500}
    data(server.api.patch("/api/v1/settings/privacy", json={"retentionDays": None}))
