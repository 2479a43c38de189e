"""Languages, themes, accessibility, typing and scrolling in the chat page."""

import time

import jwt
from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.browser import PHONE
from tests.support.pages.chat import host_page, open_chat, open_widget

COLOURS = [
    "#4f46e5",
    "white",
    "black",
    "yellow",
    "lime",
    "#777",
    "red",
    "blue",
    "#0003",
    "oklch(70% 0.4 150)",
]
# The worst contrast among the texts whose colours come from the primary one, as painted.
WORST_CONTRAST = """(colour) => {
    const chat = document.querySelector(".aivax-chat");
    chat.style.setProperty("--aivax-primary", colour);
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (...layers) => {
        for (const layer of layers) { pen.fillStyle = layer; pen.fillRect(0, 0, 1, 1); }
        const pixel = [...pen.getImageData(0, 0, 1, 1).data];
        const [r, g, b] = pixel.map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const style = (name) => getComputedStyle(document.querySelector(name));
    const own = ".aivax-user .aivax-bubble";
    const pairs = [[own, own], [".aivax-markdown a", ".aivax-markdown"]];
    return Math.min(...pairs.map(([text, ground]) => {
        const ratio = luminance(style(".aivax-chat").backgroundColor, style(ground).backgroundColor)
            / luminance(style(text).color);
        return Math.max(ratio, 1 / ratio);
    }));
}"""
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(23, 24, 28)"
SECRET = "the identity secret of these tests"


def signed(person):
    return jwt.encode({"sub": person, "exp": time.time() + 600}, SECRET)


def talk_url(server, provider, **parameters):
    return server.session(server.client(server.gateway(provider), **parameters)).talk_url


def test_the_language_follows_the_setting_or_the_browser(server, provider, new_page):
    page = new_page(locale="pt-PT", **PHONE)
    chat = open_chat(page, talk_url(server, provider))
    expect(chat.input).to_have_attribute("placeholder", "Escreva uma mensagem…")
    expect(chat.find("html")).to_have_attribute("lang", "pt-BR")
    open_chat(page, talk_url(server, provider, languageCode="es"))
    expect(chat.find(".aivax-hello")).to_have_text("¡Hola! ¿En qué podemos ayudarte?")

    open_chat(page, talk_url(server, provider, languageCode="ar"))
    expect(chat.find("html")).to_have_attribute("dir", "rtl")
    expect(chat.input).to_have_css("direction", "rtl")
    provider.say("نعم، لدينا Fern XL!\n\nIt costs 20 euros!")
    chat.input.fill("هل لديكم Fern XL؟")
    chat.press("إرسال")
    expect(chat.answers).to_have_count(1)
    assert chat.find(".aivax-send").bounding_box()["x"] < chat.input.bounding_box()["x"]
    ends_on_the_left = """(paragraphs) => paragraphs.map(({firstChild: text}) => {
        const left = (at) => {
            const range = new Range();
            range.setStart(text, at);
            range.setEnd(text, at + 1);
            return range.getBoundingClientRect().left;
        };
        return left(text.length - 1) < left(text.length - 2);
    })"""
    assert chat.answers.locator("p").evaluate_all(ends_on_the_left) == [True, False]

    chat.press("إجابة غير جيدة")
    expect(chat.find("textarea")).to_have_count(2)
    # Phones zoom in on a field whose text is under 16 px.
    sizes = chat.find("textarea").evaluate_all("(all) => all.map((box) => getComputedStyle(box).fontSize)")
    assert sizes == ["16px", "16px"]
    assert violations(page) == []


def test_themes_colours_and_custom_styles(server, provider, new_page):
    page = new_page(color_scheme="dark")
    chat = open_chat(page, talk_url(server, provider))
    provider.say("See [the guide](https://example.com/guide).")
    chat.say("Ferns?")
    expect(chat.answers).to_have_count(1)
    for scheme, background in (("dark", DARK), ("light", LIGHT)):
        page.emulate_media(color_scheme=scheme)
        expect(chat.find(".aivax-chat")).to_have_css("background-color", background)
        contrasts = {colour: page.evaluate(WORST_CONTRAST, colour) for colour in COLOURS}
        assert min(contrasts.values()) >= 4.5, contrasts
        assert violations(page) == []

    open_chat(page, talk_url(server, provider, theme="Dark"))
    expect(chat.find(".aivax-chat")).to_have_css("background-color", DARK)
    page.emulate_media(color_scheme="dark")
    styles = ".aivax-chat { --aivax-fill: rgb(1, 2, 3); } .aivax-input { letter-spacing: 2px; }"
    open_chat(page, talk_url(server, provider, theme="Light", customStyles=styles))
    expect(chat.input).to_have_css("letter-spacing", "2px")
    expect(chat.find(".aivax-chat")).to_have_css("background-color", LIGHT)
    expect(chat.find(".aivax-header .aivax-logo")).to_have_css("background-color", "rgb(1, 2, 3)")


def reach(page, name, key):
    """Presses `key` until the control with this name has the focus, then Enter."""
    for _ in range(12):
        page.keyboard.press(key)
        if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText") == name:
            return page.keyboard.press("Enter")
    raise AssertionError(f"{key} never reached {name}.")


