"""API keys, and the hook key."""

from typing import Any

import reflex as rx

from aivax_app.accounts import hook_key, keys
from aivax_app.accounts.staff import Role
from aivax_app.core.wire import Wire, parse
from aivax_app.gateway import gateways
from aivax_app.store.columns import now
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import dates, parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.accounts import key_fields
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves


class _Days(fields.Integer):
    """Refuses a negative number, which `NewKey` would take to mean that the key never expires."""

    def parse(self, typed: str) -> Any:
        if not 1 <= (days := super().parse(typed)) <= keys.MAX_DAYS:
            raise ValueError(t("Enter 1 to {most:,} days, or leave it empty for never.", most=keys.MAX_DAYS))
        return days


_LIMITS: list[fields.Item] = [
    fields.Integer(
        "limits.requestsPerHourPerAddress",
        "Requests an hour from one address",
        "Completions and searches.",
        placeholder="No limit",
    ),
    fields.Integer(
        "limits.tokensPerDay", "Tokens a day", "For all callers together, by UTC day.", placeholder="No limit"
    ),
]


class Keys(ConsoleState):
    rows: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    has_uncapped: rx.Field[bool] = rx.field(False)
    gateway_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    is_private: rx.Field[bool] = rx.field(False)
    title: rx.Field[str] = rx.field("")
    about: rx.Field[str] = rx.field("")
    new_secret: rx.Field[str] = rx.field("")
    hook_secret: rx.Field[str] = rx.field("")

    @loads(Role.ADMIN)
    async def load(self) -> None:
        self.new_secret = self.hook_secret = ""
        self.form = drafts.to_draft(_ITEMS, {"type": "private", "limits": keys.PUBLIC_LIMITS.to_wire()})
        await self._list()

    @saves(Role.ADMIN)
    async def create(self, submission: dict[str, Any]) -> None:
        values = submission["values"]
        hidden = {"only": {}} if values.get("type") == "public" else {"limits": {}}
        typed = drafts.from_draft(_ITEMS, values | hidden)
        typed["access"] = key_fields.access_in(typed, await self._gateway_names())
        del typed["only"]
        _, self.new_secret = await keys.create(parse(keys.NewKey, typed))
        await self._list()

    @loads(Role.ADMIN)
    async def load_limits(self) -> None:
        self._fill_limits(await keys.get(self._record_id()), await self._gateway_names())

    @saves(Role.ADMIN)
    async def save_limits(self, submission: dict[str, Any]) -> None:
        key, names = await keys.get(self._record_id()), await self._gateway_names()
        self._fill_limits(key, names)
        typed = drafts.from_draft(_EDITED, await collisions.merged(_EDITED, submission, self.form, names))
        access = key_fields.access_in(typed, [*names, *(key.gateways or ())])
        edit = parse(_LimitsEdit, {"limits": typed["limits"], "access": keys.Access().to_wire() | access})
        self._fill_limits(await keys.set_limits(key.id, edit.limits, edit.access), names)
        self._say(t("Saved"))

    @acts(Role.ADMIN)
    async def revoke(self, key_id: str) -> None:
        await keys.revoke(key_id)
        self.new_secret = ""
        self._say(t("Key revoked"))
        await self._list()

    @acts(Role.ADMIN)
    async def show_hook_key(self) -> None:
        self.hook_secret = await hook_key.reveal()

    @acts(Role.ADMIN)
    async def rotate_hook_key(self) -> None:
        self.hook_secret = await hook_key.rotate()
        self._say(t("Hook key rotated"))

    async def _gateway_names(self) -> dict[str, str]:
        """By id. It also brings the form's options up to date."""
        every = await gateways.list_all()
        self.gateway_options = [{"value": one.id, "label": one.name, "hint": one.slug} for one in every]
        return {one.id: one.name for one in every}

    async def _list(self) -> None:
        names = await self._gateway_names()
        self.rows = [
            {"id": key.id, "label": key.label, "about": _about(key, names), "uncapped": _is_uncapped(key)}
            for key in await keys.list_all()
        ]
        self.has_uncapped = any(row["uncapped"] for row in self.rows)

    def _fill_limits(self, key: keys.ApiKey, names: dict[str, str]) -> None:
        self.title, self.about, self.is_private = key.label, _about(key, names), not key.is_public
        self.form = drafts.to_draft(_EDITED, {"limits": key.limits.to_wire()} | key_fields.stored(key))


