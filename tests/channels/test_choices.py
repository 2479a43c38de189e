import asyncio
import json

import pytest

from aivax_app.channels import adapters
from aivax_app.channels.adapter import Choice, Incoming, Menu
from aivax_app.channels.loose_json import Loose
from aivax_app.channels.outgoing import choices
from aivax_app.channels.outgoing.markup import Piece
from tests.support.far_ends.loopback import Reply
from tests.support.messengers import Evolution, Kapso, Telegram, Zapi

TWO, MANY = ["Red", "A & B"], [f"Size {size}" for size in range(10)]


def adapter_for(double):
    provider = adapters.named(double.name)
    return provider(provider.settings_type.model_validate(double.settings()), "key", {})


def parsed(double, payload):
    return adapter_for(double).parse({}, Loose.parse(json.dumps(payload).encode()))


def offer(double, labels):
    [asked] = parsed(double, double.text("Hello"))
    menu = Menu(choices=[Choice(label=label) for label in labels], opener="Options")
    piece = Piece(marked_up="Which?", plain="Which?")
    return asyncio.run(choices.send(adapter_for(double), asked.address, piece, menu))


def typed(text, offered):
    message = choices.with_typed_choice(Incoming(key="1", aliases=["1"], address={}, text=text), offered)
    return message.text, message.choice


@pytest.mark.parametrize("kind", [Telegram, Kapso])
@pytest.mark.parametrize("labels", [TWO, MANY, ["A label of 22 letters."]])
def test_a_tap_on_a_native_button_arrives_as_its_label(new_messenger, kind, labels):
    double = new_messenger(kind)
    offered = offer(double, labels)
    assert (double.sent, list(double.buttons)) == ([(double.user, "Which?")], labels)
    [tap] = parsed(double, double.tap(labels[-1]))
    assert (tap.text, tap.choice, tap.aliases[0]) == (labels[-1], f"option:{len(labels)}", double.user)
    assert typed("1", offered) == ("1", "")


@pytest.mark.parametrize(
    ("kind", "labels"), [(Zapi, TWO), (Evolution, TWO), (Kapso, ["Red", "A label that no list row holds"])]
)
def test_choices_are_numbered_where_there_are_no_buttons_for_them(new_messenger, kind, labels):
    double = new_messenger(kind)
    offered = offer(double, labels)
    assert double.sent == [(double.user, f"Which?\n\n1. Red\n2. {labels[1]}")]
    assert [typed(text, offered)[0] for text in ("2", " ٢.", "3")] == [labels[1], labels[1], "3"]


def test_buttons_that_the_provider_refuses_are_sent_as_text(kapso):
    kapso.refusals.append(Reply({"error": {"message": "Invalid parameter", "code": 100}}, 400))
    offer(kapso, TWO)
    assert kapso.sent == [(kapso.user, "Which?\n\n1. Red\n2. A & B")]


def test_only_a_whole_word_is_a_choice():
    offered = [Choice(label="Decline", value="no", words=["não"])]
    said = ["NAO!", "@shop_bot não", "decline.", "não?", "não sei", ""]
    assert [typed(text, offered)[1] for text in said] == ["no", "no", "no", "", "", ""]


def test_a_webhook_of_the_release_is_subscribed_to_taps(telegram):
    telegram.webhook, telegram.allowed_updates = "https://chat.example/tg/1/key/hook", ["message"]
    offer(telegram, TWO)
    assert telegram.allowed_updates == ["message", "callback_query"]
    assert telegram.webhook == "https://chat.example/tg/1/key/hook"


def test_a_tap_with_data_that_no_button_has_is_ignored(telegram):
    offer(telegram, TWO)
    tap = telegram.tap("Red")
    tap["callback_query"]["data"] = "other"
    assert parsed(telegram, tap) == []
