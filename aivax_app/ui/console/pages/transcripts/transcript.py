"""One conversation, step by step, with the real cause of whatever went wrong."""

import asyncio
from typing import Any, get_args

import reflex as rx

from aivax_app.accounts import audit
from aivax_app.accounts.staff import Role
from aivax_app.channels.outgoing import outbox
from aivax_app.chat.handoffs import mailed_replies
from aivax_app.chat.sessions import feedback
from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.desk import inbox, notes, unread
from aivax_app.insights import outcomes
from aivax_app.transcripts import annotations, conversation_list, deletion, explanations
from aivax_app.transcripts.tables import Conversation, SettledOutcome
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import (
    add_to_suite,
    browser,
    costs,
    label_editor,
    message_view,
    parts,
    thread,
    thread_lines,
)
from aivax_app.ui.console.components.context_panel import Thread
from aivax_app.ui.console.forms import composer
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.personal_data.people import person_link
from aivax_app.ui.console.pages.transcripts import conversations_view, transcript_outcome
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, has_role, loads

_REFRESH_SECONDS = 2


class Transcript(ConsoleState):
    about: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    ending: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    facts: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    steps: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    # Messages since the page loaded. Adding them to `steps` would send the whole list again.
    arrived: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    statuses: rx.Field[thread.Statuses] = rx.field(default_factory=dict)
    notes: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    labels: rx.Field[list[str]] = rx.field(default_factory=list)
    known_labels: rx.Field[list[str]] = rx.field(default_factory=list)
    _last_entry: int = 0

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self._last_entry = 0
        self.steps, self.arrived = await self._read(), []
        self.known_labels = await annotations.labels_in_use()

    @acts(Role.SUPPORT)
    async def refresh(self) -> None:
        if self.shown != self._path() or self.about.get("id") != self._record_id():
            return
        try:
            await self._catch_up()
        except NotFound:
            self._show(t("This conversation has been deleted."))

    @acts(Role.SUPPORT)
    async def add_note(self, conversation_id: str, text: str, key: str) -> None:
        if composer.is_new(self, key):
            with composer.receipt(self, key):
                await notes.add_to_log(conversation_id, self._me(), text, key)
        if conversation_id == self._record_id() == self.about.get("id"):
            await self._catch_up()

    @acts(Role.SUPPORT)
    async def delete_note(self, note_id: str) -> None:
        if any(note["id"] == note_id and note["removable"] for note in self.notes):
            await annotations.delete_note(self._record_id(), note_id)
        await self._catch_up()

    @acts(Role.SUPPORT)
    async def add_label(self, conversation_id: str, label: str, key: str) -> None:
        if composer.is_new(self, key):
            with composer.receipt(self, key):
                await annotations.set_labels(
                    conversation_id, [*await annotations.labels(conversation_id), label]
                )
        if conversation_id == self._record_id() == self.about.get("id"):
            await self._catch_up()

    @acts(Role.SUPPORT)
    async def remove_label(self, label: str) -> None:
        present = await annotations.labels(self._record_id())
        self.labels = await annotations.set_labels(self._record_id(), set(present) - {label})

    @acts(Role.SUPPORT)
    async def review(self, reviewed: bool) -> None:
        await annotations.set_reviewed(self._record_id(), self.email, bool(reviewed))
        await self._catch_up()

    @acts(Role.SUPPORT)
    async def overrule(self, outcome: str) -> None:
        """An empty outcome undoes it."""
        chosen = next((one for one in get_args(SettledOutcome) if one == outcome), None)
        if outcome and not chosen:
            raise InvalidInput(t("Choose one of the outcomes."))
        await outcomes.overrule(self._record_id(), chosen, self.email)
        await self._catch_up()

    @acts(Role.OPERATOR)
    async def delete(self) -> Any:
        await deletion.delete(self._record_id())
        await audit.record(self._member, "conversation.deleted", self._record_id())
        self.about = self.about | {"id": ""}
        return self._leave(paths.CONVERSATIONS, t("Conversation deleted"))

    async def _catch_up(self) -> None:
        if new := await self._read():
            self.arrived = [*self.arrived, *new]

    async def _read(self) -> list[thread_lines.Line]:
        """Refreshes the facts, notes and ratings, and returns the messages that are new to the page."""
        logged = await explanations.entries_after(self._record_id(), self._last_entry)
        conversation = logged.conversation
        in_session = conversation.session_id is not None
        given = await feedback.of_conversation(conversation.token) if in_session else {}
        session_id = conversation.session_id or ""
        waiting = await outbox.unsent(session_id) if in_session else outbox.Unsent()
        written = await annotations.notes(conversation.id)
        if written:
            await unread.mark_log_read(conversation.id, self._me())
        name = conversations_view.known_name(conversation.channel, conversation.caller_metadata)
        current = {
            "about": {
                "id": conversation.id,
                "title": conversation.title or t("Untitled conversation"),
                "visitor": name or conversation.external_user_id or "",
                "person": conversation.person_id or "",
                "reviewer": conversation.reviewed_by or "",
                "unsent": waiting.cause,
                "live": session_id if await inbox.is_live(session_id, conversation.token) else "",
            },
            "ending": transcript_outcome.described(await conversation_list.describe(conversation)),
            "facts": _facts(conversation),
            "statuses": thread.statuses(given, waiting, await mailed_replies.outcomes(session_id)),
            "labels": await annotations.labels(conversation.id),
            "notes": thread_lines.of_notes(written, await notes.team() if written else [], self._me()),
        }
        self._put(**current)
        if not logged.entries:
            return []
        self._last_entry = logged.entries[-1].id or 0
        return await asyncio.to_thread(
            lambda: [thread_lines.of_entry(entry, in_session=in_session) for entry in logged.entries]
        )


