"""The child process of `isolation.run_isolated`: reads one call on stdin, and writes its result to stdout."""

import contextlib
import errno
import math
import os
import pickle
import signal
import sys
import traceback

from aivax_app.core.errors import AivaxError


def _limit(seconds: float, megabytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    # Ends this process even if the server has died and cannot kill it.
    signal.alarm(math.ceil(seconds) + 5)
    os.nice(5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Not RLIMIT_AS, which also counts the address space that threads and libraries only reserve.
    with contextlib.suppress(ValueError):  # macOS refuses it.
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20, megabytes * 2**20))


def _ending() -> bytes:
    try:
        function, args = pickle.load(sys.stdin.buffer)
        return pickle.dumps(("returned", function(*args)))
    except AivaxError as error:
        return pickle.dumps(("refused", (type(error), vars(error))))
    except MemoryError:
        return pickle.dumps(("out_of_memory", None))
    except Exception as error:
        # Not `store.outages`, whose imports would slow every child's start.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return pickle.dumps(("disk_full", error.errno))
        return pickle.dumps(("crashed", traceback.format_exc()))


if __name__ == "__main__":
    _limit(float(sys.argv[1]), int(sys.argv[2]))
    with os.fdopen(os.dup(1), "wb") as replies:
        # What a library prints must not mix with the reply.
        os.dup2(2, 1)
        replies.write(_ending())
    os._exit(0)
