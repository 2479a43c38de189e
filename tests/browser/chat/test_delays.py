import threading

from playwright.sync_api import expect

from tests.support.far_ends.provider import ending, stream, words
from tests.support.pages.axe import violations
from tests.support.pages.chat import host_page, open_chat
from tests.support.pages.host import open_host
from tests.support.servers.server import eventually

NOTICE = "This is taking longer than usual…"
LISTEN = """() => {
    const announcer = document.querySelector("[aria-live=polite]");
    window.heard = [];
    new MutationObserver(() => heard.push(announcer.textContent)).observe(announcer, {childList: true});
}"""


def in_steps(provider, *texts):
    """An answer that says each text, and then ends, only when the returned function is called."""
    steps = threading.Semaphore(0)

    def chunks():
        for part in (*map(words, texts), ending()):
            steps.acquire(timeout=60)
            yield from part

    provider.then(stream(chunks()))
    return steps.release


def pass_time(page, seconds):
    # The page sets its timer just after it has drawn.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.clock.fast_forward(seconds * 1000)


def test_twenty_silent_seconds_are_announced_until_output_comes(server, provider, page):
    page.clock.install()
    chat = open_chat(page, server.chat(provider).talk_url)
    notice = chat.find(".aivax-slow")
    go_on = in_steps(provider, "Ferns like ", "shade.")
    chat.say("Light?")
    page.evaluate(LISTEN)
    expect(chat.draft).to_be_visible()
    pass_time(page, 5)
    assert notice.count() == 0
    pass_time(page, 15)
    expect(notice).to_have_text(NOTICE, timeout=10_000)
    page.wait_for_function("(notice) => heard.includes(notice)", arg=NOTICE)
    assert violations(page) == []

    go_on()
    expect(chat.draft).to_contain_text("Ferns like")
    assert notice.count() == 0
    pass_time(page, 20)
    expect(notice).to_be_visible(timeout=10_000)
    page.reload()
    expect(chat.draft).to_contain_text("Ferns like")
    expect(notice).to_be_visible(timeout=10_000)

    go_on(2)
    expect(chat.answers).to_have_text(["Ferns like shade."])
    assert notice.count() == 0


def test_a_wait_for_the_visitors_approval_does_not_count(server, provider, backend, page):
    page.clock.install()
    client = server.client(server.gateway(provider), allowAnonymous=True, languageCode="es")
    tool = 'Aivax.registerTool({name: "pay", description: "Pays.", confirm: true, run: () => "Paid."})'
    chat = open_host(page, host_page(backend, server, f'data-client="{client}"'), tool)
    provider.call(("pay", {}))
    gate = provider.hold()
    chat.input.fill("Paga")
    chat.input.press("Enter")
    expect(chat.find(".aivax-approval")).to_be_visible()
    pass_time(page, 21)
    assert chat.find(".aivax-slow").count() == 0

    chat.press("Permitir")
    gate.wait_until_reached()
    notice = chat.find(".aivax-slow")
    eventually(lambda: page.clock.fast_forward(5000) or notice.count(), 10)
    expect(notice).to_have_text("Esto está tardando más de lo habitual…")
    chat.find(".aivax-stop").click()
    expect(notice).to_have_count(0)
