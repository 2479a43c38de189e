"""What must hold when each request may reach either replica."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from aivax_app.ui.console.pages.desk.inbox_composer import InboxComposer
from tests.support import outcomes
from tests.support.attachments import photo
from tests.support.composer import Composer
from tests.support.imports import Imports
from tests.support.knowledge import COLLECTIONS
from tests.support.messengers import Telegram
from tests.support.pages.chat import open_chat
from tests.support.pages.console import ADMIN, COOKIE, Socket, admin_login, login_as, setup_token
from tests.support.pages.visitor import Visitor
from tests.support.pauses import outlast_timer
from tests.support.schedules import Planner, once, regularly
from tests.support.servers.databases import set_time
from tests.support.servers.nginx import nginx_balancing
from tests.support.servers.replicas import cluster_of
from tests.support.servers.server import CLIENTS, GATEWAYS, data, eventually
from tests.support.shop import Shop, assistant, sdk, user
from tests.support.suites import Suite


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_of(2, tmp_path_factory.mktemp) as cluster:
        yield cluster


@pytest.fixture
def one(cluster):
    return cluster.replicas[0]


@pytest.fixture
def two(cluster):
    return cluster.replicas[1]


@pytest.fixture
def on_both(one, two, meanwhile):
    """Calls `work(replica, number)` many times at once, on the replicas in turn."""

    def run(work, times=8):
        calls = [meanwhile(work, (one, two)[number % 2], number) for number in range(times)]
        return [call.result() for call in calls]

    return run


@pytest.fixture
def telegram():
    telegram = Telegram()
    yield telegram
    telegram.server.api.delete(f"{CLIENTS}/{telegram.client_id}")
    telegram.close()


def via(replica, session):
    return replace(session, server=replica)


def test_starting_together_makes_one_installation(one, two):
    assert [row["name"] for row in data(two.api.get(CLIENTS))].count("Fernleaf demo shop") == 1
    assert setup_token(one) == setup_token(two)
    assert two.http.get("/readyz").json()["checks"] == {"database": True, "disk": True, "redis": True}


def test_a_tag_has_one_session(one, provider, on_both):
    client = one.client(one.gateway(provider))
    assert len(set(on_both(lambda replica, _: replica.session(client, tag="ana").access_key))) == 1


def test_prompts_take_turns_and_a_resend_is_answered_once(one, provider, on_both):
    session = one.chat(provider)
    on_both(
        lambda replica, n: data(via(replica, session).send(f"Q{n // 2}", {"Idempotency-Key": f"{n // 2}"}))
    )
    texts = [text for _, text in session.history()]
    assert sorted(texts[::2]) == ["Q0", "Q1", "Q2", "Q3"]
    assert texts[1::2] == [f"Echo: {question}" for question in texts[::2]]
    assert len(provider.calls) == 4


def test_limits_are_counted_once(one, two, provider, on_both):
    gateway = one.gateway(provider)
    hourly = one.session(one.client(gateway, {"messagesPerHour": 3}))
    statuses = on_both(lambda replica, _: via(replica, hourly).send("Hi").status_code)
    assert sorted(statuses) == [200] * 3 + [429] * 5

    daily = one.client(gateway, {"tokensPerDay": 30})
    sessions = [replica.session(daily) for replica in (one, two, one, two)]
    assert [session.send("Hi").status_code for session in sessions] == [200, 200, 429, 429]

    public = one.client(gateway, {"sessionsPerHourPerAddress": 3}, allowAnonymous=True, inputModes=["Image"])
    statuses = on_both(lambda replica, _: replica.http.post(f"/embed/{public}/sessions").status_code)
    assert sorted(statuses) == [200] * 3 + [429] * 5

    guess = {"email": "nobody@example.com", "password": "not the password"}
    statuses = on_both(
        lambda replica, _: replica.http.post("/console/auth/login", json=guess).status_code, 12
    )
    assert statuses.count(429) == 2


def test_tool_results_are_restored_by_the_other(one, two, provider, backend):
    shop = Shop(one, provider, backend)
    shop.will_look_up(7)
    shop.ask(user("7?"), token="one talk")
    shown = shop.shown(user("7?"), assistant("Done."), user("And?"), token="one talk", client=sdk(two))
    assert "Order 7: by DHL" in shown


def test_a_change_applies_to_the_next_request(one, two, provider):
    gateway = one.gateway(provider)
    session = two.session(one.client(gateway))
    for instruction in ("Be brief.", "Be kind.", "Be exact."):
        data(one.api.patch(f"{GATEWAYS}/{gateway}", json={"parameters": {"systemInstruction": instruction}}))
        sdk(two).chat.completions.create(model=gateway, messages=[user("Hi")])
        session.ask("Hi")
        assert [instruction in call["messages"][0]["content"] for call in provider.calls[-2:]] == [True, True]
    data(one.api.put(f"{CLIENTS}/{session.client_id}", json={"clientParameters": {"paused": True}}))
    assert session.send("Hi").status_code == 403
    data(one.api.delete(f"{CLIENTS}/{session.client_id}"))
    assert session.send("Hi").status_code == 401
    data(one.api.delete(f"{GATEWAYS}/{gateway}"))
    assert two.api.post("/v1/chat/completions", json={"model": gateway, "prompt": "Hi"}).status_code == 404


def test_a_page_follows_and_stops_an_answer_that_the_other_writes(one, two, provider, meanwhile):
    session = one.chat(provider)
    with Visitor(two, session) as early:
        early.wait_for(lambda: early.shown.get("change"))
        gate = provider.hold("Half an")
        asking = meanwhile(session.ask, "Hi")
        early.wait_for(lambda: "Half an" in early.draft_html)
        with Visitor(two, session) as late:
            late.wait_for(lambda: "Half an" in late.draft_html)
            late.do("stop")
            assert gate.abandoned.wait(10)
        assert asking.result()["completionText"] == "Half an"
        early.wait_for(lambda: early.said == [("user", "Hi"), ("assistant", "Half an")])
        data(one.api.put(f"{CLIENTS}/{session.client_id}", json={"clientParameters": {"pageTitle": "New"}}))
        early.wait_for(lambda: early.shown["settings"]["look"]["pageTitle"] == "New")
        data(session.post("reset"))
        early.wait_for(lambda: early.said == [])


def test_a_member_takes_over_from_the_other_and_is_signed_out_there(one, two, provider):
    session, login = one.chat(provider), admin_login(one)
    page, inbox = f"/console/inbox/{session.id}", InboxComposer.get_full_name()
    gate = provider.hold("Our policy")
    with Visitor(one, session) as visitor, Socket(two, login) as member:
        visitor.say("A refund?")
        gate.wait_until_reached()
        member.hydrate()
        member.emit(f"{inbox}.take", page)
        member.until("With you")
        assert gate.abandoned.wait(10)
        member.emit(f"{inbox}.note_typing", page, session_id=session.id, is_typing=True)
        visitor.wait_for(lambda: visitor.shown.get("typist"))
        with Composer(one, session.id, login_as(one, "support")) as colleague:
            member.emit(f"{inbox}.note_typing", page, session_id=session.id, is_typing=True)
            eventually(lambda: colleague.sees("typists") == ["admin is typing…"])
        member.emit(f"{inbox}.reply", page, session_id=session.id, text="Refunded.", key="one")
        visitor.wait_for(lambda: "Refunded." in dict(visitor.said).values())
        assert session.ask("Thanks")["heldBy"] == ADMIN["email"].partition("@")[0]
        one.client_with({"Cookie": f"{COOKIE}={login}"}).post("/console/auth/logout")
        member.until("/console/login")
    assert len(provider.calls) == 1


def test_a_file_sent_to_one_is_served_and_shown_to_the_model_by_the_other(one, two, provider):
    session = two.session(one.client(one.gateway(provider, modelInputs=["Image"]), inputModes=["Image"]))
    files = f"{urlsplit(session.talk_url).path}/files"
    file_id = one.http.post(files, params={"name": "mug.jpg"}, content=photo()).json()["id"]
    assert two.http.get(f"{files}/{file_id}").headers["content-type"] == "image/jpeg"
    provider.say("A mug.")
    session.ask({"role": "user", "content": [{"type": "file", "file": {"file_id": file_id}}]})
    assert "image_url" in [part["type"] for part in provider.messages[-1]["content"]]


def test_a_webhook_delivered_to_both_is_answered_once(one, provider, telegram, on_both):
    telegram.connect(one, one.gateway(provider))
    for text in ("One", "Two"):
        update, hook = telegram.text(text), urlsplit(telegram.hook).path
        on_both(lambda replica, _: telegram.deliver(update, url=replica.url + hook))  # noqa: B023
        assert telegram.replies() == [f"Echo: {text}"]


def test_a_scheduled_message_is_sent_once_though_its_writer_is_killed(cluster, one, two, provider, telegram):
    planner = Planner(one, provider, telegram)
    planner.use(*(once(f"Reason {number}") for number in range(3)), regularly("Water"))
    gate = provider.hold("Half a rem")
    two.kill()  # So that the first is the one that holds the message.
    planner.make_due()
    gate.wait_until_reached()
    two.start()
    one.kill()
    for table, column in (("inbound", "due_at"), ("turn", "lease_until")):
        set_time(two, table, column, -1)
    one.start()
    assert sorted(re.findall("Reason: (.*)", "\n".join(telegram.replies(4)))) == [
        *(f"Reason {number}" for number in range(3)),
        "Water",
    ]
    # Both replicas now look for the next one.
    planner.make_due()
    assert len(telegram.replies()) == 1
    assert planner.outcomes(5) == ["Sent"] * 5


def test_one_replica_polls_a_bot_and_the_other_goes_on_when_it_stops(cluster, one, provider, telegram):
    def polls():
        return len(telegram.received(f"/bot{telegram.secret}/getUpdates"))

    telegram.connect(one, one.gateway(provider), settings={"mode": "Polling"})
    eventually(polls)
    outlast_timer(3)  # Each replica looks for bots that nobody polls. The first poll lasts much longer.
    assert polls() == 1
    for replica in cluster.replicas:
        replica.stop()
        telegram.updates.append(telegram.text("Hi"))
        answered = len(telegram.sent) + 1
        replica.start()
        eventually(lambda: len(telegram.sent) == answered)  # noqa: B023
    assert telegram.replies() == ["Echo: Hi"] * 2


def test_background_work_is_done_once_and_found_by_both(one, two, backend, on_both):
    collection = data(one.api.post(COLLECTIONS, json={"collectionName": "Help"}))["collectionId"]

    def add(replica, number):
        url = backend.on(f"/{number}.txt", f"Replicated warranty number {number}.")
        replica.api.post(f"{COLLECTIONS}/{collection}/imports/url", json={"url": url}).raise_for_status()

    def found(replica):
        query = {"collections": [collection], "terms": "garantia", "minScore": 0.3, "limit": 20}
        return len(data(replica.api.post("/api/v2/query", json=query))["results"])

    on_both(add, 4)
    eventually(lambda: found(one) == found(two) == 4)
    assert len(backend.requests) == 4


def test_each_case_of_a_run_is_tried_once_and_the_other_stops_it(one, two, provider):
    gate = provider.hold()
    suite = Suite(one, *({"prompt": f"Question {number}"} for number in range(12)))
    path = f"{suite.path}/runs/{suite.start(one.gateway(provider))}"
    eventually(lambda: data(two.api.get(path))["passed"] == 11)
    assert data(two.api.post(f"{path}/stop"))["state"] == "stopped"
    assert gate.abandoned.wait(30)
    assert len(provider.calls) == 12


def test_a_site_is_refreshed_once(one, two, backend):
    imports = Imports(one)
    job = imports.address(backend.on("/hours", "We open at nine."), refreshHours=1)
    backend.on("/hours", "We open at ten.")
    set_time(one, "import_job", "refresh_at", -1)
    eventually(lambda: data(two.api.get(f"{imports.path}/imports/{job['id']}"))["updated"])
    outlast_timer(2)  # Each replica looks for sources that are due.
    assert len(backend.requests) == 2


def test_deleting_what_is_in_use_never_deadlocks(cluster, one, two, provider, meanwhile):
    gateway = one.gateway(provider)
    for number in range(12):
        client = one.client(gateway)
        sessions = [replica.session(client, tag=f"{client}{n}") for n, replica in enumerate([one, two] * 3)]
        gates = [provider.hold("Hello") for _ in sessions]
        prompts = [meanwhile(session.send, "Hi") for session in sessions]
        for gate in gates:
            gate.wait_until_reached()
        for gate in gates:
            gate.release()
        creates = [
            meanwhile(two.api.post, f"{CLIENTS}/{client}/sessions", json={"tag": s.id}) for s in sessions
        ]
        if number % 3 == 0:
            data(one.api.post("/api/v1/people/erase", json={"tag": f"{client}0"}))
        data(one.api.delete(f"{CLIENTS}/{client}"))
        assert {create.result().status_code for create in creates} <= {200, 404}
        assert {prompt.result().status_code for prompt in prompts} <= {200, 409}
    assert "deadlock" not in cluster.postgres.output


def test_without_redis_pages_follow_the_database_and_stop_still_works(cluster, one, two, provider, meanwhile):
    session = one.chat(provider)
    with Visitor(two, session) as visitor:
        visitor.wait_for(lambda: visitor.shown.get("change"))
        cluster.redis.crash()
        try:
            eventually(lambda: two.http.get("/readyz").json()["status"] == "degraded")
            gate = provider.hold("Half")
            meanwhile(session.ask, "One")
            visitor.wait_for(lambda: visitor.shown["answering"])
            visitor.do("stop")
            assert gate.abandoned.wait(10)
        finally:
            cluster.redis.start()
        eventually(lambda: all("Redis is back" in replica.output for replica in cluster.replicas))
        provider.hold("Live again")
        meanwhile(session.send, "Two")
        visitor.wait_for(lambda: "Live again" in visitor.draft_html)
        visitor.do("stop")


def test_a_page_that_read_in_vain_while_postgres_was_away_catches_up(cluster, one, two, provider):
    session = one.chat(provider)
    with Visitor(two, session) as visitor:
        visitor.wait_for(lambda: visitor.shown.get("change"))
        cluster.postgres.crash()
        try:
            cluster.redis.crash()  # After losing Redis, every page reloads its messages from the database.
            cluster.redis.start()
            refusal = session.send("Too early")
            assert (refusal.status_code, "retry-after" in refusal.headers) == (503, True)
            eventually(lambda: "Waiting for the database" in two.output)
        finally:
            cluster.postgres.start()
        session.ask("Hi")
        visitor.wait_for(lambda: visitor.said == [("user", "Hi"), ("assistant", "Echo: Hi")])


def test_a_browser_behind_a_round_robin_proxy_outlasts_its_replicas(cluster, one, provider, page, tmp_path):
    session = one.chat(provider)
    with nginx_balancing(cluster.replicas, tmp_path) as url:
        chat = open_chat(page, url + urlsplit(session.talk_url).path)
        for number, replica in enumerate(cluster.replicas):
            gate = provider.hold("First half, ", "second half.")
            chat.say("Hi")
            expect(chat.draft).to_contain_text("First half")
            replica.process.terminate()
            eventually(lambda: not replica.is_listening)  # noqa: B023
            gate.release()
            expect(chat.answers).to_have_text(["First half, second half."] * (number + 1))
            assert replica.process.wait(30) == 0
            replica.start()


def test_the_budget_for_reviews_holds_across_replicas(one, two, provider):
    gateway = one.gateway(provider)
    client = one.client(gateway)
    for _ in range(8):
        one.session(client).ask("When do you open?")
    outcomes.go_quiet(two, gateway)
    for _ in range(8):
        provider.say('{"reason": "It gave no hours.", "outcome": "unanswered"}')
    data(one.api.patch(outcomes.SETTINGS, json={"reviewGatewayId": gateway, "reviewsPerDay": 5}))

    eventually(lambda: len(one.logs(outcomeSource="model")) >= 5)
    assert data(two.api.get(f"{outcomes.SETTINGS}/review"))["usedToday"] == 5
    data(two.api.patch(outcomes.SETTINGS, json={"reviewGatewayId": None}))
    assert len(provider.calls) == 8 + 5
