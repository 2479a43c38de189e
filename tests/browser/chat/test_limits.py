from playwright.sync_api import expect

from tests.support.pages.chat import open_chat

SCRIPT = """
    AivaxChat.on("message", ({role, text}) => (window.heard ??= []).push(`${role}: ${text}`));
    AivaxChat.on("error", ({code}) => (window.code = code));
    AivaxChat.send("One");
"""


def test_limits_hold_on_the_socket_as_on_the_api_and_scripts_hear_of_them(server, provider, page):
    limits = {"maxMessageLength": 10, "tokensPerDay": 10}
    client = server.client(server.gateway(provider), limits, allowAnonymous=True, customScripts=SCRIPT)
    session = server.session(client)
    assert session.send("x" * 11).status_code == 413
    chat = open_chat(page, f"{server.url}/embed/{client}")
    expect(chat.answers).to_have_text(["Echo: One"])
    assert page.evaluate("heard") == ["user: One", "assistant: Echo: One"]
    for text, notice, code in (("x" * 11, "10 characters", "too_large"), ("Two", "for today", "daily_limit")):
        chat.say(text)
        expect(chat.problem).to_contain_text(notice)
        expect(chat.input).to_have_value(text)
        page.wait_for_function(f"window.code == '{code}'")
    assert session.send("Two").status_code == 429


def test_a_message_written_while_the_server_is_down_arrives_once_in_each_tab(new_server, provider, page):
    server = new_server()
    session = server.chat(provider)
    chat, other = open_chat(page, session.talk_url), open_chat(page.context.new_page(), session.talk_url)
    chat.say("One")
    expect(other.answers).to_have_text(["Echo: One"])
    server.kill()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    chat.say("Two")
    server.start()
    for tab in (chat, other):
        expect(tab.answers).to_have_text(["Echo: One", "Echo: Two"])
        expect(tab.questions).to_have_text(["One", "Two"])
    expect(chat.input).to_have_value("")
    assert len(provider.calls) == 2
