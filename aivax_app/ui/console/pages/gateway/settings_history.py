"""The revisions of a gateway, a chat client or a skill: what each changed, and going back to one."""

import asyncio
from typing import Any

import reflex as rx

from aivax_app.accounts import revisions
from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.gateway import drafts, gateways
from aivax_app.gateway.skills import skills
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import differences, unsaved_work
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.chat import clients as client_pages
from aivax_app.ui.console.pages.gateway import gateways as gateway_pages
from aivax_app.ui.console.pages.gateway import revision_comparison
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
    # Only a gateway is restored into a draft.
    is_gateway: rx.Field[bool] = rx.field(False)
    has_draft: rx.Field[bool] = rx.field(False)
    has_outcomes: rx.Field[bool] = rx.field(False)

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
            left = await drafts.restore(self._parent_id(), number)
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
        if self.has_draft:
            self._say(t("Revision {number} is now the draft", number=number))
        elif self.is_gateway:
            self._say(t("The live settings are already the same"))
        elif not await revisions.was_restored(self._parent_id(), number, since=seen):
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
        self.is_gateway = self._is_gateway()
        self.has_draft = self.is_gateway and bool((await drafts.get(self._parent_id())).changes)
        outcomes = await revision_comparison.of(self._parent_id()) if self.is_gateway else {}
        rows = await asyncio.to_thread(lambda: [_row(entry, wording) for entry in entries[:count]])
        self.rows = [row | {"outcomes": outcomes.get(row["number"], {})} for row in rows]
        self.has_outcomes = bool(outcomes)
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


def _revision(row: Any, index: Any) -> rx.Component:
    number = row["number"].to(int)
    consequence: Any = rx.cond(
        SettingsHistory.is_gateway,
        t(
            "It becomes the draft, with the keys and headers that it had then, in place of any unpublished "
            "changes. Visitors get it once you publish."
        ),
        t("It takes effect at once, and today's settings stay in the history."),
    )
    restore = parts.confirm(
        t("Restore"),
        t("Go back to revision {number}?", number=number),
        consequence,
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
        rx.foreach(row["changes"].to(list[dict[str, Any]]), unsaved_work.change),
        revision_comparison.table(row["outcomes"].to(dict[str, Any])),
        class_name="card stack revision",
    )


def _page() -> rx.Component:
    state = SettingsHistory
    back: Any = (state.title, state.editor)
    about = rx.cond(
        state.is_gateway,
        t("Every revision that went live, and how its conversations ended."),
        t("Every save, from the console or the API."),
    )
    drafted = parts.callout(
        rx.el.p(t("There is a draft that visitors do not get yet.")),
        parts.actions(parts.link_button(t("Review and publish"), f"{state.editor}/publish")),
        tone="warn",
    )
    return rx.el.div(
        parts.heading(t("History"), about=about, back=back),
        rx.cond(state.has_draft, drafted),
        rx.cond(state.has_outcomes, revision_comparison.legend()),
        rx.cond(state.not_restored, parts.callout(state.not_restored, tone="warn")),
        rx.cond(
            state.rows.length() > 0,
            rx.foreach(state.rows, _revision),
            parts.empty("history", t("No changes yet"), t("The next save will show here.")),
        ),
        rx.cond(state.has_older, parts.actions(parts.button(t("Show older"), state.show_older))),
        class_name="stack",
    )


PAGES = [
    Page(f"{records}/[record]/history", "History", _page, SettingsHistory.load)
    for records in (paths.GATEWAYS, paths.CLIENTS, paths.SKILLS)
]
