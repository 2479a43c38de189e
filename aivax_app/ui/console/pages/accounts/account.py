"""A member's own name and password."""

from typing import Any
from uuid import uuid4

import reflex as rx

from aivax_app.accounts import team
from aivax_app.accounts.staff import Role
from aivax_app.core.errors import AivaxError
from aivax_app.core.wire import parse
from aivax_app.ui.console import paths
from aivax_app.ui.console.auth.sign_in import NAME, new_password
from aivax_app.ui.console.auth.sign_in_routes import login_token
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, refusal, saves

_PASSWORDS = [
    fields.Secret("current", "Current password", attributes={"autoComplete": "current-password"}),
    new_password("New password"),
]


class OwnAccount(ConsoleState):
    # `outcome` belongs to the profile form, so the password form has its own.
    password_outcome: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self.form = {"name": self.member_name}

    @saves(Role.SUPPORT)
    async def rename(self, submission: dict[str, Any]) -> None:
        self.form = {"name": self._me().name}
        name = parse(team.Profile, await collisions.merged([NAME], submission, self.form)).name
        await team.rename(self._me().id, name)
        self.member_name, self.form = name, {"name": name}
        self._say(t("Saved"))

    @acts(Role.SUPPORT)
    async def change_password(self, submission: dict[str, Any]) -> None:
        try:
            change = parse(team.PasswordChange, submission["values"])
            await team.change_password(self._me().id, change, keeping=login_token(self))
        except AivaxError as error:
            self.password_outcome = {"id": uuid4().hex, **refusal(error)}
            return
        self.password_outcome = {"id": uuid4().hex, "saved": True}
        self._say(t("Password changed"))


def _page() -> rx.Component:
    return parts.stack(
        parts.heading(t("Your account"), about=ConsoleState.email),
        layouts.settings_form([NAME], OwnAccount.rename, rx.el.h2(t("Profile"))),
        browser.Draft.create(
            rx.el.div(rx.el.h2(t("Password")), parts.muted(t("Changing it signs you out on other devices."))),
            layouts.field_grid(_PASSWORDS),
            browser.Submit.create(label=t("Change password")),
            initial=drafts.to_draft(_PASSWORDS, {}),
            outcome=OwnAccount.password_outcome,
            on_save=OwnAccount.change_password,
            class_name="card stack",
        ),
    )


PAGES = [Page(paths.ACCOUNT, "Your account", _page, OwnAccount.load, icon="circle-user")]
