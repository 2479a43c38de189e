from playwright.sync_api import expect

from tests.support.far_ends.loopback import Reply
from tests.support.pages.chat import host_page, open_chat, open_widget
from tests.support.pauses import outlast_timer
from tests.support.servers.databases import set_time


def test_a_backends_session_takes_its_labels_hides_its_work_and_fills_up(server, provider, backend, page):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    logo = backend.on("/logo.svg", Reply(svg, headers={"content-type": "image/svg+xml"}))
    look = {"helloLabel": "<b>Hi</b>", "textAreaPlaceholder": "Ask away", "logoImageUrl": logo}
    session = server.session(
        server.client(server.gateway(provider), {"maxMessages": 2}, showToolCalls=False, **look)
    )
    chat = open_widget(page, host_page(backend, server, f'data-talk-url="{session.talk_url}"'))
    expect(chat.find(".aivax-hello")).to_have_text("<b>Hi</b>")
    expect(chat.input).to_have_attribute("placeholder", "Ask away")
    expect(chat.find(".aivax-welcome img")).to_have_js_property("naturalWidth", 9)

    provider.say("Yes.", reasoning="Private thoughts.")
    chat.say("One")
    expect(chat.answers).to_have_text(["Yes."])
    expect(chat.find(".aivax-reasoning")).to_have_count(0)
    expect(chat.problem).to_contain_text("length limit")
    chat.press("Start a new conversation")
    expect(chat.answers).to_have_count(0)
    chat.say("Two")
    expect(chat.answers).to_have_text(["Echo: Two"])


def test_an_answer_cut_by_a_crash_shows_as_interrupted_and_can_be_retried(new_server, provider, page):
    server = new_server()
    session = server.chat(provider)
    chat = open_chat(page, session.talk_url)
    provider.hold("Half an")
    chat.say("Hi")
    expect(chat.draft).to_contain_text("Half an")
    server.kill()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    set_time(server, "turn", "lease_until", -1)
    server.start()
    expect(chat.problem).to_contain_text("interrupted")
    chat.press("Retry")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    assert session.history() == [("user", "Hi"), ("assistant", "Echo: Hi")]


def test_a_page_that_stays_open_outlasts_the_expiry_of_unused_state(new_server, provider, page):
    server = new_server(REFLEX_REDIS_TOKEN_EXPIRATION=1)
    chat = open_chat(page, server.chat(provider).talk_url)
    chat.say("One")
    expect(chat.answers).to_have_text(["Echo: One"])
    outlast_timer(2)
    chat.say("Two")
    expect(chat.answers).to_have_text(["Echo: One", "Echo: Two"])
