import json
import threading

import pytest

from tests.gateway.test_workers import Worker
from tests.support.far_ends.provider import chunk, ending, stream, words
from tests.support.shop import Shop, assistant, user


@pytest.fixture
def shop(server, provider, backend):
    return Shop(server, provider, backend)


def test_people_who_share_a_token_have_a_record_each(server, shop):
    for name in ("ana", "bob", "ana", None):
        shop.ask(user(f"I am {name}"), token=shop.id, user=name)
    records = server.logs(conversationToken=shop.id)
    assert sorted(record["externalUserId"] or "" for record in records) == ["", "ana", "bob"]


def test_requests_at_once_on_one_token_keep_their_own_steps(
    server_on, each_database, provider, backend, meanwhile
):
    server = server_on(each_database)
    shop, orders = Shop(server, provider, backend), range(6)
    together = threading.Barrier(len(orders), timeout=30)

    def model(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            together.wait()
            return stream([*words("Done."), *ending()])
        function = {"name": "find_order", "arguments": json.dumps({"order": int(last["content"])})}
        return stream([chunk(tool_calls=[{"id": "call_0", "function": function}]), *ending("tool_calls")])

    provider.otherwise = model
    for asked in [meanwhile(shop.ask, user(str(order)), token=shop.id, user=shop.id) for order in orders]:
        asked.result()
    for order in orders:
        shown = shop.shown(user(str(order)), assistant("Done."), user("And?"), token=shop.id, user=shop.id)
        assert list(filter(None, shown)) == [str(order), f"Order {order}: by DHL", "Done.", "And?"]
    assert len(server.logs(conversationToken=shop.id)) == 1


def test_steps_are_restored_after_a_workers_rewrites(server, provider, backend):
    worker = Worker(backend)
    shop = Shop(server, provider, backend, workerUrl=worker.url)
    shop.will_look_up(7)
    shop.ask(user("7?"), token=shop.id)

    def shown(*rewrites):
        worker.rewrites(*rewrites)
        return list(filter(None, shop.shown(user("7?"), assistant("Done."), user("And?"), token=shop.id)))

    adding = {"type": "add-message", "message": user("Be brief.")}
    assert shown({"type": "remove-message", "index": 0}, adding) == [
        "Order 7: by DHL",
        "Done.",
        "And?",
        "Be brief.",
    ]
    assert shown({"type": "remove-message", "index": 1}) == ["7?", "And?"]
    assert shown({"type": "clear"}, adding) == ["Be brief."]
