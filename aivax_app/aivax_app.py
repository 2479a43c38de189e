"""The Reflex app: the chat page and the console, behind one guard."""

import logging

import reflex as rx

from aivax_app.ui import chat, console
from aivax_app.ui.guard import Guard
from aivax_app.ui.reflex_compat import components, dormant_states, hydration, intake

logger = logging.getLogger(__name__)


def _log_handler_failure(exception: Exception) -> None:
    # Reflex's own handler answers with a toast, which these pages do not bundle.
    logger.error("A page's event handler failed", exc_info=exception)


def _not_found() -> rx.Component:
    return rx.el.main(rx.el.h1("Page not found"), style={"font_family": "system-ui", "padding": "2rem"})


app = rx.App(
    toaster=None,
    reset_style=False,
    html_lang="en",
    head_components=[*chat.head_components(), *console.head_components()],
    backend_exception_handler=_log_handler_failure,
)
components.remove_connection_banner(app)
dormant_states.install(app, console.__name__)
intake.install(app)
hydration.leave_out_headers(app)
app.add_middleware(Guard({chat.__name__: chat, console.__name__: console}))
app.add_page(_not_found, route="404", title="Page not found")
chat.add_pages(app)
console.add_pages(app)