def test_a_screen_reader_hears_a_whole_answer_once(server, provider, new_page):
    page = new_page(reduced_motion="reduce")
    suggestions = [{"label": "Light", "prompt": "Light?"}]
    chat = open_chat(page, talk_url(server, provider, suggestionButtons=suggestions, privacyNotice="Logged."))
    expect(chat.input).to_be_focused()
    assert violations(page) == []
    listen = """() => new MutationObserver((changes) =>
        changes.forEach(({addedNodes}) => addedNodes.forEach((line) => heard.push(line.textContent)))
    ).observe(document.querySelector("[aria-live=polite]"), {childList: (window.heard = [], true)})"""
    page.evaluate(listen)

    gate = provider.hold("", "Ferns like **deep** shade.")
    reach(page, "Light", "Shift+Tab")
    expect(chat.find(".aivax-typing")).to_be_visible()
    expect(chat.input).to_be_focused()
    assert page.evaluate("document.getAnimations().length") == 0
    assert violations(page) == []
    gate.release()
    expect(chat.find(".aivax-thumb")).to_have_count(2)
    assert [line.strip() for line in page.evaluate("heard")] == ["Ferns like deep shade."]
    page.reload()
    expect(chat.answers).to_have_count(1)
    assert chat.find("[aria-live=polite]").text_content() == ""


def test_the_keyboard_alone_regenerates_retries_and_starts_over(server, provider, page):
    chat = open_chat(page, talk_url(server, provider))
    provider.say("Shade.")
    chat.input.fill("Light?")
    page.keyboard.press("Enter")
    expect(chat.find(".aivax-thumb")).to_have_count(2)
    provider.refuse()
    reach(page, "Answer again", "Shift+Tab")
    expect(chat.problem).to_be_visible()
    expect(chat.input).to_be_focused()
    assert violations(page) == []
    reach(page, "Retry", "Shift+Tab")
    expect(chat.answers).to_have_text(["Echo: Light?"])
    reach(page, "New conversation", "Shift+Tab")
    assert violations(page) == []
    reach(page, "Start over", "Tab")
    expect(chat.questions).to_have_count(0)
    expect(chat.input).to_be_focused()


def test_enter_does_not_send_while_an_input_method_is_composing(server, provider, page):
    chat = open_chat(page, talk_url(server, provider))
    expect(chat.input).to_be_focused()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    keyboard.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    )
    keyboard.send("Input.insertText", {"text": "日本"})
    expect(chat.input).to_have_value("日本")
    expect(chat.find(".aivax-user")).to_have_count(0)


def test_unsent_text_survives_a_reload_and_stays_in_its_browser_and_session(server, provider, page):
    chat = open_chat(page, talk_url(server, provider))
    chat.input.fill("日本")
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.reload()
    expect(chat.input).to_have_value("日本")
    page.keyboard.type(" unsent")
    expect(chat.input).to_have_value("日本 unsent")
    assert sent
    assert not any("unsent" in frame for frame in sent)

    chat.input.fill("Private")
    open_chat(page, talk_url(server, provider))
    expect(chat.input).to_have_value("")


def test_a_long_answer_is_followed_until_the_visitor_scrolls_up(server, provider, page):
    chat = open_chat(page, talk_url(server, provider))
    chat.input.fill("Tell me all")
    gate = provider.hold("Line\n\n" * 60 + "Middle\n\n", "More\n\n" * 30 + "End")
    page.keyboard.press("Enter")
    expect(chat.draft.get_by_text("Middle")).to_be_in_viewport()
    page.mouse.move(640, 300)
    page.mouse.wheel(0, -500)
    expect(chat.find(".aivax-jump")).to_be_visible()
    scroller = chat.find(".aivax-scroller")
    place = scroller.evaluate("(box) => (box.scrollTop = 300)")
    gate.release()
    expect(chat.answers).to_contain_text("End")
    assert scroller.evaluate("(box) => box.scrollTop") == place
    chat.press("Go to the latest message")
    expect(chat.answers.get_by_text("End")).to_be_in_viewport()
    page.reload()
    expect(chat.answers).to_have_count(1)
    expect(chat.input).to_have_value("")


def test_the_widget_keeps_a_draft_for_its_writer_alone(server, provider, backend, page):
    page.add_init_script("""if (parent !== window) for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, {configurable: true, get() { throw new Error("Blocked"); }});""")
    client = server.client(server.gateway(provider), allowAnonymous=True, identitySecret=SECRET)
    shop = host_page(backend, server, f'data-client="{client}"')

    def returning(person=None):
        page.goto(shop)
        if person:
            page.evaluate("(token) => Aivax.identify(token)", signed(person))
        page.evaluate("Aivax.open()")

    def write(text):
        chat.input.fill(text)
        page.wait_for_function("(text) => Object.values(sessionStorage).join().includes(text)", arg=text)

    chat = open_widget(page, shop)
    write("Half a thought")
    returning()
    expect(chat.input).to_have_value("Half a thought")
    returning("1")
    expect(chat.input).to_have_value("")
    write("My address is")
    for stranger in ("2", None):
        returning(stranger)
        expect(chat.input).to_have_value("")
    returning("1")
    expect(chat.input).to_have_value("My address is")
    page.evaluate("Aivax.logout()")
    expect(chat.input).to_have_value("")
    assert "My address" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
