"""The staff console. Exposes what `ui.Area` describes."""

from typing import Any

import reflex as rx

from aivax_app.ui.console import file_routes, paths, shell
from aivax_app.ui.console.auth import sign_in, sso_routes
from aivax_app.ui.console.auth.access import allows
from aivax_app.ui.console.auth.sign_in_routes import router
from aivax_app.ui.console.jump import routes as jump_routes
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages import PAGES

__all__ = ["add_pages", "allows", "head_components", "page_headers", "router"]

# Importing the pages has registered their upload and download routes.
router.routes += file_routes.router.routes
router.routes += sso_routes.router.routes
router.routes += jump_routes.router.routes


def add_pages(app: rx.App) -> None:
    def add(content: shell.Part, route: str, title: str, on_load: Any = None) -> None:
        icon = rx.el.link(rel="icon", href="/console-ui/icon.svg")
        app.add_page(content, route=route, title=f"{t(title)} · Aivax", on_load=on_load, meta=[icon])

    add(sign_in.login_page, paths.LOGIN, "Sign in")
    add(sign_in.setup_page, paths.SETUP, "Create the first admin")
    add(sign_in.join_page, paths.JOIN, "Join the team")
    add(sign_in.reset_page, paths.RESET, "Choose a new password")
    add(sign_in.enter_page, paths.ENTER, "Sign in")
    add(sign_in.forgot_page, paths.FORGOT, "Forgotten password")
    add(sign_in.reset_asked_page, paths.RESET_ASKED, "Check your email")
    for page in PAGES:
        add(lambda page=page: shell.framed(page, PAGES), page.route, page.title, page.on_load)


def head_components() -> list[rx.Component]:
    return []


async def page_headers(path: str) -> dict[str, str] | None:
    # The setup page's URL holds its token, so the Referer header must not include the URL.
    return {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "strict-origin"}
