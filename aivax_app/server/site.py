"""Puts the API, the Reflex app and its compiled pages together."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from importlib import import_module

from starlette.types import ASGIApp

from aivax_app.api import create_api
from aivax_app.frontend import PAGES_DIR

MAX_SOCKET_MESSAGE_BYTES = 1_000_000

_REFLEX_ENVIRONMENT = {
    "REFLEX_APP_NAME": "aivax_app",
    "REFLEX_ENV_MODE": "prod",
    "__REFLEX_SKIP_COMPILE": "1",
    "REFLEX_WEB_WORKDIR": str(PAGES_DIR),
    # The default manager writes each visitor's state, cookies included, to disk.
    "REFLEX_STATE_MANAGER_MODE": "memory",
    "REFLEX_TELEMETRY_ENABLED": "false",
    "REFLEX_SOCKET_MAX_HTTP_BUFFER_SIZE": str(MAX_SOCKET_MESSAGE_BYTES),
}


def create_site() -> ASGIApp:
    # Socket.IO loads requests, if it can, for a client that we do not use.
    with _unimportable("requests"):
        import_module("socketio")
    # Reflex reads its settings as it is imported, and runs any rxconfig.py in the current folder.
    os.environ.update(_REFLEX_ENVIRONMENT)
    with contextlib.chdir(PAGES_DIR):
        from aivax_app.aivax_app import app
        from aivax_app.server.dispatcher import Dispatcher
        from aivax_app.ui import chat, console
        from aivax_app.ui.reflex_compat import intake

        sockets = intake.without_stray_frames(app())
    # Its warnings quote the token that restores a page's state.
    logging.getLogger("reflex.app").setLevel(logging.ERROR)
    api = create_api(defers_management=True)
    return Dispatcher(api=api, sockets=sockets, page_at=app.router, chat=chat, console=console)


@contextlib.contextmanager
def _unimportable(name: str) -> Iterator[None]:
    sys.modules.setdefault(name, None)  # pyright: ignore[reportArgumentType]
    try:
        yield
    finally:
        if sys.modules[name] is None:
            del sys.modules[name]
