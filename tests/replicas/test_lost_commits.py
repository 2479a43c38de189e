"""A connection can break after PostgreSQL has committed and before it has said so."""

import socket
import socketserver
import threading
from contextlib import suppress
from select import select

import pytest
import sqlalchemy as sa

from tests.support.servers.databases import fresh_database
from tests.support.servers.server import Server
from tests.support.shop import Shop


class Cutter(socketserver.ThreadingTCPServer):
    """Relays to PostgreSQL, but drops the reply to the first commit that follows each of `marks`."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.marks = (url.host, url.port or 5432), set()
        self.url = url.set(host="127.0.0.1", port=self.server_address[1], query={"sslmode": "disable"})
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        seen = set()
        with suppress(ConnectionError), socket.create_connection(self.server.target) as postgres:
            other = {self.request: postgres, postgres: self.request}
            while sent := (ready := select(other, [], [])[0][0]).recv(1 << 20):
                other[ready].sendall(sent)
                if ready is self.request:
                    seen |= {mark for mark in self.server.marks if mark in sent}
                    if seen and b"COMMIT" in sent:
                        postgres.recv(100)
                        self.server.marks -= seen
                        return


@pytest.fixture
def cut(tmp_path):
    with fresh_database("postgres") as env, Cutter(sa.make_url(env["AIVAX_DATABASE_URL"])) as cutter:
        url = cutter.url.render_as_string(hide_password=False)
        server = Server(tmp_path, **env | {"AIVAX_DATABASE_URL": url})
        try:
            yield server.start(), cutter
        finally:
            server.kill()
            cutter.shutdown()


def test_a_step_and_an_answer_are_stored_once(cut, provider, backend):
    server, cutter = cut
    shop = Shop(server, provider, backend)
    session = server.session(server.client(shop.id))
    shop.will_look_up(7, "It has shipped.", "Let me look.")
    cutter.marks = {b"Let me look.", b"It has shipped."}
    assert session.ask("Order 7?")["completionText"] == "It has shipped."
    assert cutter.marks == set()
    expected = ["Order 7?", "Let me look.", "Order 7: by DHL", "It has shipped."]
    assert [text for _, text in session.history()] == expected
    assert [message["content"] for message in session.log()["messages"]] == expected
