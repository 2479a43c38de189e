from playwright.sync_api import expect

from tests.support.pages.chat import open_chat
from tests.support.servers.server import CLIENTS


def test_an_answer_goes_on_through_a_reload(server, provider, page):
    session = server.chat(provider)
    chat = open_chat(page, session.talk_url)
    gate = provider.hold("**Ferns** like ", "shade. <img src=x>")
    chat.say("<b>Light?</b>")
    expect(chat.draft.locator("strong")).to_have_text("Ferns")
    page.reload()
    expect(chat.draft).to_contain_text("Ferns like")
    gate.release()
    expect(chat.answers).to_have_text(["Ferns like shade. <img src=x>"])
    expect(chat.questions).to_have_text(["<b>Light?</b>"])
    assert len(provider.calls) == 1


def test_an_answer_is_stopped_and_the_next_one_comes(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    provider.hold("Water it ", "weekly.")
    chat.say("Water?")
    expect(chat.draft).to_contain_text("Water it")
    chat.press("Stop")
    expect(chat.find(".aivax-note")).to_have_text("Stopped")
    chat.say("Soil?")
    expect(chat.answers.last).to_have_text("Echo: Soil?")


def test_a_failed_answer_hides_its_cause_and_is_retried(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    provider.refuse()
    chat.say("Soil?")
    expect(chat.problem).to_contain_text("could not answer")
    assert "API key" not in page.content()
    provider.say("Peat-free.")
    chat.press("Retry")
    expect(chat.answers.last).to_have_text("Peat-free.")
    expect(chat.questions).to_have_count(1)


def test_reasoning_is_folded_until_asked_for(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    provider.say("Peat-free.", reasoning="They ask about soil.")
    chat.say("Soil?")
    expect(chat.answers).to_have_text(["Peat-free."])
    expect(chat.find(".aivax-reasoning p")).to_be_hidden()
    chat.find(".aivax-reasoning summary").click()
    expect(chat.find(".aivax-reasoning p")).to_be_visible()


def test_starting_over_empties_the_conversation(server, provider, page):
    session = server.chat(provider)
    session.ask("Light?")
    chat = open_chat(page, session.talk_url)
    expect(chat.questions).to_have_count(1)
    chat.press("New conversation")
    chat.press("Start over")
    expect(chat.questions).to_have_count(0)
    assert session.history() == []


def test_a_refused_message_is_kept_and_an_ended_link_says_so(server, provider, page):
    client = server.client(server.gateway(provider), {"messagesPerHour": 1})
    chat = open_chat(page, server.session(client).talk_url)
    chat.say("x" * 20_001)
    expect(chat.problem).to_contain_text("20,000 characters")
    expect(chat.input).to_have_value("x" * 20_001)
    chat.say("One")
    expect(chat.answers).to_have_text(["Echo: One"])
    chat.say("Two")
    expect(chat.problem).to_contain_text("hourly message limit")
    expect(chat.input).to_have_value("Two")
    server.api.delete(f"{CLIENTS}/{client}").raise_for_status()
    expect(chat.find("h1")).to_have_text("This chat link has expired")


def test_the_preview_takes_a_look_but_no_script(server, page):
    policy = server.http.get("/embed/preview").headers["content-security-policy"]
    assert policy == "frame-ancestors 'self'"
    page.goto(f"{server.url}/demo")
    page.evaluate("""() => {
        const frame = Object.assign(document.createElement("iframe"), {src: "/embed/preview", id: "preview"});
        const parameters = {helloLabel: "Draft", customScripts: "parent.ran = true"};
        addEventListener("message", ({data, source}) =>
            data.type === "aivax:preview-ready" && source.postMessage({type: "aivax:preview", parameters}));
        document.body.prepend(frame);
    }""")
    expect(page.frame_locator("#preview").locator(".aivax-hello")).to_have_text("Draft")
    assert page.evaluate("window.ran") is None
    page.evaluate(
        "preview.contentWindow.postMessage({type: 'aivax:preview', parameters: {languageCode: 'es'}})"
    )
    expect(page.frame_locator("#preview").locator(".aivax-hello")).to_contain_text("¡Hola!")
