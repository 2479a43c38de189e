"""A PostgreSQL and a Redis of a test's own, on loopback, which it may stop and start."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.servers.needs import missing, program
from tests.support.servers.server import eventually


class _Daemon:
    """A restart keeps the port and the folder."""

    def __init__(self):
        # PostgreSQL refuses to run as root, and nobody else may enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="aivax-daemon-"))
        self._user = "nobody" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    @property
    def output(self):
        return (self.folder / "log").read_text(errors="replace")

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        self._process = self._spawn(*self.command)

        def is_up():
            assert self._process.poll() is None, self.output
            return self._answers()

        eventually(is_up, 60)

    def crash(self):
        if self._process:
            self._process.send_signal(self.crash_signal)
            self._process.wait()

    def _spawn(self, *line, **options):
        with (self.folder / "log").open("a") as log:
            line = [*map(str, line)]
            return subprocess.Popen(line, cwd=self.folder, user=self._user, stdout=log, stderr=log, **options)


class Postgres(_Daemon):
    crash_signal = signal.SIGQUIT  # No checkpoint, so the next start is a recovery.

    def __init__(self, max_connections=100):
        initdb, postgres = program("initdb"), program("postgres")
        super().__init__()
        self.url = f"postgresql://aivax@127.0.0.1:{self.port}/postgres"
        self.command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        self.command += ["-N", max_connections]
        options = ["--username=aivax", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        assert self._spawn(initdb, "data", *options).wait() == 0, self.output

    def start(self):
        super().start()
        with psycopg.connect(self.url) as connection:
            if not connection.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount:
                missing(f"{self.command[0]} lacks pgvector. Name another folder in AIVAX_TEST_SERVERS_BIN")

    def _answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Daemon):
    crash_signal = signal.SIGKILL

    def __init__(self):
        server = program("redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.command = [server, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
