import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aivax_app.channels import adapters
from aivax_app.channels.adapter import Incoming
from aivax_app.channels.loose_json import Loose
from aivax_app.core.foreign_json import storable
from tests.support.damage import damaged
from tests.support.messengers.double import PHONE, SAMPLES, sample

LID, USER_ID, CHAT = "100000000000101@lid", "BR.70000000000000000101", "7000000101"
# The ids of each message in a sample, and the name of its file.
EXPECTED = {
    "evolution-audio": [([PHONE], "audio.ogg")],
    "evolution-image-base64": [([PHONE], "photo.jpg")],
    "evolution-lid": [([PHONE, LID], None)],
    "evolution-text": [([PHONE], None)],
    "kapso-audio": [([PHONE, USER_ID], "nota.ogg")],
    "kapso-batch": [([PHONE, USER_ID], None)] * 2,
    "kapso-bsuid-only": [(["BR.70000000000000000102"], None)],
    "kapso-image": [([PHONE, USER_ID], "peca.jpg")],
    "kapso-text": [([PHONE, USER_ID], None)],
    "telegram-album-1": [([CHAT], "photo.jpg")],
    "telegram-album-2": [([CHAT], "photo.jpg")],
    "telegram-document": [([CHAT], "orcamento.pdf")],
    "telegram-group-command": [(["-1009000000201:17"], None)],
    "telegram-text": [([CHAT], None)],
    "telegram-voice": [([CHAT], "voice.ogg")],
    "zapi-audio": [([PHONE, LID], "audio.ogg")],
    "zapi-image": [([PHONE, LID], "photo.jpg")],
    "zapi-lid-only": [([LID], None)],
    "zapi-text": [([PHONE, LID], None)],
}
NAMES = sorted(f"{path.parent.name}-{path.stem}" for path in SAMPLES.glob("*/*.json"))


def parsed(name, payload, headers=None):
    provider = adapters.named(name.partition("-")[0])
    adapter = provider(provider.settings_type(), "key", {"username": "loja_example_bot"})
    return adapter.parse(headers or {}, Loose.parse(json.dumps(payload).encode()))


@given(st.lists(st.sampled_from(["\\", "u0000", "ud83d", "\x00", "\ud83d", "\ude42", "é", '"'])).map("".join))
def test_only_what_cannot_be_stored_is_replaced(text):
    body = json.dumps(text)
    assert Loose.parse(body.encode()).value == storable(json.loads(body))


@pytest.mark.parametrize("name", NAMES)
def test_only_a_users_own_message_starts_a_turn(name):
    found = [(one.aliases, one.media and one.media.name) for one in parsed(name, sample(name))]
    assert found == EXPECTED.get(name, [])


@pytest.mark.parametrize("provider", ["telegram", "zapi", "evolution", "kapso"])
@given(st.data())
def test_a_damaged_webhook_gives_nothing_or_a_message_that_can_be_stored(provider, data):
    name = data.draw(st.sampled_from([name for name in NAMES if name.startswith(provider)]))
    headers = {"x-webhook-event": "whatsapp.message.failed"} if "failed" in name else {}
    for one in parsed(name, data.draw(damaged(sample(name))), headers):
        assert one.key
        if isinstance(one, Incoming):
            assert all(0 < len(alias) <= 256 for alias in one.aliases)
            assert one.aliases and one.address and (one.text.strip() or one.media)  # noqa: PT018
            assert "\x00" not in one.text
            assert Incoming.model_validate_json(one.model_dump_json()) == one
