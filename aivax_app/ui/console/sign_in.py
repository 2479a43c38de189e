"""The two pages that need no login. They post to `sign_in_routes`."""

from collections.abc import Sequence

import reflex as rx

from aivax_app.accounts.staff import MIN_PASSWORD_LENGTH
from aivax_app.ui.console import browser, fields, parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import brand, language_switch

_EMAIL = fields.Text(
    "email", "Email", attributes={"type": "email", "autoComplete": "username", "autoFocus": True}
)


def _gate(title: str, about: str, items: Sequence[fields.Item], action: str, button: str) -> rx.Component:
    return browser.Styled.create(
        brand(),
        rx.el.main(
            browser.PostedDraft.create(
                rx.el.div(rx.el.h1(title), parts.muted(about)),
                parts.field_grid(items),
                browser.Submit.create(label=button),
                action=action,
                initial=fields.to_draft(items, {}),
                unreachable=t("The server cannot be reached. Try again."),
                class_name="card stack",
            )
        ),
        language_switch(),
        class_name="console gate",
    )


def login_page() -> rx.Component:
    password = fields.Secret("password", "Password", attributes={"autoComplete": "current-password"})
    about = t("First time here? Open the setup link that the server printed when it started.")
    return _gate(t("Sign in"), about, [_EMAIL, password], paths.SIGN_IN, t("Sign in"))


def setup_page() -> rx.Component:
    password = fields.Secret("password", "Password", f"At least {MIN_PASSWORD_LENGTH} characters.")
    about = t("This account manages everything here. The link works once.")
    return _gate(
        t("Create the first admin"), about, [_EMAIL, password], paths.CREATE_ADMIN, t("Create admin")
    )
