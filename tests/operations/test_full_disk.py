import resource
from contextlib import contextmanager

import pytest

from tests.support.attachments import photo
from tests.support.servers.server import data, eventually, sse_data

pytestmark = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="A full disk is staged with Linux's prlimit"
)

FULL = "The server's disk is full. Try again later."


@contextmanager
def files_up_to(server, size):
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_is_named_and_no_completion_leaves_the_log(new_server, provider):
    server = new_server("sqlite")
    gateway = server.gateway(provider)
    session = server.session(server.client(gateway, inputModes=["Image"]))
    collection = data(server.api.post("/api/v1/collections", json={"name": "Docs"}))["id"]
    files, imports = f"{session.talk_url}/files", f"/api/v1/collections/{collection}/imports/file"
    large, image = b"word " * 400_000, photo((900, 900), "PNG")

    def complete(text, **fields):
        return server.api.post("/v1/chat/completions", json={"model": gateway, "prompt": text} | fields)

    with files_up_to(server, len(image)):
        # The image fits, and the copy that a child process makes of it does not.
        uploads = [server.http.post(files, content=image)]
    with files_up_to(server, 0):
        uploads += [
            server.http.post(files, content=image),
            server.api.post(imports, files={"file": ("a.txt", b"A word")}),
            server.api.post(imports, files={"file": ("a.txt", large)}),
            server.api.post("/api/v1/skills/management/import", files={"skills": ("a.jsonl", large)}),
            server.api.post(f"/api/v1/collections/{collection}/documents", files={"documents": ("a", large)}),
            session.send("Hi"),
        ]
        assert [(one.status_code, one.json()["error"]) for one in uploads] == [(503, FULL)] * 7
        assert uploads[1].json()["canRetry"]
        ready = server.http.get("/readyz")
        assert (ready.status_code, ready.json()["checks"]) == (503, {"database": True, "disk": False})

        assert sse_data(complete("First", stream=True))[-2]["error"]["message"] == FULL
        for refusal in (complete("Second"), complete("Third", stream=True)):
            assert (refusal.status_code, refusal.json()["error"]["message"]) == (503, FULL)
        assert len(provider.calls) == 1
        assert complete("Unlogged", allow_logging=False).status_code == 200

    eventually(lambda: server.http.get("/readyz").status_code == 200)
    eventually(lambda: complete("Fourth").status_code == 200)
    assert [log["title"] for log in server.logs(origin="ChatCompletionsApi")] == ["Fourth", "First"]
    with files_up_to(server, 0):
        assert complete("Fifth").status_code == 503
