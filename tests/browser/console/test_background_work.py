from playwright.sync_api import expect

from tests.channels.conftest import new_messenger, telegram  # noqa: F401
from tests.support.jobs import set_aside
from tests.support.messengers.telegram import refusal
from tests.support.pages.axe import violations
from tests.support.pages.console import signed_in
from tests.support.pages.habits import double_click


def test_held_work_is_released_and_a_double_click_tries_one_reply_again(page, server, provider, telegram):  # noqa: F811
    telegram.connect(server, server.gateway(provider))
    for text in ("One", "Two"):
        telegram.refusals.append(refusal(401, "Unauthorized"))
        telegram.ask(text, 0)
    assert server.command("jobs", "hold").returncode == 0
    telegram.say("Three")

    signed_in(page, server)
    expect(page.get_by_text("Messengers and the webhook are on hold")).to_be_visible()
    page.get_by_role("link", name="See the work").click()
    expect(page.get_by_text("Unsent reply · Site (Telegram)")).to_have_count(2)
    assert not [*violations(page)]
    assert telegram.sent == []
    page.get_by_role("button", name="Release everything").click()
    page.wait_for_selector("dialog[open]").query_selector(".destructive").click()
    assert telegram.replies() == ["Echo: Three"]
    expect(page.get_by_text("on hold after a restore")).to_have_count(0)

    double_click(page.get_by_role("button", name="Try again").first)
    expect(page.get_by_text("Queued again")).to_be_visible()
    assert telegram.replies() == ["Echo: Two"]
    assert len(set_aside(server)) == 1

    telegram.refusals.append(refusal(401, "Unauthorized"))
    telegram.ask("Four", 0)
    expect(page.get_by_text("Unsent reply · Site (Telegram)")).to_have_count(3, timeout=15_000)