def _facts(conversation: Conversation) -> list[list[str]]:
    facts = [
        (t("Chat client"), conversation.client_name),
        (t("Gateway"), conversation.gateway_name),
        (t("Model"), conversation.model),
        (t("Channel"), conversations_view.channel_name(conversation.channel)),
        (t("User"), conversation.external_user_id),
        (t("Usage"), message_view.tokens(conversation.input_tokens, conversation.output_tokens)),
        (t("Cost"), _cost(conversation)),
        *conversations_view.metadata_facts(conversation.channel, conversation.caller_metadata),
    ]
    return [[label, str(value)] for label, value in facts if value]


def _cost(conversation: Conversation) -> str:
    if not (conversation.priced_answers or conversation.unpriced_calls):
        return ""
    return costs.money(conversation.cost, is_partial=conversation.unpriced_calls > 0)


def _thread() -> rx.Component:
    about = Transcript.about
    messages = thread.messages(
        lines=Transcript.steps,
        arrived=Transcript.arrived,
        asides=Transcript.notes,
        statuses=Transcript.statuses,
        visitor=about["visitor"],
        visitor_kind=rx.cond(about["visitor"], "visitor", "anonymous"),
        log_path=f"{paths.CONVERSATIONS}/{about['id']}",
        can_add_cases=has_role(Role.OPERATOR),
        on_add_case=lambda message_id: add_to_suite.AddToSuite.begin("answer", about["id"], message_id),
        on_delete_note=Transcript.delete_note,
    )
    note_box = composer.box(
        "note",
        about["id"],
        label=t("A note that only staff see"),
        action=t("Add the note"),
        limit=annotations.MAX_NOTE_LENGTH,
        multiline=True,
        on_send=Transcript.add_note,
    )
    return Thread.create(messages, note_box, count=Transcript.arrived.length())


def _labels() -> rx.Component:
    editor = label_editor.editor(
        Transcript.about["id"],
        Transcript.labels,
        Transcript.known_labels,
        Transcript.add_label,
        Transcript.remove_label,
    )
    return parts.card(rx.el.h2(t("Labels")), editor)


def _page() -> rx.Component:
    reviewer = Transcript.about["reviewer"]
    delete = parts.delete_button(
        t("Delete this conversation?"),
        t("Its log, notes and feedback are gone for good. An open session keeps its own messages."),
        Transcript.delete,
        Transcript.about["title"],
    )
    live, unsent_cause = Transcript.about["live"], Transcript.about["unsent"]
    return parts.stack(
        parts.heading(
            Transcript.about["title"],
            rx.cond(Transcript.about["person"], person_link(Transcript.about["person"])),
            rx.cond(live, parts.link_button(t("Open in the inbox"), f"{paths.INBOX}/{live}")),
            parts.button(
                rx.cond(reviewer, t("Mark as not reviewed"), t("Mark as reviewed")),
                Transcript.review(reviewer == ""),
            ),
            rx.cond(has_role(Role.OPERATOR), delete),
            about=rx.cond(reviewer, parts.badge(t("Reviewed by {name}", name=reviewer), "good")),
            back=(t("Conversations"), paths.CONVERSATIONS),
        ),
        rx.cond(
            unsent_cause,
            parts.callout(rx.el.p(t("A reply is waiting to be sent."), " ", unsent_cause), tone="warn"),
        ),
        rx.el.div(
            _thread(),
            parts.stack(
                transcript_outcome.card(Transcript.ending, Transcript.overrule),
                parts.card(parts.facts(Transcript.facts, "facts paired")),
                _labels(),
                parts.actions(conversations_view.export_links(Transcript.about["id"])),
            ),
            class_name="split transcript",
        ),
        add_to_suite.dialog(),
        browser.Poll.create(seconds=_REFRESH_SECONDS, on_tick=Transcript.refresh),
    )


PAGES = [Page(f"{paths.CONVERSATIONS}/[record]", "Conversation", _page, Transcript.load)]
