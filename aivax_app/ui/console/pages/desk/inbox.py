"""The live inbox: who waits for a person, and the conversation that a member takes over."""

import asyncio
from typing import Any
from uuid import UUID

import reflex as rx
from fastapi import Request, Response

from aivax_app.accounts.staff import Member, Role
from aivax_app.channels.chats import DISPLAY_NAME
from aivax_app.channels.outgoing import outbox
from aivax_app.chat.sessions import attachments
from aivax_app.chat.tables import WEB
from aivax_app.core.errors import NotAuthenticated
from aivax_app.desk import inbox, takeover
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import browser, parts, rich_reply_view
from aivax_app.ui.console.forms import composer
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.desk import inbox_alerts, inbox_rows
from aivax_app.ui.console.pages.personal_data import leads
from aivax_app.ui.console.pages.personal_data.people import person_link
from aivax_app.ui.console.pages.transcripts.conversations_view import channel_name, display_name
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads


class Inbox(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    # Empty when no conversation is open, or its session has ended.
    current: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    details: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    lines: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    # The replies that are still queued for a messenger, and the last delivery error, if any.
    unsent_ids: rx.Field[list[str]] = rx.field(default_factory=list)
    unsent_cause: rx.Field[str] = rx.field("")
    set_aside_ids: rx.Field[list[str]] = rx.field(default_factory=list)
    _version: tuple[str, int, int] | None = None

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        await self._read()

    @acts(Role.SUPPORT)
    async def refresh(self) -> None:
        await self._read()

    @acts(Role.SUPPORT)
    async def take(self) -> None:
        await takeover.take(self._record_id(), self._me())
        await self._read()

    @acts(Role.SUPPORT)
    async def reply(self, session_id: str, text: str, key: str) -> None:
        """Takes the session's id, since a reply may be resent after the member has opened another."""
        if composer.is_new(self, key):
            with composer.receipt(self, key):
                await takeover.reply(session_id, self._me(), text, key)
        await self._read()

    @acts(Role.SUPPORT)
    async def hand_back(self) -> None:
        await takeover.release(self._record_id(), self._me(), close=False)
        self._say(t("Handed back to the assistant"))
        await self._read()

    @acts(Role.SUPPORT)
    async def close(self) -> Any:
        await takeover.release(self._record_id(), self._me(), close=True)
        self._say(t("Closed"))
        return rx.redirect(paths.INBOX)

    async def _read(self) -> None:
        self._put(rows=[inbox_rows.summary(item, self._me()) for item in await inbox.items()])
        try:
            found = await inbox.conversation(self._record_id(), self._version)
        except NotAuthenticated:
            self._version = None
            self._put(current={}, details=[], lines=[])
            return
        if found.messages is not None:
            self.lines, self._version = (
                await asyncio.to_thread(inbox_rows.lines, found.messages, found.approvals),
                found.version,
            )
        self._put(current=_about(found, self._me()), details=_details(found))
        waiting = await outbox.unsent(found.session.id)
        self._put(
            unsent_ids=waiting.message_ids, unsent_cause=waiting.cause, set_aside_ids=waiting.set_aside_ids
        )


@file_routes.router.get(f"{paths.INBOX_FILES}/{{session_id}}/{{file_id}}")
async def attachment(request: Request, session_id: UUID, file_id: UUID, preview: bool = False) -> Response:
    """Reads the file from the session, since logging may be off."""
    await file_routes.admit(request, Role.SUPPORT)
    return attachments.response(await attachments.of_session(str(session_id), str(file_id)), preview=preview)


def _about(found: inbox.Conversation, member: Member) -> dict[str, str]:
    return inbox_rows.standing(found.handoff, member) | {
        "id": found.session.id,
        "name": inbox_rows.visitor_name(found.session, found.handoff, found.lead),
        "person": found.session.person_id,
        "answering": "yes" if found.answering else "",
        "transcript": f"{paths.CONVERSATIONS}/{found.log_id}" if found.log_id else "",
    }


def _details(found: inbox.Conversation) -> list[list[str]]:
    handoff, session = found.handoff, found.session
    name = display_name(session.channel, session.caller_metadata)
    facts = [
        (t("Chat client"), found.client_name),
        (t("Channel"), session.channel != WEB and channel_name(session.channel)),
        (t("User"), name and session.tag),
        (t("Email"), handoff and handoff.email),
        (t("Reason"), handoff and handoff.reason),
        *(leads.facts(found.lead) if found.lead else ()),
        *(fact for fact in session.caller_metadata.items() if fact != (DISPLAY_NAME, name)),
    ]
    return [[label, str(value)] for label, value in facts if value]


def _row(row: Any) -> rx.Component:
    return rx.el.li(
        parts.link(
            rx.el.div(rx.el.b(row["name"]), parts.badge(row["label"], row["tone"])),
            rx.el.p(row["preview"], dir="auto"),
            rx.el.div(rx.el.span(row["client"]), parts.local_time(row["at"]), class_name="muted"),
            to=f"{paths.INBOX}/{row['id']}",
            class_name=rx.cond(row["unanswered"], "unanswered", ""),
            custom_attrs={"aria-current": row["id"] == Inbox.current["id"]},
        )
    )


def _line(line: Any) -> rx.Component:
    message = rx.el.article(
        rx.el.header(
            rx.el.b(line["speaker"]),
            parts.local_time(line["at"]),
            rx.cond(line["cut"], parts.badge(line["cut"])),
            rx.cond(Inbox.unsent_ids.contains(line["id"]), parts.badge(t("Waiting to be sent"), "warn")),
            rx.cond(Inbox.set_aside_ids.contains(line["id"]), parts.badge(t("Set aside"), "bad")),
        ),
        rx.cond(line["files"], rx.html(line["files"], class_name="attached")),
        rx.cond(line["html"], rx.html(line["html"], class_name="body")),
        rich_reply_view.view(line["rich"]),
        rx.cond(line["text"], rx.el.p(line["text"], dir="auto", class_name="body plain")),
        class_name=f"message from-{line['kind']}",
    )
    return rx.cond(line["kind"] == "marker", rx.el.p(line["text"], class_name="marker"), message)


def _buttons() -> rx.Component:
    status = Inbox.current["status"]
    for_colleague = parts.confirm(
        t("Hand back"),
        t("Hand back your colleague's conversation?"),
        t("They can no longer reply, and the assistant answers again. You can then take it yourself."),
        Inbox.hand_back,
    )
    transcript = Inbox.current["transcript"]
    return parts.actions(
        person_link(Inbox.current["person"]),
        rx.cond(transcript, parts.link_button(t("Transcript"), transcript)),
        rx.cond(status == "mine", parts.button(t("Hand back"), Inbox.hand_back)),
        rx.cond(status == "theirs", for_colleague),
        rx.cond((status != "assistant") & (status != "theirs"), parts.button(t("Close"), Inbox.close)),
    )


def _footer() -> rx.Component:
    box = composer.box(
        "reply",
        Inbox.current["id"],
        label=t("Your reply"),
        hint=t("Reply as {name}", name=ConsoleState.member_name),
        action=t("Send"),
        limit=takeover.MAX_REPLY_LENGTH,
        multiline=True,
        primary=True,
        on_send=Inbox.reply,
    )
    offer = rx.el.div(
        parts.muted(t("The assistant falls silent while you have the conversation.")),
        parts.button(t("Take over"), Inbox.take, "primary"),
        class_name="offer",
    )
    status = Inbox.current["status"]
    colleague = parts.muted(t("A colleague has this conversation. You can read along."))
    return rx.el.footer(rx.cond(status == "mine", box, rx.cond(status == "theirs", colleague, offer)))


def _conversation() -> rx.Component:
    thread = rx.el.div(
        rx.cond(
            Inbox.lines.length() == 0, rx.el.p(t("The visitor has not written yet."), class_name="marker")
        ),
        rx.foreach(Inbox.lines, _line),
        rx.cond(
            Inbox.unsent_cause,
            rx.el.p(t("A reply is waiting to be sent."), " ", Inbox.unsent_cause, class_name="marker"),
        ),
        rx.cond(Inbox.current["answering"], rx.el.p(t("The assistant is writing…"), class_name="marker")),
    )
    talk = rx.el.section(
        rx.el.header(
            parts.link(
                parts.icon("chevron-left"), to=paths.INBOX, aria_label=t("Inbox"), class_name="to-list"
            ),
            rx.el.h2(Inbox.current["name"], title=Inbox.current["name"]),
            parts.badge(Inbox.current["label"], Inbox.current["tone"]),
            _buttons(),
        ),
        parts.facts(Inbox.details, tab_index=0),
        rx.el.div(thread, role="log", aria_label=t("Conversation"), tab_index=0, class_name="thread"),
        _footer(),
        class_name="card talk",
    )
    ended = parts.empty(
        "clock",
        t("This session has ended"),
        t("It expired or was deleted, so no reply can reach the visitor."),
        parts.link_button(t("Back to the inbox"), paths.INBOX),
    )
    return rx.cond(Inbox.current["id"], talk, ended)


def _frame(beside: rx.Component, class_name: str) -> rx.Component:
    return rx.el.div(
        browser.Poll.create(seconds=1, on_tick=Inbox.refresh.temporal),
        parts.heading(t("Inbox"), inbox_alerts.switches()),
        rx.el.div(
            rx.cond(
                Inbox.rows.length() > 0, rx.el.ul(rx.foreach(Inbox.rows, _row), class_name="card list queue")
            ),
            beside,
            class_name="panes",
        ),
        class_name=class_name,
    )


def _list_page() -> rx.Component:
    choose = parts.empty("headset", t("Choose a conversation"), t("Read it first, then take it over."))
    nobody = parts.empty(
        "inbox",
        t("Nobody is waiting"),
        t("Visitors who need a person appear here. A chat client's Takeover tab lets them ask for one."),
    )
    return _frame(rx.cond(Inbox.rows.length() > 0, choose, nobody), "inbox")


PAGES = [
    Page(
        paths.INBOX,
        "Inbox",
        _list_page,
        Inbox.load,
        icon="inbox",
        badge=inbox_alerts.count,
        everywhere=inbox_alerts.notifier,
    ),
    Page(f"{paths.INBOX}/[record]", "Inbox", lambda: _frame(_conversation(), "inbox opened"), Inbox.load),
]
