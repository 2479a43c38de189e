"""What the widget draws in its host's page."""

import pytest
from playwright.sync_api import expect

from tests.support.pages.axe import violations
from tests.support.pages.browser import PHONE
from tests.support.pages.customer_site import Host, chat_in, events

HOSTILE_STYLES = """<style>
  body *, aivax-widget { font: 40px/3 serif !important; color: red !important; opacity: .2 !important }
  aivax-widget, button, iframe, div { display: none !important; transform: scale(3) !important }
  aivax-widget::before { content: "leak" !important; display: block !important }
</style>"""

CONTRAST = """(element) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    const [low, high] = ["color", "backgroundColor"].map((name) => {
        for (canvas.fillStyle of ["white", getComputedStyle(element)[name]]) canvas.fillRect(0, 0, 1, 1);
        const pixel = [...canvas.getImageData(0, 0, 1, 1).data];
        const [r, g, b] = pixel.map((v) => ((v / 255 + .055) / 1.055) ** 2.4);
        return .2126 * r + .7152 * g + .0722 * b + .05;
    }).sort((a, b) => a - b);
    return high / low;
}"""


@pytest.fixture
def host(backend, server):
    return Host(backend, server)


@pytest.fixture
def public(server, provider):
    gateway = server.gateway(provider)
    return lambda **parameters: server.client(gateway, allowAnonymous=True, **parameters)


def test_the_launcher_takes_its_corner(host, public, page):
    for direction, setting, attribute, x in (
        ("ltr", "Auto", "", 1204),
        ("rtl", "Auto", "", 20),
        ("ltr", "Left", "", 20),
        ("rtl", "Right", "", 1204),
        ("ltr", "Right", 'data-position="left"', 20),
    ):
        page.goto(host.page(host.tag(public(launcherPosition=setting), attribute), direction))
        assert page.locator(".launcher").bounding_box() == {"x": x, "y": 724, "width": 56, "height": 56}


def test_the_launcher_is_readable_in_any_colour(host, public, page):
    colours = ["white", "black", "yellow", "#777", "#757575", "red", "#00f2", "oklch(0.7 0.15 150)"]
    page.goto(host.page("".join(host.tag(public(primaryColor=colour)) for colour in colours)))
    expect(page.locator(".launcher")).to_have_count(len(colours))
    assert min(launcher.evaluate(CONTRAST) for launcher in page.locator(".launcher").all()) >= 4.5


def test_the_greeting_follows_the_theme_and_shows_until_it_is_answered(host, public, page):
    light, dark = "rgb(255, 255, 255)", "rgb(23, 24, 28)"
    for theme, colours in (("Light", [light, light]), ("Dark", [dark, dark]), ("Auto", [light, dark])):
        page.goto(host.page(host.tag(public(theme=theme, launcherGreeting="Need <b>help</b>?"))))
        for scheme, colour in zip(("light", "dark"), colours, strict=True):
            page.emulate_media(color_scheme=scheme)
            expect(page.locator(".greeting")).to_have_css("background-color", colour)
    assert violations(page) == []
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator(".launcher")).to_be_focused()
    page.reload()
    expect(page.locator(".launcher")).to_be_visible()
    expect(page.locator(".greeting")).to_have_count(0)

    page.goto(host.page(host.tag(public(launcherGreeting="Sale <b>today</b>"))))
    page.get_by_role("button", name="Sale <b>today</b>").click()
    expect(chat_in(page).input).to_be_focused()
    expect(page.locator(".greeting")).to_have_count(0)


def test_styles_cross_in_neither_direction(host, public, page):
    client = public(launcherGreeting="Hello", customStyles="p, .launcher { color: lime }")
    page.goto(host.page(f'{HOSTILE_STYLES}<p class="launcher panel" id="own">Ours</p>{host.tag(client)}'))
    launcher = page.get_by_role("button", name="Open chat")
    assert launcher.bounding_box() == {"x": 1204, "y": 724, "width": 56, "height": 56}
    expect(page.get_by_role("button", name="Hello")).to_have_css("font-size", "15px")
    expect(page.locator("aivax-widget")).to_have_css("opacity", "1")
    assert page.locator("aivax-widget").bounding_box()["height"] == 0
    launcher.click()
    expect(chat_in(page).input).to_be_visible()
    expect(page.locator("#own")).to_have_css("position", "static")
    assert page.evaluate("[document.styleSheets.length, document.adoptedStyleSheets.length]") == [1, 0]


def test_it_works_by_keyboard_under_a_strict_policy(server, host, public, page):
    policy = (
        f"default-src 'none'; script-src 'self' {server.url}; connect-src {server.url}; "
        f"frame-src {server.url}; require-trusted-types-for 'script'"
    )
    body = f"<button id=help>Help</button>{host.tag(public())}"
    page.goto(host.page(body, headers={"content-security-policy": policy}))
    launcher, chat = page.locator(".launcher"), chat_in(page)
    expect(launcher).to_have_css("position", "fixed")
    page.emulate_media(reduced_motion="reduce")
    expect(page.locator(".panel")).to_have_css("transition-duration", "0s")

    launcher.press("Enter")
    expect(chat.input).to_be_focused()
    page.keyboard.type("Hi\n")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    page.keyboard.press("Escape")
    expect(launcher).to_be_focused()
    expect(launcher).to_have_attribute("aria-expanded", "false")

    page.evaluate("help.onclick = Aivax.open")
    page.locator("#help").press("Enter")
    expect(chat.input).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#help")).to_be_focused()
    assert events(page, "violation") == []


def test_a_phone_shows_it_full_screen_above_the_keyboard(host, public, new_page):
    page = new_page(**PHONE, reduced_motion="reduce")
    page.goto(host.page(f"<input id=search aria-label=Search>{host.tag(public())}"))
    page.locator(".launcher").tap()
    expect(chat_in(page).input).to_be_visible()
    expect(page.locator(".launcher")).to_be_hidden()
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 844}

    # Chromium has no on-screen keyboard to show, so this reports one as Safari does.
    page.evaluate("""() => {
        Object.defineProperties(visualViewport, {height: {value: 500}, offsetTop: {value: 120}});
        visualViewport.dispatchEvent(new Event("resize"));
    }""")
    assert page.locator("iframe").bounding_box() == {"x": 0, "y": 120, "width": 390, "height": 500}
    page.locator("#search").focus()
    expect(page.locator("iframe")).to_be_hidden()


def test_an_inline_chat_fills_its_element_and_leaves_the_focus(host, public, page):
    page.goto(host.page(f"<input id=search>{host.tag(public(), 'data-inline=#help')}"))
    page.locator("#search").focus()
    page.evaluate(
        """document.body.insertAdjacentHTML("beforeend", '<div id=help style="width:600px;height:450px">')"""
    )
    chat = chat_in(page)
    expect(chat.input).to_be_visible()
    assert page.locator("iframe").bounding_box() == page.locator("#help").bounding_box()
    expect(page.locator(".launcher")).to_have_count(0)
    expect(page.locator("#search")).to_be_focused()
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    page.keyboard.press("Escape")
    expect(chat.input).to_be_visible()
