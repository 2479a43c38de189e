"""Damaged deliveries go the whole way: from the webhook, through the queue and the model, to the outbox."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support import messengers
from tests.support.damage import damaged
from tests.support.servers.confined import confined
from tests.support.servers.server import eventually


@pytest.mark.parametrize("kind", messengers.ALL, ids=lambda kind: kind.name)
def test_each_is_accepted_and_none_blocks_the_queue(server, records, kind, effort, request):
    double = kind().connect(server, records.gateway_id, {"messagesPerHour": 10_000})
    request.addfinalizer(double.close)
    makers = [
        lambda: double.text("Hello"),
        lambda: double.text("/reset"),
        lambda: double.document(b"A note", "note.txt"),
        double.location,
        double.contact,
    ]

    @settings(max_examples=effort * 25, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.integers(0, len(makers) - 1), st.data())
    def deliver(which, data):
        double.deliver(confined(data.draw(damaged(makers[which]())), f"{double.url}/files/none"))

    deliver()
    double.say("Still there?", user="5500900000303")
    eventually(lambda: ("5500900000303", "Echo: Still there?") in double.sent)
    eventually(lambda: not double.stored()["health"]["messagesWaiting"], 30 * effort)
