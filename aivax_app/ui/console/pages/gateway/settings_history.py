"""The revisions of a gateway, a chat client or a skill: what each changed, and going back to one."""

import asyncio
from typing import Any

import reflex as rx

from aivax_app.accounts import revisions
from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.gateway import gateways
from aivax_app.gateway.skills import skills
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import differences, unsaved_work
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.chat import clients as client_pages
from aivax_app.ui.console.pages.gateway import gateways as gateway_pages
from aivax_app.ui.console.pages.gateway import skills as skill_pages
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads

_SHOWN_AT_ONCE = 15


class SettingsHistory(ConsoleState):
    title: rx.Field[str] = rx.field("")
    editor: rx.Field[str] = rx.field("")
    rows: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    has_older: rx.Field[bool] = rx.field(False)
    not_restored: rx.Field[str] = rx.field("")

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        self.not_restored = ""
        await self._fill(_SHOWN_AT_ONCE)

    @acts(Role.OPERATOR)
    async def show_older(self) -> None:
        await self._fill(len(self.rows) + _SHOWN_AT_ONCE)

    @acts(Role.OPERATOR)
    async def restore(self, number: int) -> None:
        seen = await revisions.latest(self._parent_id())
        label = self._wording({}).label
        if self._is_gateway():
            left = await gateways.restore(self._parent_id(), number)
            notice = t(
                "This revision did not keep its secrets. Enter them again in: {fields}.",
                fields=", ".join(map(label, left)),
            )
        elif self._is_skill():
            left = await skills.restore(self._parent_id(), number)
            notice = t("Another skill has that slug now, so this one keeps its own.")
        else:
            left = await chat_clients.restore(self._parent_id(), number, with_scripts=self._can(Role.ADMIN))
            notice = t(
                "These could not be restored, and stay as they were: {fields}.",
                fields=", ".join(map(label, left)),
            )
        self.not_restored = notice if left else ""
        await self._fill(_SHOWN_AT_ONCE)
        if not await revisions.was_restored(self._parent_id(), number, since=seen):
            self._say(t("Nothing changed"))
        elif left:
            self._say(t("Revision {number} restored in part", number=number))
        else:
            self._say(t("Revision {number} restored", number=number))

    def _is_gateway(self) -> bool:
        return self._path().startswith(paths.GATEWAYS)

    def _is_skill(self) -> bool:
        return self._path().startswith(paths.SKILLS)

    def _wording(self, names: dict[str, str]) -> differences.Wording:
        pages = gateway_pages if self._is_gateway() else skill_pages if self._is_skill() else client_pages
        return differences.Wording(pages.SECTIONS, names)

    async def _name(self) -> str:
        if self._is_skill():
            return (await skills.get(self._parent_id())).slug
        return (await (gateways.get if self._is_gateway() else chat_clients.get)(self._parent_id())).name

    async def _fill(self, count: int) -> None:
        name = await self._name()
        entries = await revisions.history(self._parent_id())
        wording = self._wording(await differences.record_names())
        self.title, self.editor = name, self._path().rpartition("/")[0]
        self.rows = await asyncio.to_thread(lambda: [_row(entry, wording) for entry in entries[:count]])
        self.has_older = len(entries) > count


def _row(entry: revisions.Entry, wording: differences.Wording) -> dict[str, Any]:
    note = "" if entry.changes else t("The earliest settings that are kept.")
    return {
        "number": entry.number,
        "author": differences.author(entry.author),
        "at": entry.created_at.isoformat(),
        "note": t("Restored revision {number}.", number=entry.restores) if entry.restores else note,
        "changes": [row for change in entry.changes for row in wording.rows(change)],
    }


def _change(change: Any) -> rx.Component:
    pieces = change["pieces"].to(list[list[str]])
    return rx.el.div(
        rx.el.h3(change["label"]), unsaved_work.Difference.create(pieces=pieces), class_name="change"
    )


def _revision(row: Any, index: Any) -> rx.Component:
    number = row["number"].to(int)
    restore = parts.confirm(
        t("Restore"),
        t("Go back to revision {number}?", number=number),
        t(
            "It takes effect at once, and today's settings stay in the history. "
            "A gateway gets back the keys and headers that it had then."
        ),
        SettingsHistory.restore(number),
    )
    return rx.el.section(
        rx.el.header(
            rx.el.div(
                rx.el.h2(t("Revision {number}", number=number)),
                parts.muted(row["author"], " · ", parts.local_time(row["at"].to(str))),
            ),
            rx.cond(index == 0, parts.badge(t("Current"), "good"), restore),
        ),
        rx.cond(row["note"], parts.muted(row["note"])),
        rx.foreach(row["changes"].to(list[dict[str, Any]]), _change),
        class_name="card stack revision",
    )


def _page() -> rx.Component:
    state = SettingsHistory
    back: Any = (state.title, state.editor)
    return rx.el.div(
        parts.heading(t("History"), about=t("Every save, from the console or the API."), back=back),
        rx.cond(state.not_restored, parts.callout(state.not_restored, tone="warn")),
        rx.cond(
            state.rows.length() > 0,
            rx.foreach(state.rows, _revision),
            parts.empty("history", t("No changes yet"), t("The next save will show here.")),
        ),
        rx.cond(state.has_older, parts.actions(parts.button(t("Show older"), state.show_older))),
        class_name="stack revisions",
    )


PAGES = [
    Page(f"{records}/[record]/history", "History", _page, SettingsHistory.load)
    for records in (paths.GATEWAYS, paths.CLIENTS, paths.SKILLS)
]
