"""What the model and the log get of a reply that repeats a credential. Nothing is sent."""

import httpx2
import pytest

from aivax_app.core.outbound import Fetched
from aivax_app.core.wire import MASK, parse
from aivax_app.gateway.actions import results
from aivax_app.gateway.actions.settings import Action
from aivax_app.gateway.tools.tool import ToolFailed

ACTION = parse(Action, {"name": "find", "url": "https://shop.example/", "resultPath": "key"})


def reply(status, text):
    return Fetched(status, httpx2.Headers(), text.encode(), "utf-8", ACTION.url)


@pytest.mark.parametrize(
    "spelling",
    [
        "se/cr+et=",
        r"se\/cr+et=",
        r"se/cr\u002Bet=",
        r"se/cr+et\u003d",
        "se%2Fcr%2Bet%3D",
        "se%2fcr%2bet%3d",
        "se/cr%2Bet%3D",
    ],
)
def test_a_credential_is_masked_however_the_api_escapes_it(spelling):
    assert results.of(ACTION, reply(200, f'{{"key": "a {spelling} b"}}'), ["se/cr+et="]) == f"a {MASK} b"


@pytest.mark.parametrize("secret", ["Bearer shop-secret", "Token shop-secret"])
def test_a_key_that_was_entered_with_its_scheme_is_masked_without_it(secret):
    with pytest.raises(ToolFailed) as refused:
        results.of(ACTION, reply(403, "The key shop-secret may not read orders."), [secret])
    assert refused.value.message.endswith(f"The key {MASK} may not read orders.")
    assert "shop-secret" not in refused.value.cause


def test_the_words_of_a_passphrase_stay_readable():
    text = "Your order of plants is ready."
    assert results.masked(text, ["seven green plants"]) == text
