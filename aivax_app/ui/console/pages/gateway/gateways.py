"""Gateways: the list, the editor and its connection test."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from textwrap import shorten
from typing import Any

import reflex as rx

from aivax_app.accounts import revisions
from aivax_app.accounts.staff import Role
from aivax_app.core import masks
from aivax_app.core.errors import AivaxError
from aivax_app.core.wire import parse
from aivax_app.gateway import gateways
from aivax_app.gateway.parameters import GatewayParameters
from aivax_app.gateway.skills import skills
from aivax_app.gateway.trials.probe import probe
from aivax_app.knowledge import collections
from aivax_app.providers import notices
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.components.alert_banner import alert_banner
from aivax_app.ui.console.forms import differences, fields
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.gateway import gateway_advice, gateway_fields, gateway_trials
from aivax_app.ui.console.pages.gateway.built_in_model import model_status
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, needs, saves


class Gateways(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    title: rx.Field[str] = rx.field("")
    address: rx.Field[str] = rx.field("")
    conflicts: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    fallback_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    skill_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    collection_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    provider_options: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    tested: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    listed: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    notes: rx.Field[dict[str, dict[str, str]]] = rx.field(default_factory=dict)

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
        self.tested, self.listed, self.notes = {}, {}, {}
        self.provider_options = gateway_fields.presets()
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
            new = await asyncio.to_thread(
                parse,
                gateways.NewGateway,
                _without_blank_prices(fields.from_draft(_ITEMS, submission["values"])),
            )
            gateway = await gateways.create(new)
            self._say(t("Gateway created"))
            return rx.redirect(f"{paths.GATEWAYS}/{gateway.id}", replace=True)
        seen = submission["base"].get("revision")
        try:
            await gateways.update(
                self._record_id(),
                await asyncio.to_thread(parse, gateways.GatewayChanges, _edit(submission)),
                may_move_secrets=False,
                seen=seen,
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
        async def ask(parameters: GatewayParameters) -> dict[str, Any]:
            if not parameters.is_integrated:
                # The provider may have come to take a setting that it once refused.
                await notices.forget(parameters.upstream())
            gateway_id = "" if self._record_id() == paths.NEW else self._record_id()
            return {"steps": gateway_trials.worded((await probe(parameters, gateway_id)).steps)}

        await self._try("tested", submission, ask)

    @rx.event(background=True)
    @needs(Role.OPERATOR)
    async def list_models(self, submission: dict[str, Any]) -> None:
        async def ask(parameters: GatewayParameters) -> dict[str, Any]:
            return {} if parameters.is_integrated else await gateway_trials.listed(parameters.upstream())

        await self._try("listed", submission, ask, is_whole=False)

    @rx.event
    @acts(Role.OPERATOR)
    async def advise(self, submission: dict[str, Any]) -> None:
        # A form that is halfway typed is not wrong yet.
        with suppress(AivaxError):
            typed = masks.merged_without_doubtful(*await self._edited(submission))
            self.notes = await gateway_advice.notes_on(typed)

    @rx.event
    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await gateways.delete(self._record_id())
        self._say(t("Gateway deleted"))
        return rx.redirect(paths.GATEWAYS, replace=True)

    async def _try(
        self,
        var: str,
        submission: dict[str, Any],
        ask: Callable[[GatewayParameters], Awaitable[dict[str, Any]]],
        *,
        is_whole: bool = True,
    ) -> None:
        """Puts what `ask` finds in the state's `var`, unless a later press has taken its place."""
        ticket = {"ticket": str(submission.get("ticket"))[:40]}
        async with self:
            try:
                parameters = await self._typed(submission, is_whole=is_whole)
            except AivaxError as error:
                setattr(self, var, ticket)
                self._refuse_form(error)
                return
            setattr(self, var, ticket | {"state": "running"})
        found: dict[str, Any] = {}
        try:
            found = await ask(parameters)
        finally:
            async with self:
                if getattr(self, var).get("ticket") == ticket["ticket"] and self._can(Role.OPERATOR):
                    setattr(self, var, ticket | found)

    async def _typed(self, submission: dict[str, Any], *, is_whole: bool) -> GatewayParameters:
        """Without `is_whole`, the model may still be unnamed."""
        old, changes = await self._edited(submission)
        if is_whole:
            return gateways.settled(changes, old, may_move_secrets=False)
        return masks.merged(old, changes, path="parameters.")

    async def _edited(self, submission: dict[str, Any]) -> tuple[GatewayParameters, GatewayParameters | None]:
        """The stored parameters, and the form's changes to them."""
        stored = await self._stored()
        typed = {"parameters": _edit(submission).get("parameters")}
        changes = await asyncio.to_thread(parse, gateways.GatewayChanges, typed)
        return stored.parameters if stored else GatewayParameters(), changes.parameters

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
    Gateways.fallback_options,
    Gateways.skill_options,
    collections=Gateways.collection_options,
    providers=Gateways.provider_options,
)
_ITEMS = [item for items in SECTIONS.values() for item in items]


# The settings that `gateway_advice` reads.
_ADVISED = [
    *gateway_fields.ACCOUNT,
    *(setting.path for setting in fields.settings_in(gateway_fields.SAMPLING)),
    *(
        f"parameters.{name}"
        for name in ("modelName", "providerApi", "modelInputs", "contextMaximumSize", "transcription")
    ),
]


def _edit(submission: dict[str, Any]) -> fields.Document:
    return _without_blank_prices(fields.changes(_ITEMS, submission["values"], submission["base"]))


def _without_blank_prices(document: fields.Document) -> fields.Document:
    """Three empty fields stand for no prices of one's own."""
    parameters = document.get("parameters") or {}
    if "prices" in parameters:
        parameters["prices"] = {
            name: one for name, one in parameters["prices"].items() if one is not None
        } or None
    return document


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
    address, built_in = gateway_fields.ADDRESS, gateway_fields.INTEGRATED
    model_list = gateway_trials.model_list(Gateways.listed, Gateways.list_models)
    connection: list[fields.Item] = [
        fields.When(address, built_in, [model_status()]),
        fields.When(address, built_in, [model_list], negate=True),
        gateway_trials.connection_test(Gateways.tested, Gateways.test),
        # A test may teach us of a refused setting.
        browser.Watch.create(
            paths=_ADVISED, also=[Gateways.tested, Gateways.outcome], on_change=Gateways.advise
        ),
    ]
    delete = parts.confirm(
        t("Delete"),
        t("Delete this gateway?"),
        t("Its conversation logs stay."),
        Gateways.delete,
        subject=Gateways.title,
    )
    history = parts.link(t("History"), to=f"{Gateways.address}/history", class_name="button")
    *model, fallback = SECTIONS["Model"]
    return parts.stack(
        parts.record_heading(
            Gateways.title, t("New gateway"), (t("Gateways"), paths.GATEWAYS), rx.fragment(history, delete)
        ),
        browser.Notes.create(
            parts.editor(
                SECTIONS | {"Model": [*model, *connection, fallback]},
                Gateways.save,
                conflicts=Gateways.conflicts,
            ),
            notes=Gateways.notes,
        ),
    )


PAGES = [
    Page(paths.GATEWAYS, "Gateways", _list_page, Gateways.load_list, icon="cpu", everywhere=alert_banner),
    Page(f"{paths.GATEWAYS}/[record]", "Gateway", _edit_page, Gateways.load),
]
