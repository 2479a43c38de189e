"""What an API key may spend, and for how long."""

from datetime import UTC, date, datetime, timedelta

import httpx
import pytest
from sqlalchemy import update

from aivax_app.accounts.keys import ApiKey
from aivax_app.ui.console.pages.accounts.keys import Keys
from tests.support.knowledge import searchable_collection
from tests.support.pages.console import Socket, login_as
from tests.support.servers.databases import engine_of
from tests.support.servers.server import data, eventually

KEYS = "/api/v1/public-keys"


class PublicKey:
    def __init__(self, server):
        self.server = server
        self.http = server.client_with({"x-api-key": server.new_key("--public")})
        self.as_made = data(server.api.get(KEYS))[0]
        self.id = self.as_made["id"]

    def limit(self, requests=None, tokens=None):
        limits = {"requestsPerHourPerAddress": requests, "tokensPerDay": tokens}
        data(self.server.api.patch(f"{KEYS}/{self.id}/limits", json=limits))

    def post(self, path, body, address):
        transport = httpx.HTTPTransport(local_address=address)
        with httpx.Client(transport=transport, headers=self.http.headers, timeout=60) as caller:
            return caller.post(self.server.url + path, json=body)

    def ask(self, gateway, address="127.0.0.1", **fields):
        return self.post("/v1/chat/completions", {"model": gateway, "prompt": "Hi"} | fields, address)

    @property
    def spent(self):
        return next(key["tokensToday"] for key in data(self.server.api.get(KEYS)) if key["id"] == self.id)

    def make_it_another_day(self):
        with engine_of(self.server).begin() as connection:
            connection.execute(update(ApiKey).filter_by(id=self.id).values(counted_day=date(2020, 1, 1)))


@pytest.fixture(scope="module")
def key(server):
    return PublicKey(server)


def test_a_new_public_key_has_limits_that_it_cannot_lift(server, key):
    assert key.as_made["limits"] == {"requestsPerHourPerAddress": 120, "tokensPerDay": 1_000_000}
    assert key.http.patch(f"{KEYS}/{key.id}/limits", json={"tokensPerDay": None}).status_code == 403
    key.limit(5, 500)
    assert server.command("keys", "limit", key.id, "--tokens-per-day", 0).returncode == 0
    public, private = (line.split("\t") for line in server.command("keys", "list").stdout.splitlines())
    assert (public[2:], private[2:]) == (["5", "unlimited", "tests"], ["unlimited", "unlimited", "tests"])
    assert server.api.patch(f"{KEYS}/{private[0]}/limits", json={}).status_code == 403


def test_each_address_has_its_own_rate_even_for_requests_sent_together(server, provider, key, meanwhile):
    gateway = server.gateway(provider)
    key.limit(requests=2)
    replies = [one.result() for one in [meanwhile(key.ask, gateway, "127.0.0.7") for _ in range(5)]]
    assert sorted(reply.status_code for reply in replies) == [200, 200, 429, 429, 429]
    searched = key.post("/api/v2/query", {"collections": gateway, "terms": "ferns"}, "127.0.0.7")
    assert "requestsPerHourPerAddress" in searched.text
    assert 3000 < int(searched.headers["Retry-After"]) <= 3600
    assert key.ask(gateway, "127.0.0.8").status_code == 200
    assert len(provider.calls) == 3


def test_the_daily_cap_counts_answers_abandoned_answers_and_searches(server, provider, key):
    gateway = server.gateway(provider)
    key.limit(tokens=30)
    key.make_it_another_day()
    assert [key.ask(gateway, stream=stream).status_code for stream in (False, True)] == [200, 200]
    refused = key.ask(gateway)
    assert (refused.status_code, "tokensPerDay" in refused.text, key.spent) == (429, True, 30)

    key.make_it_another_day()
    held = provider.hold("Half an answer")
    body = {"model": gateway, "prompt": "Hi", "stream": True}
    with key.http.stream("POST", "/v1/chat/completions", json=body) as reply:
        next(line for line in reply.iter_lines() if "Half" in line)
    assert 0 < eventually(lambda: key.spent) < 30
    held.release()

    key.make_it_another_day()
    collection = searchable_collection(server, [{"name": "ferns", "contents": "Ferns like shade."}])
    data(key.http.post("/api/v2/query", json={"collections": collection, "terms": "Where do ferns grow?"}))
    assert key.spent > 0


def test_a_public_key_cannot_raise_max_completion_tokens(server, provider, key):
    def sent():
        return provider.requests[-1].json["max_completion_tokens"]

    key.limit()
    spare = server.gateway(provider, maxCompletionTokens=20)
    gateway = server.gateway(provider, maxCompletionTokens=50, fallbackGatewayId=spare)
    for asked, allowed in ((9000, 50), (30, 30)):
        key.ask(gateway, max_completion_tokens=asked)
        assert sent() == allowed
    provider.refuse(429, "Slow down.", {"Retry-After": "600"})
    key.ask(gateway, max_completion_tokens=9000)
    assert sent() == 20
    server.api.post("/v1/chat/completions", json={"model": gateway, "prompt": "Hi", "max_tokens": 9000})
    assert sent() == 9000


def test_a_key_expires_after_one_day_or_more_or_never(server):
    def expiries():
        return {key["label"]: key["expiresAt"] for key in data(server.api.get(KEYS))}

    refusal, before = "Enter 1 to 36,500 days", expiries()
    with Socket(server, login_as(server, "admin")) as admin:
        admin.hydrate()
        for days in ("-30", "-1", "0", "36501", "30", ""):
            values = {"label": f"Typed {days}".strip(), "type": "public", "duration": days}
            admin.emit(f"{Keys.get_full_name()}.create", "/console/keys", submission={"values": values})
            assert (refusal in admin.until('"outcome')) == (days not in ("30", ""))
    for days in (-30, 0, 30):
        made = server.command("keys", "create", "--label", f"Flag {days}", "--public", "--days", days)
        assert (made.returncode, "--days" in made.stderr) == ((0, False) if days == 30 else (2, True))
    made = {label: expiry for label, expiry in expiries().items() if label not in before}
    assert made.pop("Typed") is None
    assert made.keys() == {"Typed 30", "Flag 30"}
    for expiry in made.values():
        assert timedelta(days=29) < datetime.fromisoformat(expiry) - datetime.now(UTC) <= timedelta(days=30)
