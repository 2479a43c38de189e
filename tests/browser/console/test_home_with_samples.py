"""`aivax demo`, and the home page that it fills."""

import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.pages.console import signed_in
from tests.support.servers.databases import stored_text
from tests.support.servers.server import GATEWAYS, data, eventually

INSIGHTS = "/api/v1/insights"


@pytest.fixture
def shop(server):
    filled = server.command("demo")
    assert filled.returncode == 0, filled.stderr
    eventually(lambda: data(server.api.get(f"{INSIGHTS}/gaps"))["upToDate"], 120)
    eventually(lambda: data(server.api.get(f"{INSIGHTS}/summary?days=90"))["outcomes"]["open"] == 0, 120)
    return server


def behind(page, server, link):
    """The conversations that the log has at a link's address, from its export."""
    address = urlsplit(link.get_attribute("href"))
    assert address.path == "/console/conversations"
    exported = page.request.get(f"{server.url}/console/exports/conversations.jsonl?{address.query}")
    return [*map(json.loads, exported.text().splitlines())]


def section(page, kind, title):
    return page.locator(kind, has=page.get_by_role("heading", name=title, exact=True))


def test_a_newcomer_looks_around_with_samples_and_removes_them(shop, new_page, provider):
    """One journey, since the samples take seconds to write."""
    samples_show_every_outcome_and_the_gap_but_tick_no_step(shop, new_page())
    each_figure_agrees_with_the_conversations_behind_it(shop, new_page)
    samples_are_removed_whole_and_never_mixed_with_real_conversations(shop, provider)


def samples_show_every_outcome_and_the_gap_but_tick_no_step(shop, page):
    outcomes = data(shop.api.get(f"{INSIGHTS}/summary"))["outcomes"]
    assert [name for name, count in outcomes.items() if not count] == ["open"]
    assert data(shop.api.get(f"{INSIGHTS}/team"))["total"]["satisfaction"]["count"] > 0
    assert data(shop.api.get("/api/v1/settings/budget"))["spent"] < 0.01
    signed_in(page, shop)
    expect(page.get_by_text("which a model wrote")).to_be_visible()
    expect(page.get_by_text("0 of 5 done")).to_be_visible()
    expect(page.locator(".top-gaps .name").first).to_have_text("14 people asked about gift cards")
    expect(section(page, ".chart", "Outcomes").locator(".marker")).to_have_count(1)
    page.get_by_role("button", name="7 days").click()
    expect(page.locator(".marker")).to_have_count(0)
    for name in ("Topics", "Gaps"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.get_by_text("which a model wrote")).to_be_visible()
    page.goto(f"{shop.url}/console?days=1000")
    expect(page.get_by_text(re.compile("days: .*366"))).to_be_visible()


def each_figure_agrees_with_the_conversations_behind_it(shop, new_page):
    page = signed_in(new_page(timezone_id="Asia/Kathmandu"), shop)
    page.get_by_label("Channel").select_option("Telegram")
    expect(page).to_have_url(re.compile("channel=telegram"))
    page.reload()
    expect(page.get_by_label("Channel")).to_have_value("telegram")

    def rows(link):
        return behind(page, shop, link)

    volume, cost = section(page, ".tile", "Conversations"), section(page, ".tile", "Cost per conversation")
    expect(volume.locator(".value a")).to_have_attribute("href", re.compile("channel=telegram"))
    every, earlier = rows(volume.locator(".value a")), rows(volume.locator(".before"))
    assert {(one["channel"], *one["labels"]) for one in every} == {("telegram", "model-written sample")}
    assert not {one["id"] for one in every} & {one["id"] for one in earlier}
    expect(volume.locator("b")).to_have_text(str(len(every)))
    expect(volume.locator(".before")).to_have_text(f"{len(earlier)} in the 30 days before")
    costs = [one["cost"] for one in every if one["cost"] is not None]
    expect(cost.locator("b")).to_have_text(f"${sum(costs) / len(costs):.4f}")
    tokens = sum(one["inputTokenCount"] + one["outputTokenCount"] for one in every)
    expect(section(page, ".chart", "Tokens").locator("b")).to_have_text(f"{tokens:,}")
    for title in ("Confirmed resolved", "Assumed resolved"):
        share = section(page, ".tile", title).locator(".value a")
        expect(share).to_have_text(f"{round(100 * len(rows(share)) / len(every))}%")
    for title in ("Outcomes", "Feedback", "Errors"):
        for link in section(page, ".chart", title).locator(".figures a").all():
            expect(link.locator("b")).to_have_text(str(len(rows(link))))

    outcomes = section(page, ".chart", "Outcomes")
    outcomes.locator(".bar").last.hover()
    of_that_day = {figure.inner_text() for figure in outcomes.locator("b").all()} - {"0"}
    outcomes.locator(".bar").last.click()
    expect(page).to_have_url(re.compile(r"from=(.{10})&to=\1&tz=Asia%2FKat.*outcome="))
    expect(page.locator(".found").first).to_be_visible()
    assert str(page.locator(".found").count()) in of_that_day


def samples_are_removed_whole_and_never_mixed_with_real_conversations(shop, provider):
    session = shop.chat(provider)
    session.ask("A real question")
    assert shop.command("demo", "--remove").returncode == 0
    assert [one["chatSessionId"] for one in shop.logs()] == [session.id]
    assert data(shop.api.get(f"{INSIGHTS}/team"))["total"]["handoffs"] == 0
    assert "Sample assistant" not in shop.api.get(GATEWAYS).text
    eventually(lambda: "gift card" not in stored_text(shop).lower())
    refused = shop.command("demo")
    assert (refused.returncode, "has 1 conversation(s)" in refused.stderr) == (1, True)
