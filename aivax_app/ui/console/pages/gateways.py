"""Gateways: the list, the editor and its connection test."""

from textwrap import shorten
from typing import Any

import reflex as rx

from aivax_app import revisions
from aivax_app.accounts.staff import Role
from aivax_app.errors import AivaxError
from aivax_app.gateway import gateways, skills
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.probe import probe
from aivax_app.knowledge import collections
from aivax_app.ui.console import browser, differences, fields, parts, paths
from aivax_app.ui.console.alert_banner import alert_banner
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages import gateway_fields
from aivax_app.ui.console.pages.built_in_model import model_status
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, needs, saves
from aivax_app.wire import parse


class Gateways(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    title: rx.Field[str] = rx.field("")
    address: rx.Field[str] = rx.field("")
    conflicts: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    fallback_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    skill_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    collection_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    tested: rx.Field[dict[str, str]] = rx.field(default_factory=dict)

    @rx.event
    @loads(Role.OPERATOR)
    async def load_list(self) -> None:
        self.rows = [
            {
                "id": gateway.id,
                "name": gateway.name,
                "model": _model(gateway.parameters),
                "slug": gateway.slug,
            }
            for gateway in await gateways.list_all()
        ]

    @rx.event
    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.tested = {}
        others = [one for one in await gateways.list_all() if one.id != self._record_id()]
        self.fallback_options = [
            {"value": "", "label": t("None")},
            *({"value": one.id, "label": f"{one.name} ({_model(one.parameters)})"} for one in others),
        ]
        self.skill_options = [
            {"value": skill.id, "label": skill.slug, "hint": shorten(skill.description, 120, placeholder="…")}
            for skill in await skills.list_all()
        ]
        self.collection_options = [
            {"value": one.collection.id, "label": one.collection.name, "hint": _size(one.document_count)}
            for one in await collections.summaries(await collections.list_all())
        ]
        await self._fill()

    @rx.event
    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        if self._record_id() == paths.NEW:
            new = parse(gateways.NewGateway, fields.from_draft(_ITEMS, submission["values"]))
            gateway = await gateways.create(new)
            self._say(t("Gateway created"))
            return rx.redirect(f"{paths.GATEWAYS}/{gateway.id}", replace=True)
        may_move, seen = self._can(Role.ADMIN), submission["base"].get("revision")
        try:
            await gateways.update(
                self._record_id(), _changes(submission), may_move_secrets=may_move, seen=seen
            )
        except revisions.EditConflict as conflict:
            await self._fill()
            self.conflicts = await differences.of_conflict(SECTIONS, conflict)
            raise
        await self._fill()
        self._say(t("Saved"))
        return None

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def test(self, submission: dict[str, Any]) -> None:
        async with self:
            page = self._path()
            try:
                stored = await self._stored()
                parameters = gateways.settled(
                    _changes(submission).parameters,
                    stored.parameters if stored else None,
                    may_move_secrets=self._can(Role.ADMIN),
                )
            except AivaxError as error:
                self._refuse_form(error)
                return
            self.tested = {"state": "running"}
        result = await probe(parameters)
        worked = t("Connected. The model answered in {ms} ms: {text}", ms=result.elapsed_ms, text=result.text)
        async with self:
            if self._path() == page and self._can(Role.OPERATOR):
                self.tested = (
                    {"state": "good", "text": worked} if result.ok else {"state": "bad", "text": result.text}
                )

    @rx.event
    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await gateways.delete(self._record_id())
        self._say(t("Gateway deleted"))
        return rx.redirect(paths.GATEWAYS, replace=True)

    async def _stored(self) -> gateways.Gateway | None:
        return None if self._record_id() == paths.NEW else await gateways.get(self._record_id())

    async def _fill(self) -> None:
        # The number first: a save in between then shows as a conflict, and is not overwritten.
        seen = await revisions.latest(self._record_id())
        gateway = await self._stored()
        self.address, self.conflicts = self._path(), []
        self.title = gateway.name if gateway else ""
        parameters = gateway.parameters if gateway else GatewayParameters()
        stored = {"name": self.title, "parameters": parameters.to_wire()}
        self.form = fields.to_draft(_ITEMS, stored | ({"revision": seen} if gateway else {}))


SECTIONS = gateway_fields.sections(
    Gateways.fallback_options, Gateways.skill_options, collections=Gateways.collection_options
)
_ITEMS = [item for items in SECTIONS.values() for item in items]


def _changes(submission: dict[str, Any]) -> gateways.GatewayChanges:
    return parse(gateways.GatewayChanges, fields.changes(_ITEMS, submission["values"], submission["base"]))


def _size(count: int) -> str:
    return t("1 document") if count == 1 else t("{count} documents", count=f"{count:,}")


def _model(parameters: GatewayParameters) -> str:
    return t("Built-in model") if parameters.is_integrated else parameters.model_name or ""


def _list_page() -> rx.Component:
    new = parts.new_button(t("New gateway"), f"{paths.GATEWAYS}/{paths.NEW}")
    return parts.stack(
        parts.heading(t("Gateways"), new, about=t("A gateway is a model with its instructions and tools.")),
        model_status(only_when_unready=True),
        parts.listing(
            Gateways.rows,
            lambda row: parts.entry(
                "cpu", row["name"], row["model"], parts.badge(row["slug"]), to=f"{paths.GATEWAYS}/{row['id']}"
            ),
            parts.empty("cpu", t("No gateways yet"), t("Make one with the built-in model or any provider.")),
        ),
    )


def _edit_page() -> rx.Component:
    state, text = Gateways.tested["state"], Gateways.tested["text"]
    connection: list[fields.Item] = [
        fields.When(gateway_fields.ADDRESS, gateway_fields.INTEGRATED, [model_status()]),
        parts.actions(
            browser.DraftButton.create(t("Test connection"), busy=state == "running", on_press=Gateways.test)
        ),
        rx.cond(state == "good", parts.callout(text, tone="good")),
        rx.cond(state == "bad", parts.callout(text, tone="bad")),
    ]
    delete = parts.confirm(
        t("Delete"), t("Delete this gateway?"), t("Its conversation logs stay."), Gateways.delete
    )
    history = parts.link(t("History"), to=f"{Gateways.address}/history", class_name="button")
    *model, fallback = SECTIONS["Model"]
    return parts.stack(
        parts.record_heading(
            Gateways.title, t("New gateway"), (t("Gateways"), paths.GATEWAYS), rx.fragment(history, delete)
        ),
        parts.editor(
            SECTIONS | {"Model": [*model, *connection, fallback]}, Gateways.save, conflicts=Gateways.conflicts
        ),
    )


PAGES = [
    Page(paths.GATEWAYS, "Gateways", _list_page, Gateways.load_list, icon="cpu", everywhere=alert_banner),
    Page(f"{paths.GATEWAYS}/[record]", "Gateway", _edit_page, Gateways.load),
]
