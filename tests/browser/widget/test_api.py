"""`window.Aivax`, as a host page uses it."""

import time

import jwt
import pytest
from playwright.sync_api import Error, expect

from tests.support.pages.customer_site import Host, chat_in, events, include

SECRET = "the identity secret of the widget's tests"


@pytest.fixture
def host(backend, server):
    return Host(backend, server)


@pytest.fixture
def public(server, provider):
    gateway = server.gateway(provider)
    return lambda **parameters: server.client(gateway, allowAnonymous=True, **parameters)


def token(person, seconds=600):
    return jwt.encode({"sub": person, "exp": int(time.time()) + seconds}, SECRET)


def tool_results(provider):
    return [message["content"] for message in provider.messages if message["role"] == "tool"]


def test_early_calls_wait_for_the_chat_and_events_report_what_happens(host, public, provider, page):
    early = "Aivax.setContext('Looking at ferns'); Aivax.send('One'); Aivax.send('Two')"
    page.goto(host.page(f"{host.tag(public())}<script>{early}</script>"))
    expect(page.locator(".badge")).to_have_text("2")
    assert "Looking at ferns" in str(provider.calls[0]["messages"])
    said = [(message["role"], message["text"]) for message in events(page, "message")]
    assert [(role, text[-3:]) for role, text in said] == [
        ("user", "One"),
        ("assistant", "One"),
        ("user", "Two"),
        ("assistant", "Two"),
    ]
    page.get_by_role("button", name="Open chat (2)").click()
    expect(page.locator(".badge")).to_be_hidden()
    assert events(page, "unread") == [{"count": 1}, {"count": 2}, {"count": 0}]

    provider.refuse()
    page.evaluate("Aivax.send('Three')")
    page.wait_for_function("events.some(([name]) => name === 'error')")
    page.evaluate("""() => {
        const dropped = () => events.push(["dropped", null]);
        Aivax.on("close", () => { throw new Error("A listener's own fault") });
        Aivax.on("close", dropped); Aivax.off("close", dropped);
        Aivax.toggle(); Aivax.close(); Aivax.toggle(); Aivax.open();
    }""")
    assert [len(events(page, name)) for name in ("open", "close", "dropped")] == [2, 1, 0]


def test_mistakes_are_named(server, host, provider, page):
    page.goto(host.page(host.tag(server.client(server.gateway(provider)))))
    page.wait_for_function("events.length")
    assert events(page, "error")[0]["code"] == "start_failed"
    assert "allowAnonymous" in events(page, "error")[0]["message"]
    for call, problem in (
        ("send(' ')", "send needs text"),
        ("setContext({})", "setContext needs text"),
        ("identify(undefined)", "identify needs a JWT"),
        ("on('opened', () => {})", "no opened event"),
        ("registerTool({name: 'add to cart'})", "name of 1 to 64 letters"),
        ("registerTool({name: 'add', description: 'Adds.'})", "run function"),
    ):
        with pytest.raises(Error, match=problem):
            page.evaluate(f"Aivax.{call}")


def test_it_survives_navigation_and_a_second_tag_until_it_is_destroyed(host, public, page):
    client = public()
    page.goto(host.page(host.tag(client) * 2 + "<script>Aivax.open()</script>"))
    chat = chat_in(page)
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    page.evaluate("""() => {
        history.pushState(null, "", "/next");
        document.body = document.createElement("body");
        Aivax.send("Again");
    }""")
    include(page, host.tag(client))
    expect(chat.answers).to_have_text(["Echo: Hi", "Echo: Again"])
    expect(page.locator("aivax-widget")).to_have_count(1)
    assert page.evaluate("readied") == [client]

    page.evaluate("Aivax.destroy(); document.body.append('Another page')")
    expect(page.locator("aivax-widget")).to_have_count(0)
    assert page.evaluate("window.Aivax") is None
    include(page, host.tag(client))
    page.get_by_role("button", name="Open chat").click()
    expect(chat.answers).to_have_text(["Echo: Hi", "Echo: Again"])


def test_two_clients_keep_apart(host, public, page):
    clients = {name: public(pageTitle=name) for name in ("Sales", "Support")}
    page.goto(host.page("".join(map(host.tag, clients.values()))))
    for name, client in clients.items():
        page.locator(f'[data-client="{client}"] .launcher').click()
        page.evaluate("([id, text]) => Aivax.get(id).send(text)", [client, name])
        expect(chat_in(page, client).answers).to_have_text([f"Echo: {name}"])
    expect(page.get_by_role("dialog")).to_have_count(1)
    expect(page.get_by_role("dialog")).to_have_accessible_name("Support")

    # A well-formed message, but from a window that is not the widget's frame.
    page.evaluate("postMessage({type: 'aivax:close'}, '*')")
    page.evaluate("Aivax.destroy()")
    assert page.evaluate("[Aivax.id, Aivax.isOpen]") == [clients["Support"], True]


