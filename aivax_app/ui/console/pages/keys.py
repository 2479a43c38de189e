"""API keys, and the hook key."""

from typing import Any

import reflex as rx

from aivax_app.accounts import hook_key, keys
from aivax_app.accounts.staff import Role
from aivax_app.store.columns import now
from aivax_app.ui.console import browser, fields, parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves
from aivax_app.wire import parse

_ITEMS: list[fields.Item] = [
    fields.Text("label", "Label", placeholder="Shop backend", blank=""),
    fields.Choice(
        "type",
        "Type",
        "A private key manages everything. Keep it on a server.",
        half=True,
        options={"private": "Private", "public": "Public"},
    ),
    fields.Integer("duration", "Days until it expires", placeholder="Never", blank=-1),
]


class Keys(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    new_secret: rx.Field[str] = rx.field("")
    hook_secret: rx.Field[str] = rx.field("")

    @rx.event
    @loads(Role.ADMIN)
    async def load(self) -> None:
        self.new_secret = self.hook_secret = ""
        self.form = fields.to_draft(_ITEMS, {"type": "private"})
        await self._list()

    @rx.event
    @saves(Role.ADMIN)
    async def create(self, submission: dict[str, Any]) -> None:
        _, self.new_secret = await keys.create(
            parse(keys.NewKey, fields.from_draft(_ITEMS, submission["values"]))
        )
        await self._list()

    @rx.event
    @acts(Role.ADMIN)
    async def revoke(self, key_id: str) -> None:
        await keys.revoke(key_id)
        self.new_secret = ""
        self._say(t("Key revoked"))
        await self._list()

    @rx.event
    @acts(Role.ADMIN)
    async def show_hook_key(self) -> None:
        self.hook_secret = await hook_key.reveal()

    @rx.event
    @acts(Role.ADMIN)
    async def rotate_hook_key(self) -> None:
        self.hook_secret = await hook_key.rotate()
        self._say(t("Hook key rotated"))

    async def _list(self) -> None:
        self.rows = [
            {"id": key.id, "label": key.label, "about": _about(key)} for key in await keys.list_all()
        ]


def _about(key: keys.ApiKey) -> str:
    notes = [
        key.preview,
        t("Last used {day}", day=key.last_used_at.date()) if key.last_used_at else t("Never used"),
    ]
    if key.expires_at:
        notes.append(
            t("Expired") if key.expires_at <= now() else t("Expires {day}", day=key.expires_at.date())
        )
    return " · ".join(notes)


def _row(row: Any) -> rx.Component:
    consequence = t("Whatever uses it stops working at once.")
    revoke = parts.confirm(
        t("Revoke"), t("Revoke this key?"), consequence, Keys.revoke(row["id"]), subject=row["label"]
    )
    return parts.entry("key-round", row["label"], row["about"], revoke)


def _hook_key() -> rx.Component:
    consequence = t("Your backend will refuse this server's calls until it has the new key.")
    return parts.card(
        rx.el.h2(t("Hook key")),
        parts.muted(t("Calls to your backend are signed with this key, as Standard Webhooks.")),
        rx.cond(Keys.hook_secret, parts.copyable(Keys.hook_secret)),
        parts.actions(
            rx.cond(Keys.hook_secret == "", parts.button(t("Show"), Keys.show_hook_key)),
            parts.confirm(t("Rotate"), t("Rotate the hook key?"), consequence, Keys.rotate_hook_key),
        ),
    )


def _page() -> rx.Component:
    shown_once = parts.callout(
        rx.el.p(t("Copy your key now. It will not be shown again.")),
        parts.copyable(Keys.new_secret),
        tone="good",
    )
    return parts.stack(
        parts.heading(t("API keys"), about=t("Your backend sends one as a Bearer token.")),
        parts.draft(
            parts.field_grid(_ITEMS),
            browser.Submit.create(label=t("Create key")),
            on_save=Keys.create,
            class_name="card stack",
        ),
        rx.cond(Keys.new_secret, shown_once),
        parts.listing(Keys.rows, _row, rx.fragment()),
        _hook_key(),
    )


PAGES = [Page(paths.KEYS, "API keys", _page, Keys.load, icon="key-round")]
