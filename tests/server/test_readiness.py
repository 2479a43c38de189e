import re

from tests.support.servers.daemons import Redis
from tests.support.servers.databases import refusing_connections
from tests.support.servers.server import eventually, sse_data

TOKEN = "the-token-of-the-metrics"


def readiness(server):
    reply = server.http.get("/readyz")
    return reply.status_code, reply.json()["status"]


def test_without_its_database_a_replica_is_alive_but_not_ready(new_server):
    server = new_server("postgres", AIVAX_METRICS_TOKEN=TOKEN)
    assert server.http.get("/readyz").json() == {
        "status": "ready",
        "checks": {"database": True, "disk": True},
    }
    with refusing_connections(server):
        eventually(lambda: readiness(server) == (503, "unavailable"))
        assert server.http.get("/healthz").status_code == 200
        metrics = server.http.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        assert 'aivax_dependency_up{name="database"} 0.0' in metrics
    eventually(lambda: readiness(server) == (200, "ready"))
    metrics = server.http.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    assert 'aivax_waiting{queue="indexing"} 0.0' in metrics


def test_without_redis_a_replica_stays_in_service(new_server, provider):
    with Redis() as redis:
        server = new_server(AIVAX_REDIS_URL=redis.url)
        assert readiness(server) == (200, "ready")
        redis.crash()
        eventually(lambda: readiness(server) == (200, "degraded"))
        assert server.chat(provider).ask("Hi")["completionText"] == "Echo: Hi"
        assert re.search("FAILED +Redis", server.command("doctor", "--no-models").stdout)
        redis.start()
        eventually(lambda: readiness(server) == (200, "ready"))


def test_on_sigterm_it_stops_being_ready_but_serves_on_and_finishes_its_answers(
    new_server, provider, meanwhile
):
    server = new_server(AIVAX_DRAIN_SECONDS=3, AIVAX_LOG_FORMAT="text")
    session = server.chat(provider)
    gate = provider.hold("One ", "two")
    server.process.terminate()
    eventually(lambda: readiness(server) == (503, "draining"))
    late = meanwhile(session.ask, "Count", headers={"X-Request-Id": "late"})
    gate.wait_until_reached()
    eventually(lambda: not server.is_listening)
    gate.release()
    assert late.result()["completionText"] == "One two"
    assert server.process.wait(30) == 0
    assert re.search(
        r"INFO http: request method=POST route=\S+/prompt status=200 ms=\S+ request_id=late\n", server.output
    )
    assert "/healthz" not in server.output


def test_answers_that_outlast_a_shutdown_tell_their_callers(new_server, provider, meanwhile):
    server = new_server(AIVAX_SHUTDOWN_SECONDS=1)
    gateway, session = server.gateway(provider), server.chat(provider)
    body = {"model": gateway, "prompt": "Count"}
    replies = []
    for call in (
        lambda: session.send("Count"),
        lambda: server.api.post("/v1/chat/completions", json=body),
        lambda: server.api.post("/v1/chat/completions", json=body | {"stream": True}),
    ):
        gate = provider.hold("One ", "two")
        replies.append(meanwhile(call))
        gate.wait_until_reached()
    server.process.terminate()
    prompt, whole, stream = (reply.result() for reply in replies)
    assert (prompt.status_code, whole.status_code) == (503, 503)
    assert sse_data(stream)[-2]["error"]["message"] == "The server stopped during this answer."
    assert server.process.wait(30) == 0
    assert "Traceback" not in server.output
