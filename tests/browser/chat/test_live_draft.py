from playwright.sync_api import expect

from tests.support.pages.chat import open_chat


def test_a_page_that_misses_an_update_still_shows_the_exact_answer(server, provider, page):
    dropped = []

    def relay(socket):
        far_end = socket.connect_to_server()

        def pass_on(frame):
            if not dropped and frame.startswith('42/_event,["draft",') and "ferns" in frame:
                dropped.append(frame)
            else:
                socket.send(frame)

        far_end.on_message(pass_on)

    page.route_web_socket("**/_event/**", relay)
    chat = open_chat(page, server.chat(provider).talk_url)
    gate = provider.hold("🌿 Two ferns", " 🌱 **grow**.")
    chat.say("Which?")
    while not dropped:
        page.wait_for_timeout(20)
    gate.release()
    expect(chat.answers).to_have_text(["🌿 Two ferns 🌱 grow."])

    gate = provider.hold("🌿🌿 One *fe", "rn* 🌱 grows.")
    chat.say("And now?")
    expect(chat.draft).to_have_text("🌿🌿 One fe")
    gate.release()
    expect(chat.answers.last).to_have_text("🌿🌿 One fern 🌱 grows.")
    expect(chat.answers.last.locator("em")).to_have_text("fern")
