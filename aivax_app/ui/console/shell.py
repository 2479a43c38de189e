"""The frame around every page: navigation, account, and the loading and error states."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.ui.console import navigation, paths
from aivax_app.ui.console.components import browser, parts, presence_switch
from aivax_app.ui.console.forms import composer
from aivax_app.ui.console.jump.button import jump_button
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState, has_role
from aivax_app.ui.reflex_compat.components import has_connection_errors

Part = Callable[[], rx.Component]


@dataclass(frozen=True)
class Page:
    route: str
    title: str
    content: Callable[[], rx.Component]
    on_load: Any
    # A page with an icon is listed in the navigation, for the roles that may load it.
    icon: str = ""
    # What follows its name in the navigation, such as a count.
    badge: Part | None = None
    # What it adds above the content of every page, such as a banner or a notifier.
    everywhere: Part | None = None
    # Pages with the same section stay on screen while the next of them loads.
    section: str = ""

    @property
    def role(self) -> Role:
        return self.on_load.fn.least_role


def brand() -> rx.Component:
    return rx.el.div(parts.icon("message-circle"), "Aivax", class_name="brand")


def language_switch() -> rx.Component:
    switch = browser.LanguageSwitch.create(label=t("Language"))
    return rx.el.div(parts.icon("languages"), switch, class_name="language")


def _account() -> rx.Component:
    role = rx.match(ConsoleState.role, *((role.value, t(role.value.capitalize())) for role in Role), "")
    sign_out = browser.PostedDraft.create(
        rx.el.button(
            parts.icon("log-out"),
            class_name="button ghost icon",
            aria_label=t("Sign out"),
            title=t("Sign out"),
        ),
        action=paths.SIGN_OUT,
        initial={},
    )
    standing = rx.el.div(presence_switch.switch(), parts.muted(role), class_name="standing")
    return rx.el.div(rx.el.div(rx.el.p(ConsoleState.email), standing), sign_out, class_name="account")


def _notices() -> rx.Component:
    toast = ConsoleState.toast
    return rx.el.div(
        # A list of one, so that a new key replays the animation.
        rx.foreach(
            rx.cond(toast["id"], [toast], []).to(list[dict[str, str]]),
            lambda item: browser.Toast.create(
                key=item["id"], name=item["id"], text=item["text"], tone=item["tone"]
            ),
        ),
        rx.cond(
            has_connection_errors,
            rx.el.div(t("Reconnecting… What you typed is kept."), class_name="toast bad lasting"),
        ),
        role="status",
    )


def framed(page: Page, pages: list[Page]) -> rx.Component:
    failure = parts.empty(
        "circle-alert",
        t("This page cannot be shown"),
        ConsoleState.failure,
        parts.link_button(t("Back to the console"), paths.HOME),
    )
    return browser.Styled.create(
        browser.SkipLink.create(label=t("Skip to the content")),
        composer.kept_receipts(),
        rx.el.aside(
            navigation.menu_button(),
            brand(),
            jump_button(),
            navigation.menu(pages, page, language_switch()),
            _account(),
            class_name="sidebar",
        ),
        rx.el.main(
            *(rx.cond(has_role(other.role), other.everywhere()) for other in pages if other.everywhere),
            browser.Loaded.create(
                rx.cond(ConsoleState.failure, failure, page.content()),
                path=ConsoleState.shown,
                section=page.section,
                label=t("Loading"),
                slow_label=t("This is taking longer than usual."),
                reload_label=t("Reload the page"),
            ),
            class_name="page",
            tab_index=-1,
        ),
        _notices(),
        class_name="console shell",
    )
