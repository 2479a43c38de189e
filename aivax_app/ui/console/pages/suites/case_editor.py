"""Writes or edits one test case."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.evals import suites
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import collisions, drafts, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.suites import case_fields
from aivax_app.ui.console.pages.suites.suite_frame import SUITE, InSuite, back, options, styled
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import acts, loads, saves


class CaseEditor(InSuite):
    title: rx.Field[str] = rx.field("")
    source: rx.Field[str] = rx.field("")
    client_options: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        await self._fill()

    @saves(Role.OPERATOR)
    async def save(self, submission: dict[str, Any]) -> Any:
        await self._fill()
        names = {one["value"]: one["label"] for one in self.client_options}
        typed = await collisions.merged(_ITEMS, submission, self.form, names)
        case = case_fields.case_of(drafts.from_draft(_ITEMS, typed))
        if self._is_new():
            await suites.add_case(self._parent_id(), case)
            return self._leave(self.suite_address, t("Case added"))
        await suites.edit_case(self._parent_id(), self._record_id(), case)
        await self._fill()
        self._say(t("Saved"))
        return None

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await suites.remove_case(self._parent_id(), self._record_id())
        return self._leave(self.suite_address, t("Case deleted"))

    async def _fill(self) -> None:
        suite, clients = await self._read_suite(), await chat_clients.list_all()
        case = None if self._is_new() else await suites.get_case(suite.id, self._record_id())
        definition = case.definition if case else None
        self.title = definition.title if definition else ""
        self.source = f"{paths.CONVERSATIONS}/{case.conversation_id}" if case and case.conversation_id else ""
        self.client_options = options(clients, t("The one chosen for the run"))
        document = case_fields.document_of(definition)
        if all(client.id != document.get("chatClientId") for client in clients):
            document["chatClientId"] = None
        self.form = drafts.to_draft(_ITEMS, document)


_SECTIONS = case_fields.sections(CaseEditor.client_options)
_ITEMS = [item for items in _SECTIONS.values() for item in items]


def _page() -> rx.Component:
    delete = parts.delete_button(
        t("Delete this case?"),
        t("Earlier runs keep their results for it."),
        CaseEditor.delete,
        CaseEditor.title,
    )
    source = parts.callout(
        rx.el.p(
            t("This case quotes a conversation, and is deleted with it."),
            " ",
            parts.link(t("Open the conversation"), to=CaseEditor.source, class_name="linked"),
        )
    )
    sections = case_fields.sections(CaseEditor.client_options)
    return styled(
        parts.record_heading(CaseEditor.title, t("New case"), back(), delete),
        rx.cond(CaseEditor.source, source),
        layouts.editor(sections, CaseEditor.save),
    )


PAGES = [Page(f"{SUITE}/cases/[item]", "Test case", _page, CaseEditor.load)]
