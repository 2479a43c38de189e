"""Saved replies: the list and the editor."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.core.wire import parse
from aivax_app.desk import saved_replies
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.forms import collisions, drafts, fields, layouts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, saves

_ITEMS: list[fields.Item] = [
    fields.Text("name", "Name", "What you type after / in the inbox.", placeholder="refund", blank=""),
    fields.Area("text", "Text", "You can change it in the inbox before you send it.", look="tall", blank=""),
]


class SavedReplies(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    title: rx.Field[str] = rx.field("")

    @loads(Role.SUPPORT)
    async def load_list(self) -> None:
        self.rows = [
            {"id": reply.id, "name": f"/{reply.name}", "text": reply.body[:200]}
            for reply in await saved_replies.list_all()
        ]

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self.title, self.form = await self._stored()

    @saves(Role.SUPPORT)
    async def save(self, submission: dict[str, Any]) -> Any:
        if self._is_new():
            typed = drafts.from_draft(_ITEMS, submission["values"])
            await saved_replies.create(parse(saved_replies.NewSavedReply, typed))
            return self._leave(paths.SAVED_REPLIES, t("Saved"))
        self.title, self.form = await self._stored()
        typed = drafts.from_draft(_ITEMS, await collisions.merged(_ITEMS, submission, self.form))
        await saved_replies.update(self._record_id(), parse(saved_replies.SavedReplyChanges, typed))
        self.title, self.form = await self._stored()
        self._say(t("Saved"))
        return None

    @acts(Role.SUPPORT)
    async def delete(self) -> Any:
        await saved_replies.delete(self._record_id())
        return self._leave(paths.SAVED_REPLIES, t("Saved reply deleted"))

    async def _stored(self) -> tuple[str, drafts.Document]:
        if self._is_new():
            return "", drafts.to_draft(_ITEMS, {})
        reply = await saved_replies.get(self._record_id())
        return f"/{reply.name}", drafts.to_draft(_ITEMS, {"name": reply.name, "text": reply.body})


def _list_page() -> rx.Component:
    return parts.stack(
        parts.heading(
            t("Saved replies"),
            parts.new_button(t("New saved reply"), f"{paths.SAVED_REPLIES}/{paths.NEW}"),
            about=t("The whole team shares these. Type / in the inbox to use one."),
        ),
        parts.listing(
            SavedReplies.rows,
            lambda row: parts.entry(
                "message-square-text", row["name"], row["text"], to=f"{paths.SAVED_REPLIES}/{row['id']}"
            ),
            parts.empty(
                "message-square-text", t("No saved replies yet"), t("Save an answer that you often give.")
            ),
        ),
    )


def _variables() -> rx.Component:
    meanings = {
        "visitor.name": t("The visitor's name"),
        "visitor.first_name | there": t("Their first name, or the words after the bar if it is unknown"),
        "visitor.email": t("Their email address"),
        "member.name": t("Your name"),
        "member.first_name": t("Your first name"),
        "client.name": t("The chat client's name"),
        "metadata.plan": t("Any field of the session's metadata"),
    }
    rows = (
        rx.el.div(rx.el.dt(meaning), rx.el.dd(rx.el.code("{{" + name + "}}")))
        for name, meaning in meanings.items()
    )
    return parts.card(
        rx.el.h2(t("Variables")),
        parts.muted(t("If a variable has no value, you must replace it before the reply can be sent.")),
        rx.el.dl(*rows, class_name="facts variables"),
    )


def _edit_page() -> rx.Component:
    delete = parts.delete_button(
        t("Delete this saved reply?"), t("The whole team loses it."), SavedReplies.delete, SavedReplies.title
    )
    back = t("Saved replies"), paths.SAVED_REPLIES
    return parts.stack(
        parts.record_heading(SavedReplies.title, t("New saved reply"), back, delete),
        layouts.settings_form(_ITEMS, SavedReplies.save),
        _variables(),
    )


PAGES = [
    Page(
        paths.SAVED_REPLIES, "Saved replies", _list_page, SavedReplies.load_list, icon="message-square-text"
    ),
    Page(f"{paths.SAVED_REPLIES}/[record]", "Saved reply", _edit_page, SavedReplies.load),
]
