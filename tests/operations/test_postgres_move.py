import sqlite3
from contextlib import closing

import pytest

from tests.support.installation import RELEASES, server_from, tour
from tests.support.servers.databases import fresh_database, stored_text


def refusal(server):
    done = server.command("move-to-postgres")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def sql(server, statement):
    with closing(sqlite3.connect(server.data_dir / "aivax.sqlite3")) as connection, connection:
        connection.execute(statement)


@pytest.mark.timeout(300)  # The fixture's embedder has a fixed port, which another test may hold.
def test_an_installation_moves_to_postgresql_whole_or_not_at_all(tmp_path, embedder, killed_after):
    server, facts = server_from(RELEASES[-1], tmp_path, embedder)
    killed_after(server).start()
    with fresh_database("postgres") as postgres:
        server.env |= postgres
        assert "Stop that first" in refusal(server)
        server.stop()
        assert "Set AIVAX_SECRET_KEY to the key" in refusal(server)
        server.env["AIVAX_SECRET_KEY"] = (server.data_dir / "secret.key").read_text()

        sql(server, f"UPDATE chat_session SET extension = extension + {2**40}")
        assert "Cannot copy the table chat_session" in refusal(server)
        assert facts["gateway"] not in stored_text(server)
        sql(server, f"UPDATE chat_session SET extension = extension - {2**40}")

        moved = server.command("move-to-postgres")
        assert moved.returncode == 0, moved.stderr
        assert "in use already" in refusal(server)
        (server.data_dir / "aivax.sqlite3").unlink()
        tour(server.start(), facts, embedder)
        server.kill()
