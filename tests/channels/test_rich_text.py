from tests.support import messengers
from tests.support.servers.server import data

CARD = {"title": "Mug", "price": "$9", "details": [{"label": "Stock", "value": "3"}]}


def test_cards_are_text_and_quick_replies_are_choices(server, provider, new_messenger):
    messenger = new_messenger(messengers.Zapi)
    messenger.connect(server, server.gateway(provider), allowCards=True, allowQuickReplies=True)
    card = CARD | {"url": "https://shop.example/mug"}
    provider.call(("show_cards", {"cards": [card]}), ("show_buttons", {"labels": ["Buy it", "No"]}))
    provider.say("Want it?")
    assert messenger.ask("Mugs?", 2) == [
        "*Mug*\nStock: 3\n$9\nhttps://shop.example/mug",
        "Want it?\n\n1. Buy it\n2. No",
    ]
    assert messenger.ask("1") == ["Echo: Buy it"]


def test_a_lead_is_saved_only_after_the_consent_text_was_sent(server, provider, kapso):
    form = {"whenAsked": True, "consentText": "You may call me.", "fields": [{"label": "Your shop"}]}
    kapso.connect(server, server.gateway(provider), leadForm=form, showToolCalls=False)
    details = ("save_contact_details", {"name": "Lia", "email": "lia@example.com", "field4": "Acme"})
    provider.call(("ask_contact_details", {}))
    provider.call(details)
    provider.say("Gladly.")
    assert kapso.ask("Call me", 2) == [
        "*How can we reach you?*\nPlease reply with:\n• Name\n• Email\n• Phone (optional)\n"
        "• Your shop (optional)\n\nBy sending these details, you accept the following:\nYou may call me.",
        "Gladly.",
    ]
    assert "has not seen the consent text" in provider.messages[-1]["content"]
    provider.call(details)
    assert kapso.ask("Lia, lia@example.com, Acme") == ["Echo: Saved."]
    [lead] = data(server.api.get("/api/v1/leads"))["items"]
    assert (lead["name"], lead["fields"]) == ("Lia", {"Your shop": "Acme"})
    assert lead["consentText"] == "You may call me."
