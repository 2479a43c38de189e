import re

import pytest
from playwright.sync_api import expect

from tests.support.pages.chat import host_page, open_chat, open_widget

# What a frame meets when third-party cookies are blocked.
NO_STORAGE_IN_FRAMES = """if (parent !== window) for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, {configurable: true, get() { throw new DOMException("Denied") }})"""


def test_the_widget_takes_its_look_and_remembers_a_visitor(server, provider, backend, page):
    client = server.client(
        server.gateway(provider),
        allowAnonymous=True,
        primaryColor="#006400",
        pageTitle="Fern desk",
        suggestionButtons=[{"label": "Shipping", "prompt": "What does shipping cost?"}],
        customStyles=".aivax-title { letter-spacing: 3px }",
        customScripts="document.body.dataset.ran = 'yes'",
        debug=True,
    )
    shop = host_page(backend, server, f'data-client="{client}"')
    page.add_init_script(NO_STORAGE_IN_FRAMES)
    requested = []
    page.on("request", lambda request: request.url.startswith(server.url) and requested.append(request.url))
    page.goto(shop)
    expect(page.get_by_role("button", name="Open chat")).to_have_css(
        "background-color", "color(srgb 0 0.392157 0)"
    )
    assert requested == [f"{server.url}/widget.js", f"{server.url}/embed/{client}/widget.json"]
    assert server.http.get("/widget.js").num_bytes_downloaded <= 6000

    chat = open_widget(page, shop)
    expect(chat.find(".aivax-title")).to_have_text("Fern desk")
    expect(chat.find(".aivax-title")).to_have_css("letter-spacing", "3px")
    expect(chat.find("body")).to_have_attribute("data-ran", "yes")
    chat.press("Shipping")
    expect(chat.answers).to_have_text(["Echo: What does shipping cost?"])
    expect(chat.find(".aivax-usage")).to_contain_text("tokens")
    expect(open_widget(page, shop).answers).to_have_text(["Echo: What does shipping cost?"])


def test_only_listed_sites_may_frame_a_chat(server, provider):
    client = server.client(
        server.gateway(provider), allowAnonymous=True, allowedFrameOrigins=["Shop.example/"]
    )
    for url in (f"/embed/{client}", server.session(client).talk_url):
        policy = server.http.get(url).headers["content-security-policy"]
        assert policy == "frame-ancestors 'self' https://shop.example"


@pytest.mark.parametrize("trusted", [False, True])
def test_a_forwarded_address_counts_only_from_a_trusted_proxy(
    server, new_server, provider, new_page, trusted
):
    server = new_server(AIVAX_TRUSTED_PROXIES="127.0.0.1") if trusted else server
    client = server.client(server.gateway(provider), {"sessionsPerHourPerAddress": 1}, allowAnonymous=True)
    for address, admitted in (("192.0.2.1", True), ("192.0.2.2", trusted), ("192.0.2.1", False)):
        page = new_page(extra_http_headers={"X-Forwarded-For": address})
        chat = open_chat(page, f"{server.url}/embed/{client}")
        chat.say("Hi")
        expect(chat.answers if admitted else chat.problem).to_contain_text("Echo" if admitted else "Too many")


@pytest.mark.timeout(600)
def test_the_built_in_model_answers_in_the_demo_shop(server, page):
    client = server.client(server.gateway(None, maxCompletionTokens=24), allowAnonymous=True)
    chat = open_widget(page, f"{server.url}/demo?client={client}")
    chat.say("Say hello.")
    expect(chat.answers).to_contain_text([re.compile(r"[A-Za-z]{2}")], timeout=500_000)
    expect(chat.problem).to_have_count(0)
