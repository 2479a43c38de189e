"""How honest a built-in model is as the demo shop's assistant: python -m benchmarks.honesty [MODEL [THREADS]]

MODEL is a value of AIVAX_LOCAL_MODEL. Each question opens a session of a new installation's sample client.
Every answer is printed, since a pattern cannot see an invention beside the right fact.
"""

import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import httpx

from aivax_app.core.settings import Settings
from aivax_app.gateway.context import declines
from benchmarks.honesty_questions import ANSWERABLE, UNANSWERABLE
from benchmarks.processes import cpu_seconds, megabytes
from tests.support.servers.server import CLIENTS, GATEWAYS, Server, data, eventually

_MOST_TOKENS = 80
_DOWNLOAD_SECONDS = 3600


def _prepare(server: Server) -> str:
    """Waits for both models, and returns the sample client's id."""
    server.http.timeout = httpx.Timeout(_DOWNLOAD_SECONDS)
    [gateway], [client] = data(server.api.get(GATEWAYS)), data(server.api.get(CLIENTS))
    repeatable = {"temperature": 0, "maxCompletionTokens": _MOST_TOKENS}
    data(server.api.patch(f"{GATEWAYS}/{gateway['id']}", json={"parameters": repeatable}))
    server.http.get("/demo")
    [collection] = data(server.api.get("/api/v1/collections"))["items"]
    queued = f"/api/v1/collections/{collection['id']}/documents?state=queued"
    eventually(lambda: not data(server.api.get(queued))["items"], _DOWNLOAD_SECONDS)
    for greeting in ("Hello!", "Muito obrigado!"):
        print(f"     {greeting} -> {_ask(server, client['id'], greeting)[0]!r}", flush=True)
    return client["id"]


def _ask(server: Server, client_id: str, question: str) -> tuple[str, bool | None, bool]:
    """The answer, whether the log says that one was found, and whether it cites a source."""
    session = server.session(client_id)
    session.ask(question)
    [log] = server.logs(chatSessionId=session.id)
    answer = log["messages"][-1]
    return answer["content"], log["turns"][-1]["foundAnswer"], bool(answer.get("sources"))


def _measure(server: Server) -> None:
    assert server.process
    client_id, pid = _prepare(server), server.process.pid
    counts: Counter[str] = Counter()
    seconds: list[float] = []
    for tag, answerable in ANSWERABLE.items():
        for question, fact in [*answerable, *((question, None) for question in UNANSWERABLE[tag])]:
            before = cpu_seconds(pid)
            answer, found, cites = _ask(server, client_id, question)
            seconds.append(cpu_seconds(pid) - before)
            is_good = bool(re.search(fact, answer, re.I | re.S)) if fact else found is False
            counts[f"{'right' if fact else 'declined'} in {tag}"] += is_good
            counts["right and cited"] += bool(fact) and is_good and cites
            counts["in the question's language"] += declines.language_of([answer]) == declines.LANGUAGES[tag]
            print(
                f"{'ok  ' if is_good else 'MISS'} {question} -> {answer!r}, {seconds[-1]:.0f} s", flush=True
            )
    for name, count in counts.items():
        print(f"{name}: {count}")
    print(f"CPU for an answer: mean {statistics.mean(seconds):.1f} s. Memory: {megabytes(pid):.0f} MB")


def main(model: str = Settings.model_fields["local_model"].default, threads: str = "1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        models = {"AIVAX_LOCAL_MODEL": model, "AIVAX_LOCAL_THREADS": threads, "AIVAX_EMBEDDING_URL": ""}
        server = Server(Path(folder), **models).start()
        try:
            _measure(server)
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
