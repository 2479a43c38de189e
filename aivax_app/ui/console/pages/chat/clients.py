"""Chat clients: the list, and the editor with its live preview and snippet."""

from typing import Any

import reflex as rx

from aivax_app.accounts import revisions
from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.chat.clients.parameters import ClientParameters, LimitingParameters
from aivax_app.chat.tables import ChatClient
from aivax_app.core.errors import Forbidden
from aivax_app.core.settings import settings
from aivax_app.core.wire import MASK, invalid_field, parse
from aivax_app.gateway import gateways
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import differences, fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.chat import client_fields
from aivax_app.ui.console.pages.gateway import voice_fields
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves


class Clients(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    title: rx.Field[str] = rx.field("")
    address: rx.Field[str] = rx.field("")
    conflicts: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    gateway_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    preview_url: rx.Field[str] = rx.field("")
    snippet: rx.Field[str] = rx.field("")
    paused: rx.Field[bool] = rx.field(False)
    shares_origin: rx.Field[bool] = rx.field(False)

    @rx.event
    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        names = {gateway.id: gateway.name for gateway in await gateways.list_all()}
        self.rows = [
            {
                "id": client.id,
                "name": client.name,
                "gateway": names.get(client.gateway_id, ""),
                "access": t("Public") if client.parameters.allow_anonymous else t("Private"),
                "paused": t("Paused") if client.parameters.paused else "",
            }
            for client in await chat_clients.list_all()
        ]

    @rx.event
    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.gateway_options = [{"value": one.id, "label": one.name} for one in await gateways.list_all()]
        self.preview_url = f"{self._public_url()}/embed/preview"
        self.shares_origin = settings().console_url is None
        await self._fill()

    @rx.event
    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        values = submission["values"]
        if not values.get("aiGatewayId"):
            raise invalid_field("aiGatewayId", t("Create a gateway first."))
        stored = await self._stored()
        if stored is None:
            new = parse(chat_clients.NewClient, fields.from_draft(_ITEMS, values))
            self._check_admin_only(ClientParameters(), new.client_parameters)
            client = await chat_clients.create(new)
            self._say(t("Chat client created"))
            return rx.redirect(f"{paths.CLIENTS}/{client.id}", replace=True)
        changes = parse(chat_clients.ClientChanges, fields.changes(_ITEMS, values, submission["base"]))
        self._check_admin_only(stored.parameters, changes.client_parameters)
        try:
            await chat_clients.update(stored.id, changes, seen=submission["base"].get("revision"))
        except revisions.EditConflict as conflict:
            await self._fill()
            self.conflicts = await differences.of_conflict(SECTIONS, conflict)
            raise
        await self._fill()
        self._say(t("Saved"))
        return None

    @rx.event
    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await chat_clients.delete(self._record_id())
        self._say(t("Chat client deleted"))
        return rx.redirect(paths.CLIENTS, replace=True)

    @rx.event
    @acts(Role.OPERATOR)
    async def pause(self, paused: bool) -> None:
        changes = parse(chat_clients.ClientChanges, {"clientParameters": {"paused": paused}})
        await chat_clients.update(self._record_id(), changes)
        await self._fill()
        self._say(t("Chat client paused") if paused else t("Chat client resumed"))

    @rx.event
    @acts(Role.OPERATOR)
    async def duplicate(self) -> Any:
        is_admin = self._can(Role.ADMIN)
        copy = await chat_clients.duplicate(self._record_id(), with_scripts=is_admin)
        self._say(
            t("Duplicated, without its identity secret")
            if is_admin
            else t("Duplicated, without its identity secret and custom JavaScript")
        )
        return rx.redirect(f"{paths.CLIENTS}/{copy.id}")

    def _check_admin_only(self, old: ClientParameters, changes: ClientParameters | None) -> None:
        if old.merged(changes).custom_scripts != old.custom_scripts and not self._can(Role.ADMIN):
            raise Forbidden("Only an admin may change custom JavaScript.")
        # Refused even if it is the stored one, or this would tell a right guess from a wrong one.
        masked = old.model_copy(update={"identity_secret": old.identity_secret and MASK})
        if masked.merged(changes).identity_secret != masked.identity_secret and not self._can(Role.ADMIN):
            raise Forbidden("Only an admin may change the identity secret.")

    async def _stored(self) -> ChatClient | None:
        return None if self._record_id() == paths.NEW else await chat_clients.get(self._record_id())

    async def _fill(self) -> None:
        # The number first: a save in between then shows as a conflict, and is not overwritten.
        seen = await revisions.latest(self._record_id())
        client = await self._stored()
        self.address, self.conflicts = self._path(), []
        self.paused = bool(client and client.parameters.paused)
        first_gateway = self.gateway_options[0]["value"] if self.gateway_options else ""
        self.title = client.name if client else ""
        script = f"{self._public_url()}/widget.js"
        self.snippet = f'<script src="{script}" data-client="{client.id}" async></script>' if client else ""
        stored = {
            "name": self.title,
            "aiGatewayId": client.gateway_id if client else first_gateway,
            "clientParameters": (client.parameters if client else ClientParameters()).to_wire(),
            "limitingParameters": (client.limits if client else LimitingParameters()).to_wire(),
        }
        self.form = fields.to_draft(_ITEMS, stored | ({"revision": seen} if client else {}))


def _installation() -> list[fields.Item]:
    private = t("The snippet serves only signed-in visitors until you turn on Public under Access, and save.")
    return [
        fields.When("clientParameters.allowAnonymous", False, [parts.callout(private, tone="warn")]),
        rx.cond(
            Clients.snippet,
            parts.stack(
                parts.muted(t("Paste this into your site, before </body>.")), parts.copyable(Clients.snippet)
            ),
            parts.muted(t("Save to get the snippet for your site.")),
        ),
    ]


_SHARED_ORIGIN = (
    "Custom JavaScript shares the console's origin, so it can act as any member who opens the chat. "
    "Set AIVAX_CONSOLE_URL to give the console a host of its own."
)
SECTIONS: dict[str, list[fields.Item]] = {
    "Appearance": [
        fields.Text("name", "Name", "Visitors do not see it.", half=True, blank=""),
        fields.Choice(
            "aiGatewayId", "Gateway", "Answers in this chat.", half=True, options=Clients.gateway_options
        ),
        *client_fields.APPEARANCE,
    ],
    "Install": _installation(),
    "Attachments": client_fields.ATTACHMENTS,
    "Voice": voice_fields.CLIENT,
    "Messaging": client_fields.MESSAGING,
    "Takeover": client_fields.TAKEOVER,
    "Access": client_fields.ACCESS,
    "Limits": client_fields.LIMITS,
    "Custom code": [
        *client_fields.CUSTOM_CODE,
        rx.cond(Clients.shares_origin, parts.callout(t(_SHARED_ORIGIN), tone="warn")),
    ],
}
_ITEMS = [item for items in SECTIONS.values() for item in items]


def _list_page() -> rx.Component:
    new = parts.new_button(t("New chat client"), f"{paths.CLIENTS}/{paths.NEW}")
    return parts.stack(
        parts.heading(t("Chat clients"), new, about=t("A chat client puts a gateway in front of visitors.")),
        parts.listing(
            Clients.rows,
            lambda row: parts.entry(
                "app-window",
                row["name"],
                row["gateway"],
                rx.cond(row["paused"], parts.badge(row["paused"], "warn")),
                parts.badge(row["access"]),
                to=f"{paths.CLIENTS}/{row['id']}",
            ),
            parts.empty("app-window", t("No chat clients yet"), t("Make one to get a widget for your site.")),
        ),
    )


def _edit_page() -> rx.Component:
    preview = rx.el.aside(
        parts.muted(t("Live preview")),
        browser.Preview.create(
            src=Clients.preview_url,
            path="clientParameters",
            keys=client_fields.PREVIEWED,
            title=t("Live preview"),
        ),
        browser.LauncherPreview.create(path="clientParameters", label=t("Launcher")),
        class_name="preview",
    )
    consequence = t("Its sessions end and its widget stops working. Its conversation logs stay.")
    delete = parts.confirm(
        t("Delete"), t("Delete this chat client?"), consequence, Clients.delete, subject=Clients.title
    )
    buttons = rx.fragment(
        parts.link(t("Messengers"), to=f"{Clients.address}/messengers", class_name="button"),
        parts.link(t("Sessions"), to=f"{Clients.address}/sessions", class_name="button"),
        parts.link(t("History"), to=f"{Clients.address}/history", class_name="button"),
        parts.button(t("Duplicate"), Clients.duplicate, leaves=True),
        parts.button(rx.cond(Clients.paused, t("Resume"), t("Pause")), Clients.pause(~Clients.paused)),
        delete,
    )
    paused = t("Paused: the launcher is hidden and messages are refused. Sessions and history are kept.")
    return parts.stack(
        parts.record_heading(
            Clients.title, t("New chat client"), (t("Chat clients"), paths.CLIENTS), buttons
        ),
        rx.cond(Clients.paused, parts.callout(paused, tone="warn")),
        parts.editor(SECTIONS, Clients.save, preview, Clients.conflicts),
    )


PAGES = [
    Page(paths.CLIENTS, "Chat clients", _list_page, Clients.load_list, icon="app-window"),
    Page(f"{paths.CLIENTS}/[record]", "Chat client", _edit_page, Clients.load),
]
