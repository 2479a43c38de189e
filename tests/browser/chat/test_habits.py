"""A visitor who taps twice, reloads, follows links and loses the network."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.pages.browser import PHONE
from tests.support.pages.chat import open_chat, open_widget
from tests.support.pages.customer_site import Host, chat_in, events
from tests.support.pages.habits import double_click
from tests.support.pages.host import SECRET, token
from tests.support.servers.server import eventually

PAY = """<script>window.runs = [];
Aivax.registerTool({name: "pay", description: "Pays.", confirm: true, run: ({sum}) => runs.push(sum)})
</script>"""


@pytest.fixture
def host(backend, server):
    return Host(backend, server)


@pytest.fixture
def public(server, provider):
    gateway = server.gateway(provider)
    return lambda **parameters: server.client(gateway, allowAnonymous=True, **parameters)


def photo():
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), "green").save(picture, "PNG")
    return picture.getvalue()


def test_a_double_tap_acts_once(host, public, provider, new_page):
    page = new_page(**PHONE)
    page.goto(host.page(host.tag(public()) + PAY))
    double_click(page.locator(".launcher"), touch=True)
    chat = chat_in(page)
    gate = provider.hold("Ferns like ", "shade.")
    chat.input.fill("Light?")
    double_click(chat.find(".aivax-send"), gap_ms=250, touch=True)
    expect(chat.draft).to_contain_text("Ferns like")
    gate.release()
    expect(chat.answers).to_have_text(["Ferns like shade."])

    provider.call(("pay", {"sum": 5}), ("pay", {"sum": 900}))
    provider.say("Paid one.")
    chat.say("Pay")
    double_click(chat.find(".aivax-approval button").last, gap_ms=250, touch=True)
    expect(chat.find(".aivax-approval")).to_contain_text("900")
    chat.press("Decline")
    expect(chat.answers.last).to_have_text("Paid one.")
    assert page.evaluate("runs") == [5]

    thumbs = chat.find(".aivax-thumb-down")
    thumbs.first.click()
    double_click(thumbs.last, touch=True)
    expect(thumbs.last).to_have_attribute("aria-pressed", "true")
    expect(chat.find(".aivax-comment")).to_have_count(1)
    double_click(chat.find(".aivax-new"), touch=True)
    expect(chat.find(".aivax-confirm")).to_be_visible()

    # On a phone the chat fills the screen, so it comes back after a reload but not over a new page.
    page.reload()
    expect(chat.input).to_be_visible()
    page.goto(f"{page.url}?next")
    expect(page.locator(".launcher")).to_have_attribute("aria-expanded", "false")


def test_a_question_takes_the_direction_of_most_of_its_words(server, provider, page):
    chat = open_chat(page, server.chat(provider).talk_url)
    provider.say("Yes.")
    chat.say("Fern XL متوفر لديكم اليوم؟")
    expect(chat.answers).to_have_text(["Yes."])
    expect(chat.questions.get_by_text("Fern XL")).to_have_css("direction", "rtl")


def test_a_silent_network_is_noticed_and_the_message_arrives_afterwards(server, provider, network, page):
    page.clock.install()
    chat = open_chat(page, network.to(server.chat(provider).talk_url))
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    with network.dropped():
        chat.say("In a tunnel")
        expect(chat.find(".aivax-pending")).to_contain_text("Sending…")
        page.clock.run_for(9000)
        expect(chat.find(".aivax-offline")).to_be_visible(timeout=1000)
    expect(chat.answers.last).to_have_text("Echo: In a tunnel")
    expect(chat.find(".aivax-offline")).to_have_count(0)


def test_a_message_and_its_photo_written_offline_are_sent_on_return(server, provider, network, page):
    session = server.chat(provider)
    session.ask("Hi")
    chat = open_chat(page, network.to(session.talk_url))
    chat.attach({"fern.png": photo()})
    expect(chat.find(".aivax-upload-ready")).to_have_count(1)
    page.reload()
    expect(chat.find(".aivax-upload-ready img")).to_have_js_property("naturalWidth", 40)
    with network.down():
        expect(chat.find(".aivax-offline")).to_be_visible()
        chat.press("New conversation")
        chat.press("Start over")
        expect(chat.problem).to_contain_text("did not go through")
        provider.say("A fern.")
        chat.say("What is this?")
        expect(chat.find(".aivax-pending")).to_contain_text("Sends when you are back online")
        chat.attach({"late.txt": b"Too late"})
        expect(chat.find(".aivax-upload-failed")).to_be_visible()
        page.goto("about:blank")
    network.delay = 0.4
    page.goto(network.to(session.talk_url))
    expect(chat.answers.last).to_have_text("A fern.")
    expect(chat.questions.last.locator("img")).to_have_attribute("alt", "fern.png")
    expect(chat.find(".aivax-upload-failed")).to_contain_text("Attach it again")
    assert [role for role, _ in session.history()] == ["user", "assistant"] * 2


def test_a_first_file_on_a_silent_network_is_shown_and_waited_for(server, provider, network, page):
    chat = open_chat(page, network.to(server.chat(provider).talk_url))
    expect(chat.input).to_be_visible()
    with network.dropped():
        chat.attach({"fern.png": photo()})
        expect(page.get_by_text("Uploading fern.png")).to_be_visible()
        chat.say("What is this?")
        expect(page.get_by_text("Sends when the upload finishes")).to_be_visible()
    expect(chat.questions.locator("img")).to_have_attribute("alt", "fern.png")
    expect(chat.questions).to_contain_text("What is this?")


def test_a_widget_that_could_not_load_offers_a_retry(host, public, network, page):
    page.goto(host.page(network.to(host.tag(public()))))
    chat = chat_in(page)
    expect(page.locator(".launcher")).to_be_visible()
    with network.down():
        page.locator(".launcher").click()
        expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    page.get_by_role("button", name="Retry").click()
    expect(chat.input).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_approval_and_its_unread_answer_follow_the_visitor_across_pages(
    host, public, provider, network, page
):
    shop = host.page("<input id=search autofocus>" + network.to(host.tag(public())) + PAY)
    chat, badge = open_widget(page, shop), page.locator(".badge")
    expect(chat.input).to_be_visible()
    provider.call(("pay", {"sum": 5}))
    gate = provider.hold("", "Paid.")
    with network.down():
        expect(chat.find(".aivax-offline")).to_be_visible()
        chat.say("Pay")
        page.wait_for_function('Object.values(sessionStorage).join().includes(\'"text":"Pay"\')')
        page.goto("about:blank")
    page.goto(shop)
    expect(chat.find(".aivax-approval")).to_be_visible()
    page.reload()
    expect(chat.find(".aivax-approval")).to_be_visible()
    expect(page.locator("#search")).to_be_focused()
    page.evaluate("Aivax.close()")
    expect(badge).to_have_text("1")
    page.goto(f"{shop}?cart")
    expect(badge).to_have_text("1")
    page.evaluate("Aivax.open()")
    chat.press("Allow")
    gate.wait_until_reached()
    assert page.evaluate("Aivax.close(), runs") == [5]

    page.goto("about:blank")
    gate.release()
    page.goto(f"{shop}?next")
    expect(badge).to_have_text("1")
    assert [message["text"] for message in events(page, "message")] == ["Paid."]
    page.reload()
    expect(badge).to_have_text("1")
    expect(page.locator("iframe")).to_have_count(0)


def test_a_site_that_is_not_allowed_gets_a_reason_and_no_launcher(server, host, public, page):
    client = public(allowedFrameOrigins=["*.shop.example", "http://old.example"])
    logged = []
    page.on("console", lambda message: logged.append(message.text))
    page.goto(host.page(host.tag(client)))
    eventually(lambda: page.evaluate("events.length"), 10)
    assert any("allowedFrameOrigins" in line and "http://localhost" in line for line in logged)
    expect(page.locator(".launcher")).to_have_count(0)
    for site, status in (
        ("https://www.shop.example", 200),
        ("https://old.example", 200),
        (server.url, 200),
        ("http://www.shop.example", 403),
        ("https://www.shop.example:8443", 403),
        ("null", 403),
    ):
        assert server.http.get(f"/embed/{client}/widget.json", headers={"origin": site}).status_code == status


def test_signing_in_is_announced_and_signing_out_reaches_other_tabs(host, public, page):
    client = public(identitySecret=SECRET)
    nobody = host.tag(client, 'data-identity=""')
    chat = open_widget(page, host.page(nobody))
    chat.say("Anonymous")
    expect(chat.answers).to_have_text(["Echo: Anonymous"])
    page.reload()
    expect(chat.answers).to_have_text(["Echo: Anonymous"])

    page.goto(host.page(host.tag(client, f'data-identity="{token("first")}"')))
    expect(chat.find(".aivax-replaced")).to_contain_text("You are now signed in")
    chat.say("Mine")
    expect(chat.answers).to_have_text(["Echo: Mine"])
    expect(chat.find(".aivax-replaced")).to_have_count(0)
    chat.input.fill("My address is")

    page.context.new_page().goto(host.page(nobody))
    expect(chat.answers).to_have_count(0)
    expect(chat.input).to_have_value("")
