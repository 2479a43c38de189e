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


def test_page_tools_run_once_and_every_ending_lets_the_turn_go_on(server, provider, backend, page):
    client = server.client(Shop(server, provider, backend, maxToolRounds=2).id, allowAnonymous=True)
    shop, other = host_page(backend, server, f'data-client="{client}"'), page.context.new_page()
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    watcher, chat = open_host(other, shop, TOOLS), open_host(page, shop, TOOLS)
    page.wait_for_function("errors.includes('tool_invalid')")

    def ask(*calls, answer):
        provider.call(*calls)
        provider.say(answer)
        chat.say("Go")

    ask(("find_order", {"order": 987654321}), ("add_to_cart", {"sku": "fern"}), ("break", {}), answer="One.")
    expect(watcher.answers).to_have_text(["One."])
    assert results(provider) == ["Order 987654321: by DHL", "Added.", "Error: Out of stock."]
    assert (page.evaluate("runs.splice(0)"), other.evaluate("runs")) == ([{"sku": "fern"}], [])
    assert "987654321" not in str(frames)
    expect(chat.find(".aivax-tool-failed")).to_have_text(["Break"])

    for choice, result in (("Decline", "declined"), ("Allow", "Paid.")):
        ask(("pay", {"amount": "<b>24 €</b>", "delivery_day": "Friday"}), answer=choice)
        expect(chat.find(".aivax-approval")).to_contain_text("<b>24 €</b>")
        expect(watcher.find(".aivax-approval")).to_have_count(0)
        assert page.evaluate("runs") == []
        chat.press(choice)
        expect(chat.answers.last).to_have_text(choice)
        assert result in results(provider)[-1]
    assert page.evaluate("runs.splice(0)") == ["paid"]

    for _ in range(2):
        provider.call(("add_to_cart", {}))
    provider.call(("add_to_cart", {}), text="Enough.")
    chat.say("Loop")
    expect(chat.answers.last).to_have_text("Enough.")
    assert (len(page.evaluate("runs.splice(0)")), provider.calls[-1].get("tools")) == (2, None)

    provider.call(("hang", {}))
    chat.say("Stop this")
    page.wait_for_function("runs.pop()")
    chat.press("Stop")
    expect(chat.find(".aivax-stop")).to_have_count(0)

    ask(("hang", {}), answer="Lost.")
    page.wait_for_function("runs.pop()")
    page.close()
    set_time(server, "page_calls", "deadline", -1)
    expect(watcher.answers.last).to_have_text("Lost.")
    assert "closed or lost" in results(provider)[-1]
    assert other.evaluate("runs") == []
