import json

from playwright.sync_api import expect

from tests.support.pages.console import COOKIE, admin_login, login_as

IMPORT = "/console/skills/files/import"
EXPORT = "/console/skills/files/skills.jsonl"


def test_skills_are_written_imported_exported_and_deleted(console):
    page = console
    page.get_by_role("navigation").get_by_role("link", name="Skills").click()
    page.get_by_role("link", name="New skill").click()
    for label, value in {"Slug": "two words", "Description": "Ferns.", "Instructions": "Mist."}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("with no spaces")).to_be_visible()
    page.get_by_label("Slug", exact=True).fill("fern-misting")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="fern-misting")).to_be_visible()
    page.get_by_label("Tools", exact=True).fill("water")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Skills").click()
    content = b'{"slug": "repotting", "description": "Pots.", "instructions": "Gently."}\n{"slug": "x"}'
    page.locator("[type=file]").set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": content}
    )
    expect(page.get_by_text("1 added, 0 replaced, 1 skipped.")).to_be_visible()
    expect(page.get_by_text("Line 2: description: This field is required.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    exported = {row["slug"]: row for row in map(json.loads, download.value.path().read_bytes().splitlines())}
    assert exported["fern-misting"]["options"]["allowedToolsNames"] == ["water"]

    page.get_by_role("link", name="repotting").click()
    page.get_by_role("button", name="Delete").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("link", name="fern-misting")).to_be_visible()
    expect(page.get_by_role("link", name="repotting")).to_have_count(0)


def test_the_file_routes_check_login_role_origin_and_size(server):
    admin = server.client_with({"Cookie": f"{COOKIE}={admin_login(server)}"})
    agent = server.client_with({"Cookie": f"{COOKIE}={login_as(server, 'support')}"})
    for client, status in ((server.http, 401), (agent, 403)):
        assert client.post(IMPORT, content=b"{}").status_code == client.get(EXPORT).status_code == status
    assert admin.post(IMPORT, content=b"{}", headers={"Origin": "https://example.com"}).status_code == 403
    assert admin.post(IMPORT, content=b" " * 20_000_001).status_code == 413
