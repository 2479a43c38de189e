"""The navigation, and the box that jumps to any page, section or record."""

import re

from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.browser import PHONE
from tests.support.pages.console import signed_in

NAME = "Jardim <b>Botânico</b>"


def find(page, typed):
    page.keyboard.press("ControlOrMeta+k")
    page.keyboard.type(typed)
    return page.get_by_role("dialog").get_by_role("option")


def test_members_jump_by_keyboard_and_by_touch(server, provider, new_page):
    client = server.client(server.gateway(provider, name="Ferns"), name=NAME)
    session = server.session(client)
    session.ask("Where is my cactus?")
    page = signed_in(new_page(viewport={"width": 1280, "height": 720}), server)
    every_link_fits(page)
    keys_move_through_the_results(page)
    a_section_opens_and_unsaved_work_is_asked_about(page, client)
    an_id_or_a_phrase_leads_to_a_conversation(page, session)
    support_taps_in_portuguese(signed_in(new_page(**PHONE, locale="pt-BR"), server, role="support"))


def every_link_fits(page):
    menu = page.get_by_role("navigation", name="Console")
    expect(menu.get_by_role("link", name="Audit trail")).to_be_visible()
    expect(menu.locator("[aria-current=page]")).to_have_text("Home")
    assert menu.evaluate(
        "(nav) => [nav.scrollHeight - nav.clientHeight, nav.scrollWidth - nav.clientWidth]"
    ) == [0, 0]


def keys_move_through_the_results(page):
    button, box = page.get_by_role("button", name="Jump to"), page.get_by_role("combobox", name="Jump to")
    button.click()
    options = page.get_by_role("dialog").get_by_role("option")
    for typed, first in {
        "smtp": "Email",
        "SENHA": "Your account",
        "orcamento": "Budget",
        "botanico": NAME,
    }.items():
        box.fill(typed)
        expect(options.first).to_contain_text(first)
    page.keyboard.press("ArrowUp")
    expect(options.last).to_have_attribute("aria-selected", "true")
    expect(box).to_have_attribute("aria-activedescendant", options.last.get_attribute("id"))
    assert not violations(page)
    page.keyboard.press("Escape")
    expect(button).to_be_focused()


def a_section_opens_and_unsaved_work_is_asked_about(page, client):
    find(page, "office hours jardim\n")
    expect(page).to_have_url(re.compile(f"/clients/{client}#office-hours$"))
    expect(page.locator('[data-group="Office hours"] > summary')).to_be_focused()

    expect(find(page, "appearance").first).to_contain_text(NAME)
    page.keyboard.press("Enter")
    page.get_by_label("Name", exact=True).fill("Unsaved")
    find(page, "install\n")
    expect(page.get_by_role("tab", name="Install")).to_have_attribute("aria-selected", "true")

    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda question: question.dismiss())
        find(page, "telegram\n")
    assert asked.value.message == "Leave without saving your changes?"
    expect(page.get_by_label("Name", exact=True)).to_have_value("Unsaved")
    page.once("dialog", lambda question: question.accept())
    find(page, "telegram\n")
    expect(page).to_have_url(re.compile(f"/clients/{client}/messengers$"))
    expect(page.get_by_text("Not set up").first).to_be_visible()


def an_id_or_a_phrase_leads_to_a_conversation(page, session):
    conversation = session.log()["id"]
    find(page, f" {conversation.upper()}\n")
    expect(page.get_by_text("Echo: Where is my cactus?")).to_be_visible()

    page.get_by_role("navigation", name="Console").get_by_role("link", name="Inbox").click()
    expect(page.get_by_label("Search the inbox")).to_be_visible()
    # Outside the box, "?" and "/" are keys of the inbox.
    expect(find(page, "?cactus /&")).to_have_text(["Search the conversations for “?cactus /&”"])
    expect(page.get_by_text("No page, setting or name matches.")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Search conversations")).to_have_value("?cactus /&")
    expect(page.locator(f'a[href*="{conversation}"]')).to_be_visible()


def support_taps_in_portuguese(page):
    expect(page.locator("main h1")).to_be_visible()
    page.get_by_role("button", name="Menu").tap()
    expect(page.get_by_role("navigation").get_by_role("group")).to_have_text([re.compile("^Análises")])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Ir para").tap()
    page.get_by_role("combobox", name="Ir para").fill("password")
    page.get_by_role("option", name="Sua conta").tap()
    expect(page).to_have_url(re.compile("/console/account$"))
