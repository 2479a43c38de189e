"""The staff console. Exposes what `ui.Area` describes."""

import reflex as rx

from aivax_app.ui.console import file_routes, paths, shell, sign_in
from aivax_app.ui.console.access import allows
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages import PAGES
from aivax_app.ui.console.sign_in_routes import router

__all__ = ["add_pages", "allows", "head_components", "page_headers", "router"]

# The pages have added their routes by now.
router.routes += file_routes.router.routes


def add_pages(app: rx.App) -> None:
    app.add_page(sign_in.login_page, route=paths.LOGIN, title=_title("Sign in"))
    app.add_page(sign_in.setup_page, route=paths.SETUP, title=_title("Create the first admin"))
    app.add_page(sign_in.join_page, route=paths.JOIN, title=_title("Join the team"))
    app.add_page(sign_in.reset_page, route=paths.RESET, title=_title("Choose a new password"))
    for page in PAGES:
        app.add_page(
            lambda page=page: shell.framed(page, PAGES),
            route=page.route,
            title=_title(page.title),
            on_load=page.on_load,
        )


def _title(page: str) -> str:
    return f"{t(page)} · Aivax"


def head_components() -> list[rx.Component]:
    return []


async def page_headers(path: str) -> dict[str, str] | None:
    # The setup page's address holds its token, which no Referer header may carry away.
    return {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "strict-origin"}
