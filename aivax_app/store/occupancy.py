"""File locks on the data folder, so that a restore or a move never runs while SQLite is in use."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from aivax_app.core.errors import StartupError
from aivax_app.core.settings import settings

logger = logging.getLogger(__name__)


def shared() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_SH, "is being restored or moved. Wait for that to end.")


def alone() -> AbstractContextManager[None]:
    return _locked(fcntl.LOCK_EX, "is in use by a server or a command. Stop that first.")


@contextmanager
def serving() -> Iterator[None]:
    """Warns of a second server, but allows it: a restart may overlap the old server's shutdown."""
    folder = settings().data_dir
    with (folder / "serving.lock").open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            logger.warning(
                "Another server is using the data folder %s. SQLite is for one server: stop the other, "
                "or move to PostgreSQL and Redis to run several.",
                folder,
            )
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


@contextmanager
def _locked(kind: int, otherwise: str) -> Iterator[None]:
    folder = settings().data_dir
    with (folder / "in-use.lock").open("a+") as file:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"The data folder {folder} {otherwise}") from None
        yield
