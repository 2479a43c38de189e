from playwright.sync_api import expect

from tests.support.pages.chat import open_chat
from tests.support.servers.server import data, eventually


def indexed_collection(server, documents):
    collection = data(server.api.post("/api/v1/collections", json={"name": "Policies"}))["id"]
    path = f"/api/v1/collections/{collection}/documents"
    server.api.put(path, json=documents).raise_for_status()
    eventually(lambda: server.api.get(path).text.count('"Indexed"') >= len(documents), 40)
    return collection


def test_an_answer_marks_and_lists_the_sources_that_it_cites(server, provider, page):
    linked = {"title": "<b>Returns</b> policy", "url": "https://shop.example/returns"}
    documents = [
        {"name": "returns", "contents": "A return is free for 30 days."} | linked,
        {"name": "Packing FAQ", "contents": "Keep the box for a free return."},
    ]
    session = server.chat(provider, knowledgeCollections=[indexed_collection(server, documents)])
    chat = open_chat(page, session.talk_url)
    provider.say("It is free for 30 days [1][2], in the original box [2]. Not a source: [7].")
    chat.say("Is a return free?")
    expect(chat.answers.locator("sup")).to_have_text(["1", "2", "2"])
    expect(chat.answers).to_contain_text("[7]")
    page.reload()
    expect(chat.find(".aivax-source b")).to_have_text(["1", "2"])
    link = chat.find(".aivax-source[href]")
    expect(link).to_contain_text(linked["title"])
    expect(link).to_have_attribute("href", linked["url"])
    expect(link).to_have_attribute("rel", "noopener noreferrer nofollow")

    chip, panel = chat.find("button.aivax-source"), page.get_by_role("region", name="Packing FAQ")
    chip.press("Enter")
    expect(panel).to_be_focused()
    expect(panel).to_contain_text("Keep the box for a free return.")
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(chip).to_be_focused()

    page.route("**/sources/2", lambda route: route.abort(), times=1)
    chat.answers.locator("sup").last.click()
    panel.get_by_role("button", name="Retry").press("Enter")
    expect(panel).to_contain_text("Keep the box for a free return.")
    expect(chip).to_have_attribute("aria-expanded", "true")

    page.reload()
    page.add_style_tag(content=".aivax-sources { display: none }")
    chat.answers.locator("sup").last.click()
    expect(chip).to_have_attribute("aria-expanded", "false")
