import shutil
import sqlite3
from contextlib import closing

from tests.support.attachments import file_part, said
from tests.support.pages.console import admin_login
from tests.support.servers.databases import fresh_database, refusing_connections
from tests.support.servers.nginx import nginx_before
from tests.support.servers.server import Server


def examined(server, *options):
    """Its exit status, and its lines with single spaces."""
    done = server.command("doctor", *options)
    assert done.stderr == ""
    return done.returncode, "\n".join(" ".join(line.split()) for line in done.stdout.splitlines())


def test_it_passes_a_working_server_and_names_each_fault(new_server, each_database, provider, tmp_path):
    server = new_server(each_database)
    admin_login(server)
    gateway = server.gateway(provider, apiKey="the-key-of-the-provider")
    server.gateway(provider, name="Twin", apiKey="the-key-of-the-provider")
    session = server.session(server.client(gateway, inputModes=["Document"]))
    session.ask(said("Hi", file_part("a.txt", b"A file")))
    server.env["AIVAX_PUBLIC_URL"] = server.url
    status, report = examined(server)
    assert status == 0, report
    for line in (
        "ok Database",
        "ok Secret key",
        "ok Files",
        "WebSockets included",
        "and 1 more: the model answered",
        "ok Embeddings",
    ):
        assert line in report
    assert len(provider.calls) == 2

    provider.refuse(401, "Wrong: the-key-of-the-provider")
    shutil.rmtree(server.data_dir / "files")
    with nginx_before(server, tmp_path) as without_websockets:
        server.env |= {"AIVAX_PUBLIC_URL": without_websockets, "AIVAX_TURN_TIMOUT": "5"}
        status, report = examined(server)
    assert status == 1
    for line in (
        "FAILED Files 1 of",
        "must pass WebSockets",
        "401: Wrong: ********",
        "Did you mean AIVAX_TURN_TIMEOUT?",
    ):
        assert line in report

    server.env |= {"AIVAX_PUBLIC_URL": "", "AIVAX_SECRET_KEY": "not the key that was made"}
    assert "FAILED Secret key" in examined(server)[1]
    if each_database == "postgres":
        with refusing_connections(server):
            assert "FAILED Database Cannot use" in examined(server)[1]


def test_it_makes_and_migrates_nothing_and_finds_damage(tmp_path):
    server = Server(tmp_path)
    status, report = examined(server, "--no-models")
    assert (status, "The first start sets it up" in report, server.data_dir.exists()) == (0, True, False)

    server.new_key()
    database = server.data_dir / "aivax.sqlite3"
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '0001'")
    before = database.read_bytes()
    assert "from an earlier release" in examined(server)[1]
    assert database.read_bytes() == before

    database.write_bytes(before[:-20_000] + b"\xff" * 20_000)
    status, report = examined(server)
    assert (status, "FAILED Database" in report) == (1, True)
    assert server.command("backup", "copy").returncode == 1
    assert not (tmp_path / "copy").exists()


def test_a_role_that_cannot_add_pgvector_is_told_so(tmp_path):
    with fresh_database("postgres") as settings:
        # Every PostgreSQL has this role, and it is no superuser.
        as_plain_role = settings["AIVAX_DATABASE_URL"] + "?options=-c%20role%3Dpg_monitor"
        status, report = examined(Server(tmp_path, **settings | {"AIVAX_DATABASE_URL": as_plain_role}))
    assert (status, "FAILED Database PostgreSQL needs the pgvector extension" in report) == (1, True), report
