from playwright.sync_api import expect

from tests.support.chat import open_chat


def test_the_chat_page_keeps_to_its_budget(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    expect(chat.input).to_be_editable()
    transferred = page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)")
    assert 0 < transferred <= 170_000
