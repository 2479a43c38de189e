import time

import jwt
import pytest
from playwright.sync_api import expect

from tests.support.pages.chat import host_page
from tests.support.pages.host import SECRET, open_host, token
from tests.support.pauses import outlast_timer
from tests.support.servers.server import CLIENTS, data


@pytest.fixture
def client(server, provider):
    return server.client(server.gateway(provider), identitySecret=SECRET)


@pytest.fixture
def shop(server, backend, client):
    return host_page(backend, server, f'data-client="{client}"')


def test_signing_in_opens_the_chat_and_gives_the_model_its_context(server, provider, client, shop, page):
    chat = open_host(page, shop)
    expect(chat.problem).to_contain_text("Please sign in")
    page.evaluate("jwt => Aivax.identify(jwt)", token(42, extraContext="A gold member."))
    page.evaluate("Aivax.setContext('On the fern page.')")
    expect(chat.problem).to_have_count(0)
    provider.say("Hello.")
    chat.attach({"note.txt": b"Two ferns"})
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Hello."])
    for wanted in ("A gold member.", "On the fern page.", "Two ferns"):
        assert wanted in str(provider.messages)
    assert page.evaluate("messages") == [["user", "Hi"], ["assistant", "Hello."]]
    assert "vky_" not in page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")
    assert "fern page" not in str(server.session(client, tag="42").history())


def test_a_conversation_follows_its_person_to_another_device(shop, page, new_page):
    chat = open_host(page, shop, f"Aivax.identify('{token(42)}')")
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    phone = new_page()
    expect(open_host(phone, shop, f"Aivax.identify('{token('42')}')").answers).to_have_text(["Echo: Hi"])
    assert phone.evaluate("messages") == []


def test_a_fresh_token_keeps_the_conversation_and_another_person_gets_their_own(shop, page):
    chat = open_host(page, shop, f"Aivax.identify('{token(42)}')")
    chat.say("Hi")
    expect(chat.answers).to_have_text(["Echo: Hi"])
    chat.input.fill("Half a thought")
    page.evaluate("jwt => Aivax.identify(jwt)", token(42, 900))
    expect(chat.answers).to_have_count(1)
    expect(chat.input).to_have_value("Half a thought")
    page.evaluate("jwt => Aivax.identify(jwt)", token("other"))
    expect(chat.answers).to_have_count(0)
    expect(chat.input).to_have_value("")


def test_a_conversation_outlasts_its_token_until_the_person_signs_out(shop, page):
    chat = open_host(page, shop, "Aivax.setContext('On the fern page.')")
    expect(chat.problem).to_contain_text("Please sign in")
    expires = time.time() + 4
    page.evaluate("jwt => Aivax.identify(jwt)", token(42, 4))
    expect(chat.problem).to_have_count(0)
    outlast_timer(expires - time.time())
    page.evaluate("Aivax.setContext(''); Aivax.send('Still here')")
    expect(chat.answers).to_have_text(["Echo: Still here"])
    page.evaluate("Aivax.logout()")
    expect(chat.answers).to_have_count(0)
    expect(chat.problem).to_contain_text("Please sign in")


def test_a_bad_token_is_refused_and_never_downgraded(server, provider, backend, page):
    client = server.client(server.gateway(provider), identitySecret=SECRET, allowAnonymous=True)
    shown = data(server.api.get(f"{CLIENTS}/{client}"))["clientParameters"]
    assert shown["identitySecret"] == "********"
    server.api.put(f"{CLIENTS}/{client}", json={"clientParameters": shown}).raise_for_status()
    weak = {"clientParameters": {"identitySecret": "short"}}
    assert server.api.put(f"{CLIENTS}/{client}", json=weak).status_code == 400
    chat = open_host(page, host_page(backend, server, f'data-client="{client}"'))
    for bad, code in (
        (token("a", secret=SECRET[::-1]), "identity_invalid"),
        (token("b", -5), "identity_expired"),
        (jwt.encode({"sub": "c", "exp": 2**32}, "", "none"), "identity_invalid"),
        (jwt.encode({"sub": "d"}, SECRET), "identity_invalid"),
        (token(" "), "identity_invalid"),
        (token("e", 10**12), "identity_invalid"),
        ("not a token", "identity_invalid"),
    ):
        page.evaluate("jwt => { errors.length = 0; Aivax.identify(jwt) }", bad)
        page.wait_for_function("errors.length")
        assert page.evaluate("errors") == [code]
    chat.say("Hi")
    page.wait_for_function("errors.length == 2")
    expect(chat.problem).to_contain_text("could not verify")
    expect(chat.input).to_have_value("Hi")
    assert (provider.calls, data(server.api.get(f"{CLIENTS}/{client}/sessions"))) == ([], [])
    page.evaluate("jwt => { Aivax.identify(jwt); Aivax.send('Now') }", token("f"))
    expect(chat.answers).to_have_text(["Echo: Now"])
