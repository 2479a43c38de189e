import io
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.attachments import file_part, said
from tests.support.installation import RELEASES, server_from, tour
from tests.support.servers.server import Server, data, eventually

KEY = "a secret key from the environment"


def succeeds(server, *arguments):
    done = server.command(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def refusal(server, *arguments):
    done = server.command(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def contents(folder):
    return {
        p.relative_to(folder): p.read_bytes()
        for p in folder.rglob("*")
        if p.is_file() and p.suffix != ".lock"
    }


def test_a_backup_made_while_serving_has_all_that_was_acknowledged(new_server, provider, meanwhile, tmp_path):
    server = new_server("sqlite")
    session = server.session(
        server.client(server.gateway(provider), {"messagesPerHour": 500}, inputModes=["Document"])
    )

    def send(number):
        session.ask(said(f"Note {number}", file_part(f"{number}.txt", f"File {number}".encode())))

    send(0)
    backing_up, sent = meanwhile(succeeds, server, "backup", tmp_path), 1
    while not backing_up.done() and sent < 40:
        send(sent)
        sent += 1
    backup = Path(backing_up.result())
    assert [*tmp_path.iterdir()] == [backup]
    assert backup.stat().st_mode & 0o077 == 0
    send(sent)
    assert "Stop that first" in refusal(server, "restore", backup, "--replace")

    # Killed, so that it leaves a WAL which is newer than the backup.
    server.kill()
    assert "Add --replace" in refusal(server, "restore", backup)
    succeeds(server, "restore", backup, "--replace")
    [aside] = server.data_dir.glob("replaced-*")
    assert (aside / "aivax.sqlite3-wal").exists()
    server.start()
    questions = [m["content"] for m in data(server.http.get(session.path))["messages"] if m["role"] == "user"]
    assert 1 <= len(questions) <= sent
    for number, (text, file) in enumerate(questions):
        assert text["text"] == f"Note {number}"
        assert server.http.get(f"{session.path}/files/{file['file']['file_id']}").text == f"File {number}"


@pytest.mark.timeout(300)  # The fixture's embedder has a fixed port, which another test may hold.
def test_a_backup_restores_whole_on_another_machine(tmp_path, embedder, killed_after):
    server, facts = server_from(RELEASES[-1], tmp_path, embedder)
    before = contents(server.data_dir)
    succeeds(server, "backup", "copy.tar.gz")
    assert contents(server.data_dir) == before
    assert "exists already" in refusal(server, "backup", "copy.tar.gz")
    shutil.rmtree(server.data_dir)
    assert "There is no database" in refusal(server, "backup", "other.tar.gz")
    succeeds(server, "restore", "copy.tar.gz")
    succeeds(server, "jobs", "release")
    tour(killed_after(server).start(), facts, embedder)


def archive_of(name):
    written = io.BytesIO()
    with tarfile.open(fileobj=written, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    return written.getvalue()


def test_a_backup_that_cannot_be_used_changes_nothing(tmp_path):
    server = Server(tmp_path, AIVAX_SECRET_KEY=KEY)
    server.new_key()
    assert "no secret key" in server.command("backup", "good").stderr
    good, before = (tmp_path / "good").read_bytes(), contents(server.data_dir)
    for content, cause in (
        (good[: len(good) // 2], "is damaged"),
        (good[:-8] + bytes(4) + good[-4:], "CRC check failed"),
        (archive_of("../outside"), "it holds '../outside'"),
    ):
        (tmp_path / "bad").write_bytes(content)
        assert cause in refusal(server, "restore", "bad", "--replace")
    assert "Set AIVAX_SECRET_KEY to that key" in refusal(Server(tmp_path), "restore", "good", "--replace")
    assert contents(server.data_dir) == before
    assert not [*tmp_path.rglob("outside")]
    assert "Cannot back up to" in refusal(server, "backup", "no/such/folder")
    assert "pg_dump" in refusal(
        Server(tmp_path, AIVAX_DATABASE_URL="postgresql://127.0.0.1/x"), "backup", "x"
    )


def test_a_folder_is_made_for_it_and_a_stopped_backup_leaves_nothing(tmp_path):
    server = Server(tmp_path)
    server.new_key()
    assert Path(succeeds(server, "backup", "nightly/")).parent == Path("nightly")
    large = server.data_dir / "files/ab/abcd"
    large.parent.mkdir(parents=True)
    with large.open("wb") as sparse:
        sparse.truncate(20_000_000_000)
    line = [sys.executable, "-m", "aivax_app", "backup", "stopped/"]
    with subprocess.Popen(line, env=server.env, cwd=tmp_path) as backup:
        try:
            eventually(lambda: [*tmp_path.glob("stopped/.unfinished-*/archive")])
        finally:
            backup.terminate()
    assert [*(tmp_path / "stopped").iterdir()] == []


def test_an_erasure_during_a_backup_lets_others_write_and_ends_afterwards(new_server, provider):
    server = new_server("sqlite")
    client = server.client(server.gateway(provider))
    server.session(client, tag="ana").ask("My secret is marzipan")
    wal = server.data_dir / "aivax.sqlite3-wal"
    with closing(sqlite3.connect(server.data_dir / "aivax.sqlite3")) as reading:
        reading.execute("BEGIN")
        reading.execute("SELECT count(*) FROM person").fetchall()
        data(server.api.post("/api/v1/people/erase", json={"tag": "ana"}, timeout=25))
        server.session(client).ask("Still there?")
        assert b"marzipan" in wal.read_bytes()
    eventually(lambda: b"marzipan" not in wal.read_bytes())
