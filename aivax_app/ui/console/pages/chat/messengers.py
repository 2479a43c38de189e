"""A chat client's messengers: connecting them, and seeing that they work."""

from collections.abc import Awaitable, Callable
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.channels import adapters, checks, connection, health, integrations
from aivax_app.channels.failures import ChannelFailed
from aivax_app.channels.tables import Integration
from aivax_app.chat.clients import chat_clients
from aivax_app.core.errors import AivaxError
from aivax_app.core.wire import parse
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.forms import collisions, drafts, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.chat import messenger_fields
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, needs, saves

_REFRESH_SECONDS = 3


class Messengers(ConsoleState):
    client_name: rx.Field[str] = rx.field("")
    client_address: rx.Field[str] = rx.field("")
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    provider: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    # Empty until the integration is saved.
    panel: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    busy: rx.Field[bool] = rx.field(False)

    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        found = await self._load_client()
        self.rows = [
            _names(provider)
            | (await _panel(found[name], "") if name in found else _UNSET | {"status": t("Not set up")})
            for name, provider in adapters.PROVIDERS.items()
        ]

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.provider, self.busy = _names(self._provider()), False
        await self._fill()
        await checks.hurry(self._parent_id())
        await self._show_health()

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        if self.shown == self._path():
            await self._show_health()

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        provider = self._provider()
        items = messenger_fields.ITEMS[provider.name]
        await self._fill()
        await collisions.merged(items, submission, self.form)
        changes = parse(
            provider.settings_type, drafts.changes(items, submission["values"], submission["base"])
        )
        saved = await connection.save(self._parent_id(), provider, changes, self._public_url())
        self.form = drafts.to_draft(items, integrations.adapter_of(saved).settings.to_wire())
        await self._show_health()
        self._say(t("Saved"))
        return None if saved.account else Messengers.check

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def check(self) -> None:
        async def step(client_id: str, provider: adapters.Provider, _: str) -> None:
            await connection.check(await integrations.get(client_id, provider))

        await self._with_provider(step, t("The credentials work"))

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def register(self) -> None:
        async def step(client_id: str, provider: adapters.Provider, public_url: str) -> None:
            await connection.register(await integrations.get(client_id, provider), public_url)

        await self._with_provider(step, t("Webhook registered"))

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def rotate(self) -> None:
        await self._with_provider(connection.rotate_hook_key, t("Hook key rotated"))

    @acts(Role.OPERATOR)
    async def disconnect(self) -> Any:
        await connection.disconnect(self._parent_id(), self._provider(), self._public_url())
        self._say(t("Disconnected"))
        return rx.redirect(f"{self.client_address}/messengers")

    async def _with_provider(
        self, step: Callable[[str, adapters.Provider, str], Awaitable[object]], done: str
    ) -> None:
        """Runs `step` without the state's lock, since a provider may take half a minute to fail."""
        try:
            async with self:
                arguments = self._parent_id(), self._provider(), self._public_url()
                self.busy = True
            await step(*arguments)
            said = (done, "")
        except ChannelFailed:
            said = (t("That did not work. See the health panel."), "bad")
        except AivaxError as error:
            said = (t(error.message), "bad")
        async with self:
            self.busy = False
            self._say(*said)
            await self._show_health()

    async def _fill(self) -> None:
        provider = self._provider()
        integration = (await self._load_client()).get(provider.name)
        stored = integrations.adapter_of(integration).settings if integration else provider.settings_type()
        self.form = drafts.to_draft(messenger_fields.ITEMS[provider.name], stored.to_wire())

    def _provider(self) -> adapters.Provider:
        return adapters.named(self._record_id())

    async def _load_client(self) -> dict[str, Integration]:
        client = await chat_clients.get(self._parent_id())
        self.client_name, self.client_address = client.name, f"{paths.CLIENTS}/{client.id}"
        return await integrations.of_client(client.id)

    async def _show_health(self) -> None:
        integration = (await integrations.of_client(self._parent_id())).get(self.provider.get("name", ""))
        self._put(panel=await _panel(integration, self._public_url()) if integration else {})


_UNSET = {"tone": "", "account": ""}


def _names(provider: adapters.Provider) -> dict[str, str]:
    return {
        "name": provider.name,
        "channel": provider.channel,
        "title": messenger_fields.title(provider),
        "about": t(messenger_fields.ABOUT[provider.name]),
    }