_ACCESS = key_fields.items(Keys.gateway_options)
_EDITED: list[fields.Item] = [fields.Only(Keys.is_private, _ACCESS), *_LIMITS]
_ITEMS: list[fields.Item] = [
    fields.Text("label", "Label", placeholder="Shop backend", blank=""),
    fields.Choice(
        "type",
        "Type",
        "Keep a private key on a server. A public one is for browsers.",
        half=True,
        options={"private": "Private", "public": "Public"},
    ),
    _Days("duration", "Days until it expires", placeholder="Never", blank=-1),
    fields.When("type", "private", _ACCESS),
    fields.When("type", "public", _LIMITS),
]


class _LimitsEdit(Wire):
    limits: keys.KeyLimits
    access: keys.Access


def _is_uncapped(key: keys.ApiKey) -> bool:
    has_expired = key.expires_at is not None and key.expires_at <= now()
    return key.is_public and key.tokens_per_day is None and not has_expired


def _about(key: keys.ApiKey, gateway_names: dict[str, str]) -> str:
    notes = [
        key.preview,
        t("Last used {day}", day=dates.day(key.last_used_at)) if key.last_used_at else t("Never used"),
    ]
    if key.has_full_access and not key.is_public:
        notes.append(t("Full access"))
    if key.scopes:
        notes.append(", ".join(key.scopes))
    if key.gateways:
        named = (gateway_names.get(one) or t("Deleted gateway") for one in key.gateways)
        notes.append(t("Only {gateways}", gateways=", ".join(named)))
    if key.expires_at:
        notes.append(
            t("Expired") if key.expires_at <= now() else t("Expires {day}", day=dates.day(key.expires_at))
        )
    if key.requests_per_hour_per_address:
        notes.append(t("{count:,} an hour from one address", count=key.requests_per_hour_per_address))
    if key.tokens_per_day:
        notes.append(t("{used:,} of {cap:,} tokens today", used=key.tokens_today, cap=key.tokens_per_day))
    return " · ".join(notes)


def _row(row: Any) -> rx.Component:
    consequence = t("Whatever uses it stops working at once.")
    revoke = parts.confirm(
        t("Revoke"), t("Revoke this key?"), consequence, Keys.revoke(row["id"]), subject=row["label"]
    )
    limits = parts.link_button(t("Limits"), f"{paths.KEYS}/{row['id']}")
    warning = rx.cond(row["uncapped"], parts.badge(t("No daily cap"), "warn"))
    return parts.entry("key-round", row["label"], row["about"], warning, limits, revoke)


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
    warning = t(
        "Anyone who finds a public key with no daily cap can spend your provider's credit. "
        "Set one under Limits."
    )
    return parts.stack(
        parts.heading(t("API keys"), about=t("Your backend sends one as a Bearer token.")),
        rx.cond(Keys.has_uncapped, parts.callout(warning, tone="warn")),
        layouts.request_form(_ITEMS, t("Create key"), Keys.create, rx.el.h2(t("New key"))),
        rx.cond(Keys.new_secret, shown_once),
        rx.cond(
            Keys.rows.length() > 0, rx.el.ul(rx.foreach(Keys.rows, _row), class_name="card list unclipped")
        ),
        _hook_key(),
    )


def _limits_page() -> rx.Component:
    return parts.stack(
        parts.heading(Keys.title, about=Keys.about, back=(t("API keys"), paths.KEYS)),
        layouts.settings_form(_EDITED, Keys.save_limits),
    )


PAGES = [
    Page(paths.KEYS, "API keys", _page, Keys.load, icon="key-round"),
    Page(f"{paths.KEYS}/[record]", "Limits", _limits_page, Keys.load_limits),
]
