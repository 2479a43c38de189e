"""How long conversations are kept."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.privacy import retention
from aivax_app.ui.console import browser, fields, parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, loads, saves
from aivax_app.wire import invalid_field, parse

_ITEMS: list[fields.Item] = [
    fields.Integer(
        "retentionDays",
        "Days to keep a conversation",
        "Counted from its last message. Blank keeps it for ever.",
        placeholder="For ever",
    )
]


class Privacy(ConsoleState):
    # The number of days whose consequence has been shown.
    _warned_of: int | None = None

    @rx.event
    @loads(Role.ADMIN)
    async def load(self) -> None:
        await self._fill()

    @rx.event
    @saves(Role.ADMIN)
    async def save(self, submission: dict[str, Any]) -> None:
        changes = parse(retention.PrivacySettings, fields.from_draft(_ITEMS, submission["values"]))
        days = changes.retention_days
        if days and days != self._warned_of and (count := await retention.count_older_than(days)):
            self._warned_of = days
            warning = t(
                "Conversations older than this: {count}. Save again to delete them for good.",
                count=f"{count:,}",
            )
            raise invalid_field("retentionDays", warning)
        await retention.change(changes)
        await self._fill()
        self._say(t("Saved"))

    async def _fill(self) -> None:
        self._warned_of = None
        self.form = fields.to_draft(_ITEMS, (await retention.current()).to_wire())


def _page() -> rx.Component:
    covered = t(
        "An old conversation is deleted with its context, notes, feedback and files. "
        "Memories and appointments stay until they are deleted or the person is erased."
    )
    return parts.stack(
        parts.heading(t("Privacy"), about=t("Decide what is kept, and for how long.")),
        parts.draft(
            rx.el.h2(t("Retention")),
            parts.muted(covered),
            parts.field_grid(_ITEMS),
            browser.Submit.create(label=t("Save")),
            on_save=Privacy.save,
            class_name="card stack",
        ),
        rx.el.ul(
            parts.entry(
                "users-round", t("Export or erase a person"), t("Find them by their tag."), to=paths.PEOPLE
            ),
            parts.entry(
                "eye-off", t("Switch logging off"), t("In a gateway's Advanced tab."), to=paths.GATEWAYS
            ),
            class_name="card list",
        ),
    )


PAGES = [Page(paths.PRIVACY, "Privacy", _page, Privacy.load, icon="shield-check")]
