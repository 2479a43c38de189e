import pytest
from playwright.sync_api import expect

from tests.support.pages.chat import host_page
from tests.support.pages.host import open_host
from tests.support.servers.databases import set_time
from tests.support.shop import Shop

TOOLS = """
    const add = (name, run, more) => Aivax.registerTool({name, description: "Acts.", run, ...more});
    add("add_to_cart", (values) => (runs.push(values), "Added."));
    add("pay", () => (runs.push("paid"), "Paid."), {confirm: true});
    add("break", () => { throw new Error("Out of stock.") });
    add("hang", () => (runs.push("hung"), new Promise(() => {})));
    add("find_order", () => runs.push("shadowed"));
    add("malformed", () => {}, {parameters: {type: "object", properties: 3}})
"""


def results(provider):
    return [message["content"] for message in provider.messages if message["role"] == "tool"]


@pytest.fixture
def shop(server, provider, backend):
    client = server.client(Shop(server, provider, backend, maxToolRounds=2).id, allowAnonymous=True)
    return host_page(backend, server, f'data-client="{client}"')


@pytest.fixture
def other(page):
    """A second tab of the same visitor."""
    return page.context.new_page()


@pytest.fixture
def watcher(other, shop):
    return open_host(other, shop, TOOLS)


@pytest.fixture
def frames(page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    return frames


@pytest.fixture
def chat(page, shop, frames):
    chat = open_host(page, shop, TOOLS)
    page.wait_for_function("errors.includes('tool_invalid')")
    return chat


@pytest.fixture
def ask(provider, chat):
    """Sends a message that the model meets with these calls, and then with this answer."""

    def send(*calls, answer):
        provider.call(*calls)
        provider.say(answer)
        chat.say("Go")

    return send


def test_a_page_tool_runs_once_in_the_tab_that_asked(provider, page, other, watcher, chat, ask, frames):
    ask(("find_order", {"order": 987654321}), ("add_to_cart", {"sku": "fern"}), ("break", {}), answer="One.")
    expect(watcher.answers).to_have_text(["One."])
    assert results(provider) == ["Order 987654321: by DHL", "Added.", "Error: Out of stock."]
    assert (page.evaluate("runs.splice(0)"), other.evaluate("runs")) == ([{"sku": "fern"}], [])
    assert "987654321" not in str(frames)
    expect(chat.find(".aivax-tool-failed")).to_have_text(["Break"])


def test_a_tool_that_needs_approval_runs_only_when_allowed(provider, page, watcher, chat, ask):
    for choice, result in (("Decline", "declined"), ("Allow", "Paid.")):
        ask(("pay", {"amount": "<b>24 €</b>", "delivery_day": "Friday"}), answer=choice)
        expect(chat.find(".aivax-approval")).to_contain_text("<b>24 €</b>")
        expect(watcher.find(".aivax-approval")).to_have_count(0)
        assert page.evaluate("runs") == []
        chat.press(choice)
        expect(chat.answers.last).to_have_text(choice)
        assert result in results(provider)[-1]
    assert page.evaluate("runs.splice(0)") == ["paid"]


def test_page_tools_keep_to_the_limit_of_rounds(provider, page, chat):
    for _ in range(2):
        provider.call(("add_to_cart", {}))
    provider.call(("add_to_cart", {}), text="Enough.")
    chat.say("Loop")
    expect(chat.answers.last).to_have_text("Enough.")
    assert (len(page.evaluate("runs.splice(0)")), provider.calls[-1].get("tools")) == (2, None)


def test_a_turn_that_waits_for_a_page_tool_can_be_stopped(provider, page, chat, ask):
    provider.call(("hang", {}))
    chat.say("Stop this")
    page.wait_for_function("runs.pop()")
    chat.press("Stop")
    expect(chat.find(".aivax-stop")).to_have_count(0)
    ask(("add_to_cart", {}), answer="Again.")
    expect(chat.answers.last).to_have_text("Again.")


def test_the_turn_goes_on_when_the_tab_that_runs_a_tool_closes(server, provider, page, other, watcher, ask):
    ask(("hang", {}), answer="Lost.")
    page.wait_for_function("runs.pop()")
    page.close()
    set_time(server, "page_calls", "deadline", -1)
    expect(watcher.answers.last).to_have_text("Lost.")
    assert "closed or lost" in results(provider)[-1]
    assert other.evaluate("runs") == []
