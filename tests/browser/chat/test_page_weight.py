from playwright.sync_api import expect

from tests.support.pages.chat import open_chat


def test_the_chat_page_is_light_and_carries_nothing_of_the_console(server, provider, page):
    heard, scripts = [], []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(frame)))
    page.on("response", lambda response: response.url.endswith(".js") and scripts.append(response))
    # What browsers ask for over plain http, and the heavier of the two.
    page.set_extra_http_headers({"Accept-Encoding": "gzip"})
    chat = open_chat(page, server.chat(provider).talk_url)
    expect(chat.input).to_be_editable()
    expect(chat.find(".aivax-hello")).to_be_visible()
    transferred = page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)")
    assert 0 < transferred + len("".join(heard).encode()) <= 57_000

    chat.say("Hello")
    expect(chat.answers).to_have_text(["Echo: Hello"])
    assert "Write a message" not in "".join(heard)
    assert "user-agent" not in "".join(heard)
    for received in ("".join(heard), "".join(script.text() for script in scripts)):
        assert "chat_state" in received
        assert "console_state" not in received
        assert "/console" not in received
