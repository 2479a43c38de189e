from playwright.sync_api import expect

from tests.support.pages.chat import host_page, open_widget
from tests.support.servers.server import CLIENTS, data

REFUSED_SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
        super(window.mayConnect ? url : url.replace("/_event", "/nowhere"), protocols);
    }
}"""
REARRANGE = """
const find = (name) => document.querySelector(`.aivax-${name}`);
find("footer").prepend(find("title"));
find("header").querySelector(".aivax-logo").remove();
find("thread").prepend(Object.assign(document.createElement("p"), {id: "banner", textContent: "Sale"}));
find("suggestion").textContent = "Renamed";
find("input").placeholder = "Ours";
AivaxChat.on("message", ({text}) => (find("title").textContent = text));
AivaxChat.send("From the script");
"""


def test_a_visitor_writes_before_the_socket_opens_and_settings_catch_up(server, provider, backend, page):
    label = "</script><!-- $& </head> ¿Qué?"
    client = server.client(server.gateway(provider), allowAnonymous=True, helloLabel=label)
    page.add_init_script(REFUSED_SOCKETS)
    chat = open_widget(page, host_page(backend, server, f'data-client="{client}"'))
    expect(chat.find(".aivax-hello")).to_have_text(label)
    expect(chat.find(".aivax-hello")).to_be_visible()
    chat.say("Early")
    chat.input.fill("Half typed")
    data(server.api.put(f"{CLIENTS}/{client}", json={"clientParameters": {"pageTitle": "Changed"}}))
    chat.input.evaluate("() => (window.mayConnect = true)")
    expect(chat.answers).to_have_text(["Echo: Early"])
    expect(chat.find(".aivax-title")).to_have_text("Changed")
    expect(chat.input).to_have_value("Half typed")

    page.reload()
    chat.find("html").evaluate("() => (window.mayConnect = true)")
    expect(chat.answers).to_have_text(["Echo: Early"])
    expect(chat.input).to_have_value("Half typed")


def test_what_a_custom_script_moves_adds_and_changes_stays_so(server, provider, backend, page):
    buttons = [{"label": "Prices", "prompt": "How much?"}]
    client = server.client(
        server.gateway(provider), allowAnonymous=True, suggestionButtons=buttons, customScripts=REARRANGE
    )
    chat = open_widget(page, host_page(backend, server, f'data-client="{client}"'))
    expect(chat.answers).to_have_text(["Echo: From the script"])
    chat.say("Two")
    expect(chat.find(".aivax-footer > .aivax-title")).to_have_text("Echo: Two")
    chat.press("New conversation")
    chat.press("Start over")
    chat.press("Prices")
    expect(chat.answers).to_have_text(["Echo: How much?"])
    expect(chat.find("#banner")).to_have_text("Sale")
    expect(chat.find(".aivax-header .aivax-logo")).to_have_count(0)
    expect(chat.input).to_have_attribute("placeholder", "Ours")
