"""The server's log and its metrics."""

import json
import re
from contextlib import ExitStack, closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from aivax_app.server.log import redacted
from tests.support import messengers
from tests.support.far_ends.loopback import Reply
from tests.support.pages.console import ADMIN, Socket, admin_login
from tests.support.privacy import visitor_key
from tests.support.servers.server import GATEWAYS, ROOT, Server, data, eventually

TOKEN = "the-token-of-the-metrics"
PROMPT = "/api/v1/public/chat-clients/{access_key}/prompt"


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    server = Server(
        tmp_path_factory.mktemp("watched"),
        AIVAX_METRICS_TOKEN=TOKEN,
        AIVAX_LOG_LEVEL="DEBUG",
        AIVAX_MAX_ANSWERS=1,
    )
    with ExitStack() as stack:
        stack.callback(server.kill)
        yield server.start()


def lines(server, **wanted):
    entries = (json.loads(line) for line in server.output.split("\n")[:-1] if line.startswith("{"))
    return [entry for entry in entries if wanted.items() <= entry.items()]


def scraped(server):
    reply = server.http.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    assert reply.status_code == 200, reply.text
    return reply.text


def metric(server, metric_name, **labels):
    samples = (one for family in text_string_to_metric_families(scraped(server)) for one in family.samples)
    [value] = (s.value for s in samples if s.name == metric_name and labels.items() <= s.labels.items())
    return value


def test_a_request_and_the_answer_that_it_began_share_an_id(watched, provider):
    provider.refuse(401, "No such key.\nForged line")
    failed = watched.chat(provider).send("Hi")
    identifier = failed.headers["x-request-id"]
    [request] = eventually(lambda: lines(watched, request_id=identifier, source="http"))
    assert request.pop("ms") > 0
    assert re.fullmatch(r"20\d\d-.*\+00:00", request.pop("time"))
    assert request == {
        "level": "warning",
        "source": "http",
        "message": "request",
        "method": "POST",
        "route": PROMPT,
        "status": 502,
        "request_id": identifier,
    }
    [cause] = lines(watched, request_id=identifier, source="aivax_app.chat.turns.turns")
    assert "No such key." in cause["message"]


def test_a_proxys_request_id_is_kept_if_it_is_plain_and_short(watched):
    def answered(given):
        return watched.http.get("/healthz", headers={"X-Request-Id": given}).headers["x-request-id"]

    assert answered("from-the-proxy.1") == "from-the-proxy.1"
    for unusable in (watched.key, 'a "quote"', ""):
        assert re.fullmatch("[0-9a-f]{16}", answered(unusable))


def test_a_caller_who_leaves_is_no_failure_of_the_server(watched, provider):
    body = {"model": watched.gateway(provider, name="Left"), "messages": [{"role": "user", "content": "Hi"}]}
    gate = provider.hold()
    with pytest.raises(httpx.ReadTimeout):
        watched.api.post("/v1/chat/completions", json=body, headers={"X-Request-Id": "left"}, timeout=0.5)
    assert eventually(lambda: lines(watched, request_id="left", source="http"))[0]["status"] == 499
    gate.release()
    eventually(lambda: metric(watched, "aivax_answers_running") == 0)
    assert metric(watched, "aivax_answers_total", gateway="Left", outcome="stopped") == 1


def test_no_key_reaches_the_log_or_the_metrics(watched, provider, backend):
    gateway = watched.gateway(provider, apiKey="the-providers-own-key")
    location = backend.on("/context/a-secret-path", Reply("", 500)) + "?key=a-secret-query"
    session = watched.session(watched.client(gateway), contextLocation=location)
    provider.refuse(401, f"Bad key the-providers-own-key, from {session.talk_url} and {session.access_key}")
    assert session.send("Hi").status_code == 502
    for path in (session.path, session.talk_url, f"{session.path}/nothing", f"/{session.access_key}"):
        watched.http.get(path)
    watched.http.request("PROPFIND", session.path)
    watched.http.post(f"/chat/{visitor_key(session)}/files", content=b"x")
    assert watched.http.get(GATEWAYS, params={"api-key": watched.key}).status_code == 200
    login = admin_login(watched)
    with Socket(watched, login) as socket:
        socket.hydrate()
        socket.emit("no.such.handler", path=f"/chat/{visitor_key(session)}")
    secrets = [session.access_key, visitor_key(session), watched.key, login, socket.token, TOKEN]
    secrets += ["the-providers-own-key", "a-secret-path", "a-secret-query", ADMIN["password"]]
    for kind in (messengers.Telegram, messengers.Zapi):
        with closing(kind()) as double:
            double.connect(watched, gateway)
            double.refusals.append(Reply({"ok": False, "description": f"{double.secret} is down"}, 500))
            assert double.ask("Hello") == ["Echo: Hello"]
            secrets += [double.secret, re.search("[a-z2-7]{48}", double.hook)[0]]
            if kind is messengers.Telegram:
                data(double.save(mode="Polling"))
                eventually(lambda: any("getUpdates" in one.path for one in double.requests))

    everything = scraped(watched) + watched.output
    assert [secret for secret in secrets if secret in everything] == []
    assert "Bad key ********" in everything
    routes = {entry["route"] for entry in lines(watched, source="http")}
    assert {"/chat/[chat_visitor_key]", "/chat/{key}/files", "(none)", GATEWAYS} <= routes
    # All but the greeting is JSON.
    assert len(watched.output.splitlines()) - len(lines(watched)) == 5


