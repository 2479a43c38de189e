"""An HTTP server on loopback, which plays whatever is at the far end."""

import json
import ssl
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is text, bytes, a JSON value, or an iterator of bytes that are sent as they come."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class HangUp(Exception):
    """Raise it in a handler or a body to drop the connection."""


class Loopback:
    def __init__(self, port=0, authority=None):
        """With an `authority` from trustme, it serves HTTPS."""
        self.requests = []
        self.closing = threading.Event()
        self._routes = {}
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.url = f"{'https' if authority else 'http'}://127.0.0.1:{self.port}"
        if authority:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(tls)
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def on(self, path, answer):
        """`answer` is a Reply, a body, or a function from the Request to either. Returns the address.

        A path that ends in `*` takes everything that starts like it.
        """
        self._routes[path] = answer
        return self.url + path.removesuffix("*")

    def received(self, path):
        return [request for request in self.requests if request.path == path]

    def hang(self, _request=None):
        """A handler that never answers."""
        self.closing.wait()
        raise HangUp

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        self.requests.append(request)
        wild = (a for p, a in self._routes.items() if p.endswith("*") and request.path.startswith(p[:-1]))
        answer = self._routes[request.path] if request.path in self._routes else next(wild, Reply("", 404))
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(length := int(self.headers.get("content-length", 0)))
        try:
            if self.server.owner.closing.is_set() or len(body) < length:
                raise HangUp
            request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
            self.write(self.server.owner.answer(request))
        except (HangUp, ConnectionError):
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve  # noqa: N815

    def write(self, reply):
        body, content_type = reply.body, "application/octet-stream"
        if isinstance(body, dict | list):
            body, content_type = json.dumps(body).encode(), "application/json"
        elif isinstance(body, str):
            body, content_type = body.encode(), "text/plain; charset=utf-8"
        whole = isinstance(body, bytes)
        framing = {"content-length": len(body)} if whole else {"transfer-encoding": "chunked"}
        given = {name.lower(): value for name, value in reply.headers.items()}
        self.send_response(reply.status)
        for name, value in ({"content-type": content_type} | framing | given).items():
            self.send_header(name, str(value))
        self.end_headers()
        if whole:
            self.wfile.write(body)
        else:
            self.write_chunks(body)

    def write_chunks(self, chunks: Iterable[bytes]):
        try:
            for chunk in filter(None, chunks):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        finally:
            getattr(chunks, "close", lambda: None)()

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass
