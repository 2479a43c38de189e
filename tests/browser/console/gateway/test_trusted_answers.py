"""From a help centre and a price sheet to a visitor's answer, with a model that knows nothing by itself."""

import re

from playwright.sync_api import expect

from aivax_app.ui.console import paths
from tests.support.documents import saved, workbook
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import ending, stream, words
from tests.support.knowledge import COLLECTIONS
from tests.support.pages.chat import open_chat
from tests.support.servers.server import data, eventually

ARTICLES = {
    "": "Bem-vindo à ajuda.",
    "bigua": "Para pescar no mar, escolha o Biguá.",
    "trocas": "Até 30 dias.",
}


def price_sheet():
    others = [[f"Modelo {letter}", f"R$ {price}"] for price, letter in enumerate("ABCDEFGHJK", 900)]
    book = workbook(Caiaques=[["Produto", "Preço"], *others, ["Garça", "R$ 4.290"], ["Biguá", None]])
    book["Caiaques"].merge_cells("B12:B13")
    return saved(book)


def from_the_sources(body):
    """Quotes the source that names the subject, and guesses if it was not told how to decline."""
    *earlier, sent = (str(one["content"]) for one in body["messages"] if one["role"] == "user")
    asks_price = sent.endswith("custa?")
    subject = re.findall(r"\w+", earlier[-1] if asks_price else sent)[-1]
    wanted = rf"Produto: {subject}\nPreço: (.+)" if asks_price else rf"(Para .* {subject})\."
    text = "[NO_ANSWER]" if "[NO_ANSWER]" in sent else "Claro que sim!"
    for number, source in re.findall(r"^\[(\d+)\] (.*?)(?=^\[\d|\Z)", sent, re.M | re.S):
        if found := re.search(wanted, source):
            text = f"{'Custa ' * asks_price}{found[1]} [{number}]."
    return stream([*words(text), *ending()])


def test_a_visitor_gets_the_right_price_its_source_and_an_honest_no(console, server, backend, provider):
    page, sheet = console, price_sheet()
    menu = "".join(f'<a href="/ajuda/{name}">Mais</a>' for name in ARTICLES)
    for name, text in ARTICLES.items():
        html = f"<html><body><nav>{menu}</nav><main><p>{text}</p></main></body></html>"
        backend.on(f"/ajuda/{name}", Reply(html, headers={"content-type": "text/html; charset=utf-8"}))
    made = data(server.api.post(COLLECTIONS, json={"collectionName": "Ajuda", "openFiles": True}))["id"]

    page.goto(f"{server.url}{paths.KNOWLEDGE}/{made}/sources")
    page.get_by_label("Site, page, PDF or sitemap").fill(f"{backend.url}/ajuda/")
    page.get_by_role("button", name="Add address").click()
    expect(page.get_by_text("3 added")).to_be_visible()
    upload = {"name": "precos.xlsx", "mimeType": "application/octet-stream", "buffer": sheet}
    page.locator("[type=file]").set_input_files(upload)
    expect(page.get_by_text("12 added")).to_be_visible()
    eventually(lambda: data(server.api.get(f"{COLLECTIONS}/{made}"))["state"]["indexedDocuments"] == 15)

    provider.otherwise = from_the_sources
    gateway = server.gateway(provider, knowledgeCollections=[made], knowledgeOnly=True)
    chat = open_chat(page, server.session(server.client(gateway, languageCode="pt-BR")).talk_url)

    def expect_answer(question, answer):
        chat.input.fill(question)
        chat.press("Enviar")
        expect(chat.answers.last).to_contain_text(answer)

    expect_answer("Fale sobre o Biguá", "Para pescar no mar")
    expect(chat.find(".aivax-source[href]")).to_have_attribute("href", f"{backend.url}/ajuda/bigua")
    expect_answer("Quanto custa?", "Custa R$ 4.290")
    chat.find("button.aivax-source").click()
    panel = page.get_by_role("region", name="Biguá")
    expect(panel).to_contain_text("Preço: R$ 4.290")
    assert (
        server.http.get(panel.get_by_role("link", name="precos.xlsx").get_attribute("href")).content == sheet
    )
    expect_answer("Vocês vendem cartão-presente?", "Desculpe, não tenho essa informação.")
