from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.console import COOKIE, login_as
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


def test_support_deletes_a_memory_and_an_admin_exports_and_erases(console, new_page, server, provider):
    person = Site(server, provider).plant()
    page = new_page()
    page.context.add_cookies([{"name": COOKIE, "value": login_as(server, "support"), "url": server.url}])
    page.goto(f"{server.url}/console")
    find(page, f"{person.tag} ")
    page.get_by_role("link", name="Site · Conversations: 1 · Memories: 1").filter(has_text=person.tag).click()
    expect(page.get_by_text(f"Lives at {person.word} street")).to_be_visible()
    expect(page.get_by_role("button", name="Erase")).to_have_count(0)
    assert violations(page) == []
    confirm(page, "Delete")
    expect(page.get_by_text("remembers nothing")).to_be_visible()
    ids = [row["id"] for row in data(server.api.get(PEOPLE, params={"tag": person.tag}))]
    assert page.request.get(f"{server.url}/console/exports/person.zip?id={ids[0]}").status == 403

    page = console
    find(page, person.tag)
    assert violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert len(ZipFile(download.value.path()).read("person.jsonl").splitlines()) == 2

    set_time(server, "conversation", "updated_at", -4000 * 86_400, person_id=ids[1])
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

    page.goto(f"{server.url}/console/people/{ids[1]}")
    confirm(page, "Erase")
    page.get_by_label("Tag, email or name").fill(person.tag)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("heading", name="With this tag")).to_be_visible()
    confirm(page, "Erase")
    expect(page.get_by_role("heading", name="Newest").or_(page.get_by_text("No people yet"))).to_be_visible()
    assert traces(server, person.word) == []
