from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.chat import open_chat


def test_a_visitor_leaves_details_then_uses_cards_buttons_and_a_form(server, provider, page):
    kinds = {"allowQuickReplies": True, "allowCards": True, "allowForms": True}
    lead = {"beforeChat": "Required", "consentText": "You may contact me."}
    client = server.client(server.gateway(provider), allowAnonymous=True, leadForm=lead, **kinds)
    chat = open_chat(page, f"{server.url}/embed/{client}")
    page.get_by_label("Name").fill("Ana")
    expect(chat.input).to_be_hidden()
    page.get_by_label("Email").fill("ana@")
    page.get_by_label("You may contact me.").check()
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_label("Email")).to_be_focused()
    expect(page.get_by_label("Email")).to_have_accessible_description(
        "Enter an email address, such as name@example.com."
    )
    page.get_by_label("Email").fill("ana@example.com")
    page.keyboard.press("Enter")
    expect(chat.input).to_be_focused()

    card = {"title": "<b>Mug</b>", "price": "$9", "url": "https://shop.example/mug"}
    provider.call(("show_cards", {"cards": [card]}), ("show_buttons", {"labels": ["Return it"]}))
    provider.say("Here it is.")
    chat.say("My order?")
    expect(page.get_by_role("button", name="Return it")).to_be_visible()
    page.reload()
    expect(chat.find(".aivax-card-title")).to_have_text("<b>Mug</b>")
    expect(chat.find(".aivax-card a")).to_have_attribute("href", card["url"])

    provider.call(("show_form", {"title": "Return", "fields": [{"label": "Order", "type": "Number"}]}))
    provider.say("Tell me which.")
    page.get_by_role("button", name="Return it").press("Enter")
    expect(chat.find(".aivax-regenerate")).to_be_visible()
    expect(chat.answers.last).to_have_text("Tell me which.")
    expect(chat.find(".aivax-quick-reply")).to_have_count(0)
    page.get_by_label("Order").fill("1042")
    assert violations(page) == []
    page.get_by_role("form").get_by_role("button").click()
    expect(chat.answers.last).to_have_text("Echo: Order: 1042")
    page.reload()
    expect(chat.find(".aivax-form")).to_have_text("ReturnSent")
