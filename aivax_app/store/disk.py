"""Whether the disk is full: by an error that a write raised, or by trying one."""

import errno
import tempfile

from sqlalchemy.exc import DBAPIError

from aivax_app.core.settings import settings

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota or a file size limit as a failed write.
_SQLITE_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRES_NO_ROOM = "53100"
_PROBE_BYTES = 1_000_000


def is_full(error: BaseException | None) -> bool:
    if isinstance(error, DBAPIError):
        return (
            getattr(error.orig, "sqlite_errorname", None) in _SQLITE_NO_ROOM
            or getattr(error.orig, "sqlstate", None) == _POSTGRES_NO_ROOM
        )
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def has_room() -> bool:
    """Blocks. It writes, because the count of free bytes knows nothing of quotas."""
    try:
        with tempfile.TemporaryFile(dir=settings().data_dir) as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError:
        return False
    return True
