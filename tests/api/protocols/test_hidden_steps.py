import sqlite3
from contextlib import closing

import pytest

from tests.support.shop import Shop, assistant, user

DONE = assistant("Done.")


@pytest.fixture
def shop(server_on, each_database, provider, backend):
    return Shop(server_on(each_database), provider, backend)


def results(shop, *history, **fields):
    shown = shop.shown(*history, user("And?"), token=shop.id, **fields)
    return [text.removesuffix(": by DHL") for text in shown[:-1] if text and text != "Done."]


def test_replies_with_the_same_text_each_get_their_own_steps(shop, provider):
    history = []
    for question, order in (("a", 1), ("b", None), ("c", 3)):
        shop.will_look_up(order) if order else provider.say("Done.")
        shop.ask(*history, user(question), token=shop.id)
        history += [user(question), DONE]
    assert results(shop, *history) == ["a", "Order 1", "b", "c", "Order 3"]
    assert results(shop, *history[2:]) == ["b", "c", "Order 3"]
    assert results(shop, *history[:2]) == ["a", "Order 1"]
    shop.will_look_up(4)
    shop.ask(user("a"), token=shop.id)
    assert results(shop, *history) == ["a", "Order 4", "b", "c", "Order 3"]


def test_matching_and_whose_results_they_are(shop):
    call_id = shop.will_look_up(7, "It has\nshipped.")
    reply = shop.ask(user("7?"), token=shop.id, user="ana").choices[0].message
    restored = ["7?", "Order 7", "It has\nshipped."]
    assert results(shop, user("7?"), assistant(" It has shipped. "), user="ana") == restored
    assert results(shop, user("7?"), assistant("Edited"), user="ana") == ["7?", "Edited"]
    assert results(shop, user("7?"), assistant("Edited") | {"id": reply.id}, user="ana") == [
        "7?",
        "Order 7",
        "Edited",
    ]
    for someone_else in ("bob", "bob", None):
        assert results(shop, user("7?"), reply, user=someone_else) == ["7?", reply.content]
    call = {"role": "assistant", "tool_calls": [{"id": call_id, "function": {"name": "find_order"}}]}
    result = {"role": "tool", "tool_call_id": call_id, "content": "Mine"}
    assert results(shop, user("7?"), call, result, reply, user="ana") == ["7?", "Mine", reply.content]


def test_steps_outlast_a_restart_without_a_log_and_then_expire(new_server, provider, backend):
    server = new_server("sqlite")
    shop = Shop(server, provider, backend)
    shop.will_look_up(7)
    shop.ask(user("7?"), token=shop.id, allow_logging=False)

    def sql(statement):
        with closing(sqlite3.connect(server.data_dir / "aivax.sqlite3")) as database, database:
            return database.execute(statement).fetchall()

    def let_pass(minutes):
        sql(f"UPDATE kept_reply SET expires_at = datetime(expires_at, '-{minutes} minutes')")

    assert "It was found." not in str(sql("SELECT steps FROM kept_reply"))
    server.stop()
    server.start()
    for minutes, expected in ((50, ["7?", "Order 7"]), (50, ["7?", "Order 7"]), (61, ["7?"])):
        let_pass(minutes)
        assert results(shop, user("7?"), DONE, allow_logging=False) == expected
    assert server.logs() == []

    twin = server.gateway(provider)
    sql(f"UPDATE gateway SET id = '{twin[:-4]}{shop.id[-4:]}' WHERE id = '{twin}'")
    refusal = server.api.post("/v1/chat/completions", json={"model": f"shop:{shop.id[-4:]}", "prompt": "Hi"})
    assert "Several gateways" in refusal.json()["error"]["message"]
    assert shop.id in [model.id for model in shop.client.models.list()]
