"""The Reflex app: the chat page and the console, behind one guard."""

import logging

import reflex as rx

from aivax_app.ui import chat, console
from aivax_app.ui.guard import Guard
from aivax_app.ui.reflex_compat import intake
from aivax_app.ui.reflex_compat.dormant_states import DormantStates

logger = logging.getLogger(__name__)


def _log_handler_failure(exception: Exception) -> None:
    # Reflex's own handler answers with a toast, which these pages do not bundle.
    logger.error("A page's event handler failed", exc_info=exception)


def _not_found() -> rx.Component:
    return rx.el.main(rx.el.h1("Page not found"), style={"font_family": "system-ui", "padding": "2rem"})


def _is_connected(token: str) -> bool:
    return app.event_namespace is not None and token in app.event_namespace._token_manager.token_to_socket


app = rx.App(
    toaster=None,
    reset_style=False,
    html_lang="en",
    head_components=[*chat.head_components(), *console.head_components()],
    backend_exception_handler=_log_handler_failure,
)
# The stock connection banner would bring Radix and the toast library into every page.
del app.app_wraps[5, "Overlay"]
app._state_manager = DormantStates(package=console.__name__, is_connected=_is_connected)
intake.install(app)
app.add_middleware(Guard({chat.__name__: chat, console.__name__: console}))
app.add_page(_not_found, route="404", title="Page not found")
chat.add_pages(app)
console.add_pages(app)
