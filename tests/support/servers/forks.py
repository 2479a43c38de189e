"""Runs `aivax` in a fork of a process that has done the imports, which are most of the time of a start."""

import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from aivax_app import cli
from aivax_app.store import database, migrations

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.servers.preloaded"])

_INHERITED = dict(os.environ)


def can_run_with(env):
    """Only our own settings are known to be read after the imports."""
    changed = (name for name, value in env.items() if _INHERITED.get(name) != value)
    return all(name.startswith(("AIVAX_", "PYTEST_", "PYTHONPATH")) for name in changed)


def call(function, env, folder, *arguments):
    with ProcessPoolExecutor(1, _FORKS, _enter, (env, folder)) as fork:
        return fork.submit(function, *arguments).result()


@cache
def empty_database():
    """A migrated SQLite file, since migrating takes longer than all the rest of a fork's start."""
    with TemporaryDirectory() as folder:
        call(_migrate, {"AIVAX_DATA_DIR": folder}, folder)
        return Path(folder, database.SQLITE_FILE).read_bytes()


def _migrate():
    migrations.upgrade()
    database.close()


def _enter(env, folder):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)


class Fork:
    """Has what the tests use of `subprocess.Popen`."""

    def __init__(self, arguments, env, folder, log):
        self._process = _FORKS.Process(target=_run, args=(arguments, env, folder, log), daemon=True)
        self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("aivax", timeout)
        return self.poll()


def _run(arguments, env, folder, log):
    _enter(env, folder)
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    cli.main(arguments, prog_name="aivax")
