"""Keeps a restore or a move away from a SQLite database that a server or a command has open."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from aivax_app.errors import StartupError
from aivax_app.settings import settings


def shared() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_SH, "is being restored or moved. Wait for that to end.")


def alone() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_EX, "is in use by a server or a command. Stop that first.")


@contextmanager
def _locked(kind: int, otherwise: str) -> Iterator[None]:
    folder = settings().data_dir
    with (folder / "in-use.lock").open("a+") as file:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"The data folder {folder} {otherwise}") from None
        yield
