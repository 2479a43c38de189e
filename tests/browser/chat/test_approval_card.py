from playwright.sync_api import expect

from tests.support.approvals import cancelling
from tests.support.pages.axe import violations
from tests.support.pages.chat import open_chat
from tests.support.pages.habits import double_click


def test_an_approval_survives_a_reload_two_tabs_and_a_double_click(server, provider, backend, page):
    url = server.chat(provider, **cancelling(backend)).talk_url
    chat, other = open_chat(page, url), open_chat(page.context.new_page(), url)
    provider.call(("cancel_order", {"order": 7, "reason": "<b>Late</b>"}))
    chat.say("Cancel 7")
    expect(other.find(".aivax-approval dd")).to_have_text(["7", "<b>Late</b>"])
    page.reload()
    allow = page.get_by_role("button", name="Allow")
    expect(allow).to_be_enabled()
    assert (violations(page), backend.requests) == ([], [])

    double_click(allow)
    for tab in (chat, other):
        expect(tab.find(".aivax-approval-outcome")).to_have_text("Allowed and done.")
        expect(tab.answers).to_have_text(["Echo: Cancelled."])

    provider.call(("cancel_order", {"order": 8}))
    chat.say("And 8")
    other.press("Decline")
    expect(chat.find(".aivax-approval-outcome").last).to_have_text("Declined. Nothing was done.")
    assert [request.path for request in backend.requests] == ["/orders/7/cancel"]