async def _panel(integration: Integration, public_url: str) -> dict[str, str]:
    now = await health.of(integration)
    if now.is_failing:
        status, tone = t("Needs attention"), "bad"
    elif now.registered_at or (now.last_message_in_at and now.last_message_in_at > integration.updated_at):
        status, tone = t("Connected"), "good"
    else:
        status, tone = t("Starting") if integration.polls else t("Webhook not registered"), "warn"
    times = {"in": now.last_message_in_at, "out": now.last_reply_out_at, "error_at": now.last_error_at}
    return {name: moment.isoformat() if moment else "" for name, moment in times.items()} | {
        "status": status,
        "tone": tone,
        "account": now.account or "",
        "error": t(now.trouble or now.last_error or ""),
        "advice": t((now.trouble_advice if now.trouble else now.last_error_advice) or ""),
        "waiting": t(
            "{messages} to answer, {replies} to send",
            messages=now.messages_waiting,
            replies=now.replies_waiting,
        ),
        "webhook": integrations.webhook_url(integration, public_url)
        if public_url and not integration.polls
        else "",
    }


def _list_page() -> rx.Component:
    back: Any = (Messengers.client_name, Messengers.client_address)
    about = t("The same assistant, limits and inbox, in the apps that your customers already use.")

    def row(one: Any) -> rx.Component:
        to = f"{Messengers.client_address}/messengers/{one['channel']}"
        detail = rx.cond(one["account"], one["account"], one["about"])
        return parts.entry(
            "message-circle", one["title"], detail, parts.badge(one["status"], one["tone"]), to=to
        )

    return parts.stack(
        parts.heading(t("Messengers"), about=about, back=back),
        rx.el.ul(rx.foreach(Messengers.rows, row), class_name="card list"),
    )


def _fact(label: str, *value: Any) -> rx.Component:
    return rx.el.div(rx.el.dt(label), rx.el.dd(*value))


def _health() -> rx.Component:
    panel = Messengers.panel

    def moment(name: str) -> Any:
        return rx.cond(panel[name], parts.local_time(panel[name]), t("None yet"))

    def button(label: str, on_click: Any, look: str = "") -> rx.Component:
        return rx.el.button(
            label, type="button", on_click=on_click, disabled=Messengers.busy, class_name=f"button {look}"
        )

    error = rx.fragment(rx.el.p(panel["error"]), rx.cond(panel["advice"], rx.el.p(rx.el.b(panel["advice"]))))
    rotate = parts.confirm(
        t("Rotate the hook key"),
        t("Rotate the hook key?"),
        t("The old address stops working at once. A webhook registered from here moves to the new one."),
        Messengers.rotate,
    )
    return parts.card(
        rx.el.header(
            rx.el.h2(t("Health")), parts.badge(panel["status"], panel["tone"]), class_name="heading"
        ),
        rx.el.dl(
            rx.cond(panel["account"], _fact(t("Account"), panel["account"])),
            _fact(t("Last message in"), moment("in")),
            _fact(t("Last reply out"), moment("out")),
            _fact(t("Waiting"), panel["waiting"]),
            _fact(t("Last error"), moment("error_at")),
            class_name="facts across",
        ),
        rx.cond(panel["error"], parts.callout(error, tone=rx.cond(panel["tone"] == "bad", "bad", ""))),
        rx.cond(
            panel["webhook"],
            rx.fragment(
                parts.muted(
                    t("The webhook's address. Keep it secret: whoever has it can write as any user.")
                ),
                parts.copyable(panel["webhook"]),
            ),
        ),
        parts.actions(
            rx.cond(panel["webhook"], button(t("Register the webhook"), Messengers.register, "primary")),
            button(t("Check the credentials"), Messengers.check),
            rx.cond(panel["webhook"], rotate),
        ),
        browser.Poll.create(seconds=_REFRESH_SECONDS, on_tick=Messengers.refresh),
    )


def _edit_page() -> rx.Component:
    is_saved = Messengers.panel.length() > 0
    back: Any = (t("Messengers"), f"{Messengers.client_address}/messengers")
    disconnect = parts.confirm(
        t("Disconnect"),
        t("Disconnect this messenger?"),
        t("Its credentials are deleted, and waiting replies are not sent. Conversation logs stay."),
        Messengers.disconnect,
        subject=f"{Messengers.provider['title']} · {Messengers.client_name}",
    )
    forms = [
        rx.cond(Messengers.provider["name"] == name, layouts.field_grid(items))
        for name, items in messenger_fields.ITEMS.items()
    ]
    return parts.stack(
        parts.heading(
            Messengers.provider["title"],
            rx.cond(is_saved, disconnect),
            about=Messengers.provider["about"],
            back=back,
        ),
        rx.cond(is_saved, _health()),
        layouts.protected_draft(
            [item for items in messenger_fields.ITEMS.values() for item in items],
            rx.el.h2(t("Settings")),
            *forms,
            layouts.save_button(t("Save")),
            on_save=Messengers.save,
            class_name="card stack",
        ),
    )


PAGES = [
    Page(f"{paths.CLIENTS}/[record]/messengers", "Messengers", _list_page, Messengers.load_list),
    Page(f"{paths.CLIENTS}/[record]/messengers/[messenger]", "Messenger", _edit_page, Messengers.load),
]
