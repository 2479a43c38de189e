"""An admin and a new colleague, each in a browser of their own."""

from playwright.sync_api import expect

from tests.browser.console.test_console import confirm, fill, press
from tests.support.pages.axe import violations
from tests.support.pages.browser import PHONE
from tests.support.pages.console import ADMIN, COOKIE, login_as, signed_in

EMAIL = "night-desk@example.com"


def test_a_colleague_joins_by_a_link_that_works_once(server, page, new_page):
    signed_in(page, server, "/console/team")
    fill(page, {"Email": EMAIL})
    page.get_by_label("Role").select_option("operator")
    press(page, "Create invitation link")
    link = page.locator(".copyable code").inner_text()
    assert violations(page) == []

    theirs = new_page(**PHONE, color_scheme="dark")
    theirs.goto(link)
    expect(theirs.get_by_label("Email")).to_have_value(EMAIL)
    fill(theirs, {"Your name": "Night", "Password": "a first long password"})
    assert violations(theirs) == []
    press(theirs, "Join")
    theirs.wait_for_url("**/console")
    theirs.goto(link)
    expect(theirs.get_by_text("This link has been used")).to_be_visible()


def test_a_member_changes_their_password_only_with_the_current_one(server, new_page):
    theirs = signed_in(new_page(**PHONE, color_scheme="dark"), server, "/console/account", "operator")
    fill(theirs, {"Current password": "wrong", "New password": "a second long password"})
    press(theirs, "Change password")
    expect(theirs.get_by_text("This is not your current password.")).to_be_visible()
    assert violations(theirs) == []
    fill(theirs, {"Current password": ADMIN["password"]})
    press(theirs, "Change password")
    expect(theirs.get_by_label("New password")).to_have_value("")


def test_a_new_role_and_a_removal_reach_the_members_open_page_and_the_audit_trail(server, page, new_page):
    email, theirs = "leaving@example.com", new_page()
    login = login_as(server, "operator", email=email)
    theirs.context.add_cookies([{"name": COOKIE, "value": login, "url": server.url}])
    theirs.goto(f"{server.url}/console/account")
    fill(theirs, {"Your name": "Night desk"})
    press(theirs, "Save")
    fill(theirs, {"Current password": ADMIN["password"], "New password": "a second long password"})
    press(theirs, "Change password")
    expect(theirs.get_by_label("New password")).to_have_value("")
    theirs.goto(f"{server.url}/console/gateways")
    expect(theirs.get_by_text("Fernleaf assistant")).to_be_visible()
    signed_in(page, server, "/console/team")
    page.get_by_role("link", name="Night desk").click()
    expect(page.get_by_role("heading", name="Night desk")).to_be_visible()
    page.get_by_label("Role").select_option("support")
    press(page, "Change role")
    expect(theirs.get_by_text("Your role does not allow this.")).to_be_visible()
    assert violations(page) == []
    confirm(page, "Remove")
    theirs.wait_for_url("**/console/login*")

    page.get_by_role("link", name="Audit trail").click()
    fill(page, {"Search": email})
    press(page, "Search")
    expect(page.locator(".audit-entry")).to_have_count(6)
    expect(page.locator(".audit-entry").first).to_contain_text("Member removed")
    assert violations(page) == []