@pytest.mark.parametrize(
    ("quoted", "kept"),
    [
        ("POST https://t.example/bot42:abc/getMe failed", "POST https://t.example/… failed"),
        ("at postgresql://aivax:p@ss@db:5432/aivax", "at postgresql://db:5432/…"),
        ("url='http://z.example?token=abc'", "url='http://z.example/…'"),
        (f"/bot7000000101:{'Ab-' * 12}/getMe", "/bot********/getMe"),
        (f"KeyError: 'wky_{'a2' * 26}'", "KeyError: 'wky_********'"),
        ("Bearer eyJhbGciOi.eyJzdWIi.c2ln, sk-proj-0123456789abcdef", "Bearer ********, sk-********"),
        ("[type=missing, input_value={'apiKey': 'x'}]\nnext", "[type=missing, input_value=********\nnext"),
        ("the hook key is open sesame", "the hook key is ********"),
        ("Turn 019b7a-77 failed at 12:30:01", "Turn 019b7a-77 failed at 12:30:01"),
    ],
)
def test_what_a_library_quotes_is_redacted(quoted, kept):
    assert redacted(quoted, ["open sesame"]) == kept


def test_metrics_need_their_own_token_and_are_off_without_one(watched, server):
    assert server.api.get("/metrics").status_code == 404
    for refused in (watched.http, watched.api):
        assert refused.get("/metrics").status_code == 401
    assert watched.http.get("/metrics", headers={"Authorization": b"Bearer \xe9"}).status_code == 401


def test_metrics_count_answers_calls_tokens_and_pages(watched, provider, meanwhile):
    name = 'The "counted" shop'
    session = watched.chat(provider, name=name)
    provider.refuse(500, "Try again.")
    provider.call(("missing_tool", {}))
    session.ask("Hi")
    provider.refuse(401)
    session.send("Again")
    gate = provider.hold("Wait")
    asking = meanwhile(session.ask, "Slowly")
    gate.wait_until_reached()
    with Socket(watched):
        assert metric(watched, "aivax_sockets_open") == metric(watched, "aivax_answers_running") == 1
    assert watched.chat(provider).send("One too many").status_code == 503
    assert metric(watched, "aivax_overload_refusals_total") == metric(watched, "aivax_answers_limit") == 1
    gate.release()
    asking.result()

    counted = {
        ("aivax_answers_total", "outcome", "done"): 2,
        ("aivax_answers_total", "outcome", "provider_failed"): 1,
        ("aivax_model_calls_total", "outcome", "done"): 3,
        ("aivax_model_calls_total", "outcome", "failed"): 2,
        ("aivax_tool_calls_total", "outcome", "failed"): 1,
        ("aivax_tokens_total", "kind", "input"): 30,
        ("aivax_tokens_total", "kind", "output"): 15,
        ("aivax_first_token_seconds_bucket", "le", "+Inf"): 2,
        ("aivax_answer_seconds_bucket", "le", "+Inf"): 2,
    }
    assert {key: metric(watched, key[0], gateway=name, **{key[1]: key[2]}) for key in counted} == counted
    assert metric(watched, "aivax_http_requests_total", route=PROMPT, status="200") == 2
    assert metric(watched, "aivax_answers_running") == 0
    assert metric(watched, "aivax_dependency_up", name="database") == 1
    assert metric(watched, "aivax_event_loop_lag_seconds_count") > 0
    eventually(lambda: metric(watched, "aivax_sockets_open") == 0)


def test_metrics_show_the_work_that_waits(watched, provider):
    with closing(messengers.Telegram()) as telegram:
        telegram.connect(watched, watched.gateway(provider))
        gate = provider.hold(after="Done")
        telegram.say("Hello")
        gate.wait_until_reached()
        assert metric(watched, "aivax_waiting", queue="messenger_in") == 1
        assert 0 < metric(watched, "aivax_waiting_oldest_seconds", queue="messenger_in") < 60
        gate.release()
        telegram.replies()
    assert metric(watched, "aivax_waiting_oldest_seconds", queue="messenger_in") == 0


def test_the_docs_list_every_metric_and_the_alert_rules_use_no_other(watched):
    served = set(re.findall(r"^# TYPE (aivax_\w+)", scraped(watched), re.MULTILINE))
    assert set(re.findall(r"`(aivax_\w+)`", (ROOT / "docs/operations/operating.md").read_text())) == served
    rules = (ROOT / "deploy/prometheus-alerts.yaml").read_text()
    assert {name.removesuffix("_bucket") for name in re.findall(r"aivax_\w+", rules)} <= served


def test_describing_the_api_logs_no_warning(watched):
    assert watched.http.get("/api/openapi.json").status_code == 200
    assert "py.warnings" not in watched.output
