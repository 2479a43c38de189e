"""Input that would cost far more than its size is refused early, or handled off the event loop."""

import gzip
import json
import re
import socket
import threading
from uuid import uuid4

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from aivax_app.accounts import keys
from aivax_app.api import create_api
from aivax_app.core import foreign_json
from aivax_app.gateway import gateways
from tests.support.far_ends.loopback import Reply
from tests.support.far_ends.provider import chunk, ending
from tests.support.pages.console import Socket
from tests.support.servers.server import GATEWAYS, eventually


def status_without_sending_the_body(server, method, path):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as line:
        kind = "Content-Type: multipart/form-data; boundary=b"
        line.sendall(f"{method} {path} HTTP/1.1\r\nHost: a\r\n{kind}\r\nContent-Length: 99\r\n\r\n".encode())
        return int(line.recv(100).split()[1])


def test_every_route_refuses_a_stranger_before_it_reads_the_body(server):
    routes = [
        (method.upper(), path)
        for path, methods in server.http.get("/api/openapi.json").json()["paths"].items()
        for method in methods
        if method in ("post", "put", "patch")
    ]
    assert ("POST", "/api/v1/public/chat-clients/{access_key}/prompt") in routes
    for method, path in routes:
        status = status_without_sending_the_body(server, method, re.sub(r"\{\w+\}", str(uuid4()), path))
        assert status in ((401, 404) if "{access_key}" in path else (401,)), path


def test_too_many_parts_or_values_are_refused_with_the_limit(server, provider):
    gateway = server.gateway(provider)
    session = server.session(server.client(gateway))

    def refusals(count):
        prompt = [{"role": "user", "content": [{"type": "text", "text": "a"}] * (count // 2)}] * 2
        completion = server.api.post("/v1/chat/completions", json={"model": gateway, "messages": prompt})
        return [
            (one.status_code, re.findall(r"limit of [\d,]+", one.text))
            for one in (session.send(prompt), completion)
        ]

    assert refusals(20_002) == [(413, ["limit of 20,000"])] * 2
    assert refusals(200_000) == [(400, ["limit of 500,000"])] * 2
    assert provider.calls == []
    assert session.send('[{,"\\' * 190_000, commit=False).status_code == 200


@given(st.lists(st.text('\\",[{a'), min_size=1), st.integers(2, 9))
def test_values_are_counted_outside_strings_wherever_the_text_is_cut(texts, size):
    body = json.dumps(texts).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(foreign_json, "_SLICE_BYTES", size)
        patch.setattr(foreign_json, "MAX_VALUES", len(texts))
        assert foreign_json.strict(body) == texts
        patch.setattr(foreign_json, "MAX_VALUES", len(texts) - 1)
        with pytest.raises(ValueError, match="more than the limit"):
            foreign_json.strict(body)


@pytest.mark.asyncio
async def test_functions_are_checked_once_and_never_on_the_event_loop(monkeypatch):
    """Runs in this process, to see which thread does the work. Authentication and storage are left out."""
    threads, saved = [], []

    async def authenticate(_):
        return keys.ApiKey(label="a", type="private", fingerprint="a", preview="a")

    async def create(new):
        saved.append(gateways.Gateway(name=new.name, sealed_parameters=new.parameters.to_storage()))
        return saved[0]

    monkeypatch.setattr(keys, "authenticate", authenticate)
    monkeypatch.setattr(gateways, "create", create)
    monkeypatch.setattr(gateways, "unseal", str)
    monkeypatch.setattr(Draft202012Validator, "check_schema", lambda _: threads.append(threading.get_ident()))
    function = {"callbackUrl": "https://shop.example/a", "contentFormat": {"type": "object"}}
    functions = [function | {"name": f"tool{number}"} for number in range(128)]
    body = {"name": "Shop", "parameters": {"protocolFunctions": functions}}
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_api()), base_url="http://a") as client:
        assert (await client.post(GATEWAYS, json=body, headers={"x-api-key": "a"})).status_code == 200
    assert len(saved[0].parameters.protocol_functions) == len(threads) == 128
    assert threading.get_ident() not in threads


def test_a_providers_reply_is_unpacked_once_and_within_the_cap(server, provider):
    session = server.chat(provider)
    once = gzip.compress(b"data: " + b" " * 17_000_000, 1)
    twice = gzip.compress(gzip.compress(b"".join([chunk(content="Unpacked"), *ending()])))
    for body, encoding, cause in ((once, "gzip", "16,000,000 bytes"), (twice, "gzip, gzip", "")):
        headers = {"Content-Type": "text/event-stream", "Content-Encoding": encoding}
        provider.on("/v1/chat/completions", Reply(body, headers=headers))
        assert session.send("Hi").status_code == 502
        assert cause in session.log()["events"][-1]["text"]


@pytest.mark.parametrize(
    ("kind", "body", "encoding"),
    [
        ("application/json", b"[1", "identity"),
        ("text/event-stream", b"event: message\ndata: {]\n\n", "identity"),
        ("application/json", gzip.compress(gzip.compress(b" " * 3_000_000)), "gzip, gzip"),
    ],
    ids=["json", "event", "packed"],
)
def test_an_unreadable_mcp_frame_logs_no_traceback(server, provider, backend, kind, body, encoding):
    since = len(server.output)
    url = backend.on("/mcp", Reply(body, headers={"Content-Type": kind, "Content-Encoding": encoding}))
    server.chat(provider, mcpSources=[{"name": "Shop", "url": url}]).send("Hi")
    eventually(lambda: "Error parsing" in server.output[since:])
    assert "Traceback" not in server.output[since:]


def test_frames_that_no_page_sends_log_no_traceback(server):
    since = len(server.output)
    events = ("", "5", "{}", "[]", "[[1]]", '["connect"]', '["ping",1]', '["client_error",1,2]', "1" * 200)
    others = ("", "x", "9", "4", "4x", "44", "49", "451-[]", "b!", b"\x00", "40/_event,{", "40/other,")
    with Socket(server) as page:
        for text in events:
            page.send_event_text(text)
        for frame in others:
            page.send_frame(frame)
        page.settle()
    assert "Traceback" not in server.output[since:]