def test_a_change_of_person_drops_the_conversation_in_every_tab(host, public, page):
    client, first = public(identitySecret=SECRET), token("first")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.goto(host.page(f"{host.tag(client)}<script>Aivax.open()</script>"))
    chat = chat_in(page)
    chat.say("Anonymous")
    expect(chat.answers).to_have_text(["Echo: Anonymous"])
    assert page.evaluate("localStorage.length") == 1
    assert (
        page.evaluate(
            "(jwt) => { Aivax.identify(jwt); Aivax.send('Mine'); return localStorage.length }", first
        )
        == 0
    )
    expect(chat.answers).to_have_text(["Echo: Mine"])

    other = page.context.new_page()
    signed = host.tag(client, f'data-identity="{token("first", 900)}"')
    other.goto(host.page(f"{signed}<script>Aivax.open()</script>"))
    expect(chat_in(other).answers).to_have_text(["Echo: Mine"])
    expect(chat.answers).to_have_text(["Echo: Mine"])
    other.evaluate("Aivax.logout()")
    for tab in (page, other):
        expect(chat_in(tab).answers).to_have_count(0)

    page.evaluate("(jwt) => { Aivax.identify(jwt); Aivax.send('Theirs') }", token("second"))
    expect(chat.answers).to_have_text(["Echo: Theirs"])
    assert page.evaluate("localStorage.length") == 0
    include(page, host.tag(client, 'data-identity=""'))
    expect(chat.answers).to_have_count(0)
    assert not [address for address in addresses if first in address]


def test_whatever_a_tool_does_the_assistant_gets_a_result(host, public, provider, page):
    page.goto(host.page(host.tag(public())))
    page.evaluate("""() => {
        const circle = {}; circle.self = circle;
        const tools = {
            sum: async ({a, b}) => ({sum: a + b}),
            silent() {},
            broken() { throw new Error("Out of stock") },
            circular: () => circle,
            endless: (_, {signal}) => new Promise(() => signal.onabort = () => window.aborted = true),
        };
        for (const name in tools) Aivax.registerTool({name, description: name, run: tools[name]});
        Aivax.registerTool({name: "removed", description: "Gone", run() {}})();
        const timeout = AbortSignal.timeout;
        AbortSignal.timeout = (ms) => timeout.call(AbortSignal, ms / 100);
    }""")
    names = ["sum", "silent", "broken", "circular", "endless"]
    provider.call(*((name, {"a": 2, "b": 3} if name == "sum" else {}) for name in names))
    provider.say("Done.")
    page.evaluate("Aivax.open(); Aivax.send('Go')")
    expect(chat_in(page).answers.last).to_have_text("Done.")
    assert [tool["function"]["name"] for tool in provider.calls[0]["tools"]] == names
    assert tool_results(provider) == [
        '{"sum":5}',
        '{"done":true}',
        "Error: Out of stock",
        "Error: The tool ran, but its result is not JSON.",
        "Error: The tool did not finish in 30 seconds.",
    ]
    assert page.evaluate("aborted")


def test_the_demo_shop_lets_the_assistant_shop_from_another_site(server, host, public, provider, page):
    page.goto(host.serve(server.http.get("/demo", params={"client": public()}).text))
    page.get_by_role("button", name="Add to cart: Money plant").click()
    page.get_by_role("button", name="Open chat").click()
    provider.call(("add_to_cart", {"plant": "Boston fern", "quantity": 2}))
    provider.call(("go_to_section", {"section": "cart"}))
    provider.say("They are in your cart.")
    chat = chat_in(page)
    chat.say("Two ferns, please.")
    allow = chat.find("body").get_by_role("button", name="Allow", exact=True)
    expect(allow).to_be_visible()
    expect(page.locator("#cart-count")).to_have_text("1")
    allow.click()
    expect(chat.answers.last).to_have_text("They are in your cart.")
    assert "In the cart: 1 × Money plant." in str(provider.calls[0]["messages"])
    assert "2 × Boston fern. Total $66, with free shipping." in tool_results(provider)[0]
    expect(page.locator("#cart-total")).to_be_in_viewport()
    page.get_by_role("button", name="Remove Money plant").click()
    expect(page.locator("#cart-total")).to_have_text("Total $54, with $6 shipping.")
