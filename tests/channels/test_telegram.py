from tests.support.attachments import photo
from tests.support.messengers import sample
from tests.support.messengers.telegram import refusal
from tests.support.servers.server import data, eventually

GROUP = {"chat": {"id": -100, "type": "supergroup", "title": "Club"}}
TOPIC = GROUP | {"is_topic_message": True, "message_thread_id": 17}
BOT = {"id": 42, "is_bot": True}


def test_in_a_group_it_answers_only_what_is_meant_for_it(server, provider, telegram):
    telegram.connect(server, server.gateway(provider)).ask("A private matter")
    telegram.say("Anyone riding?", **GROUP)
    telegram.say("/reset@another_bot", **GROUP)
    telegram.say("Ask @loja_example_bot2", **GROUP)
    telegram.say("Chatter", reply_to_message={"from": BOT, "forum_topic_created": {"name": "Tyres"}}, **TOPIC)
    assert telegram.replies(0) == []
    telegram.say("@loja_example_bot hello", **GROUP)
    assert telegram.replies() == ["Echo: Lia: @loja_example_bot hello"]
    telegram.say("And tyres?", reply_to_message={"from": BOT, "text": "Earlier"}, **TOPIC)
    assert telegram.replies() == ["Echo: Lia: And tyres?"]
    assert len(provider.messages) == 2
    assert telegram.messages[-1]["message_thread_id"] == 17
    assert telegram.messages[-1]["reply_parameters"]["message_id"] == 41
    telegram.deliver(sample("telegram-group-command"))
    assert telegram.replies() == ["A conversa foi apagada. Como podemos ajudar?"]
    assert {one["tag"] for one in telegram.sessions()} == {
        telegram.user,
        "-100",
        "-100:17",
        "-1009000000201:17",
    }


def test_an_album_is_one_message_even_without_a_debounce(server, provider, telegram):
    telegram.connect(server, server.gateway(provider, modelInputs=["Image"]))
    provider.say("The second.")
    telegram.deliver(telegram.photo(photo(), "Which fits?", media_group_id="1"))
    telegram.deliver(telegram.photo(photo((30, 30)), None, media_group_id="1"))
    assert telegram.replies() == ["The second."]
    assert [part["type"] for part in provider.messages[-1]["content"]] == ["text", "image_url", "image_url"]


def test_refused_markup_goes_as_plain_text(server, provider, telegram):
    telegram.connect(server, server.gateway(provider))
    telegram.refusals.append(refusal(400, "Bad Request: can't parse entities: something new"))
    provider.say("**1 < 2**, see [this](https://shop.example)")
    assert telegram.ask("Hi") == ["1 < 2, see this (https://shop.example)"]
    assert "parse_mode" not in telegram.messages[-1]


def test_polling_replaces_the_webhook_and_acknowledges_what_it_has_stored(server, provider, telegram):
    telegram.webhook = "https://elsewhere.example/hook"
    telegram.connect(server, server.gateway(provider), settings={"mode": "Polling"})
    first = telegram.text("One")
    telegram.updates.append(first)
    assert telegram.replies() == ["Echo: One"]
    eventually(lambda: not telegram.updates)
    telegram.updates.extend([first, telegram.text("Two")])
    assert telegram.replies() == ["Echo: Two"]
    assert telegram.act("register").status_code == 409
    data(server.api.delete(f"{telegram.path}/Telegram"))
