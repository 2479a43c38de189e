"""The inbox's side panel: who the visitor is, where they are, and what a model makes of the conversation."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.channels.adapters.mailbox import Email
from aivax_app.channels.chats import DISPLAY_NAME
from aivax_app.channels.email.conversations import UNVERIFIED_ADDRESS
from aivax_app.chat.handoffs import summaries
from aivax_app.chat.sessions import labels
from aivax_app.chat.tables import WEB, ChatSession
from aivax_app.desk import inbox, visitor_profile
from aivax_app.transcripts import annotations
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import label_editor, outcome_view, parts
from aivax_app.ui.console.components.avatar import avatar
from aivax_app.ui.console.components.relative_time import relative_time
from aivax_app.ui.console.forms import composer
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.desk.inbox_state import Inbox
from aivax_app.ui.console.pages.personal_data import leads
from aivax_app.ui.console.pages.personal_data.people import person_link
from aivax_app.ui.console.pages.transcripts.conversations_view import channel_name, display_name
from aivax_app.ui.console.state import acts
from aivax_app.ui.reflex_compat.components import Anchor


class InboxPanel(Inbox):
    identity: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    details: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    host_page: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    summary: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    earlier: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    labels: rx.Field[list[str]] = rx.field(default_factory=list)
    known_labels: rx.Field[list[str]] = rx.field(default_factory=list)

    @acts(Role.SUPPORT)
    async def summarise(self) -> None:
        await summaries.request(self._session_id())
        await self._read()

    @acts(Role.SUPPORT)
    async def add_label(self, session_id: str, label: str, key: str) -> None:
        if composer.is_new(self, key):
            with composer.receipt(self, key):
                await labels.change(session_id, add=label)
        await self._read()

    @acts(Role.SUPPORT)
    async def remove_label(self, label: str) -> None:
        await labels.change(self._session_id(), remove=label)
        await self._read()

    async def _follow(self, found: inbox.Conversation | None, switched: bool) -> None:
        if found is None:
            self._put(identity={}, details=[], host_page={}, summary={}, earlier=[], labels=[])
            return
        if switched:
            self._put(known_labels=await annotations.labels_in_use())
        profile = await visitor_profile.of(found.session)
        self._put(
            identity=_identity(found.session),
            details=_details(found, profile.email),
            host_page=_host_page(profile),
            summary=_summary(profile.summary, found.session),
            earlier=_earlier(profile),
            labels=profile.labels,
        )


def _identity(session: ChatSession) -> dict[str, str]:
    if session.channel == Email.channel:
        tone, why = "warn", t("Anyone can write any From address.")
    elif session.channel != WEB:
        tone, why = "good", t("{channel} named this account.", channel=channel_name(session.channel))
    elif session.tag:
        tone, why = "good", t("Your backend named this user.")
    else:
        tone, why = "", t("Nobody has checked who this is.")
    return {"label": t("Verified") if tone == "good" else t("Not verified"), "tone": tone, "why": why}


def _details(found: inbox.Conversation, email: str) -> list[list[str]]:
    handoff, session = found.handoff, found.session
    name = display_name(session.channel, session.caller_metadata)
    shown = (DISPLAY_NAME, name), (UNVERIFIED_ADDRESS, email)
    facts = [
        (t("User"), session.tag),
        (t("Email (not verified)"), email),
        *(leads.facts(found.lead) if found.lead else ()),
        *(fact for fact in session.caller_metadata.items() if fact not in shown),
        (t("Chat client"), found.client_name),
        (t("Channel"), channel_name(session.channel)),
        (t("Reason"), handoff and handoff.reason),
    ]
    return [list(fact) for fact in dict.fromkeys((label, str(value)) for label, value in facts if value)]


def _host_page(profile: visitor_profile.Profile) -> dict[str, str]:
    if (page := profile.page) is None:
        return {}
    link = page.address if page.is_linkable else ""
    return {"address": page.address, "link": link, "at": page.opened_at.isoformat()}


def _summary(summary: summaries.Summary | None, session: ChatSession) -> dict[str, str]:
    if summary is None:
        return {}
    is_lost = summary.request_id and not summary.is_pending
    is_old = summary.words and session.message_count != summary.messages_read
    return {
        "words": summary.words,
        "by": t("Written by a model ({model}), so it may be wrong.", model=summary.model),
        "at": summary.made_at.isoformat() if summary.made_at else "",
        "pending": "yes" if summary.is_pending else "",
        "old": "yes" if is_old else "",
        "error": t("It took too long.") if is_lost else t(summary.error),
    }


def _earlier(profile: visitor_profile.Profile) -> list[dict[str, str]]:
    return [
        {
            "title": one.title or t("Untitled conversation"),
            "to": f"{paths.CONVERSATIONS}/{one.id}",
            "outcome": one.outcome,
            "at": one.updated_at.isoformat(),
        }
        for one in profile.earlier
    ]


class _Styled(rx.el.Div):
    def add_imports(self) -> dict[str, Any]:
        return {"": "$/public/console-ui/thread/panel.css"}


def _section(title: str, *content: Any, **props: Any) -> rx.Component:
    return rx.el.section(rx.el.h3(title), *content, **props)


def _who() -> rx.Component:
    identity, transcript = InboxPanel.identity, Inbox.current["transcript"]
    return rx.el.section(
        rx.el.div(
            avatar(Inbox.current["name"], Inbox.current["kind"], 44),
            rx.el.div(
                rx.el.p(Inbox.current["name"], dir="auto", class_name="name"),
                parts.badge(identity["label"], identity["tone"]),
            ),
            class_name="who",
        ),
        parts.muted(identity["why"]),
        parts.actions(
            person_link(Inbox.current["person"]),
            rx.cond(transcript, parts.link_button(t("Transcript"), transcript)),
        ),
    )


def _summary_section() -> rx.Component:
    summary = InboxPanel.summary
    written = rx.el.div(
        rx.el.p(summary["words"], dir="auto", class_name="passage"),
        parts.muted(relative_time(summary["at"]), " · ", summary["by"]),
        class_name="model-words",
    )
    label = rx.cond(summary["words"], t("Summarise again"), t("Summarise"))
    return _section(
        t("Summary"),
        rx.cond(summary["words"], written),
        rx.cond(
            summary["error"], parts.callout(t("No summary was made."), " ", summary["error"], tone="bad")
        ),
        rx.cond(
            summary["pending"],
            rx.el.p(t("Writing a summary…"), role="status", class_name="muted pending"),
            rx.cond(
                ~summary["words"].bool() | summary["old"].bool(),
                parts.actions(parts.button(rx.fragment(parts.icon("sparkles"), label), InboxPanel.summarise)),
            ),
        ),
        class_name="summary",
    )


def _page_section() -> rx.Component:
    page = InboxPanel.host_page
    link = Anchor.create(page["address"], href=page["link"], target="_blank", rel="noopener noreferrer")
    return _section(
        t("Last seen on"),
        rx.el.p(rx.cond(page["link"], link, page["address"]), class_name="host-page"),
        parts.muted(relative_time(page["at"]), " · ", t("Reported by their browser.")),
    )


def _earlier_row(row: Any) -> rx.Component:
    return rx.el.li(
        parts.link(
            rx.el.p(row["title"], dir="auto"),
            rx.el.div(outcome_view.badge(row["outcome"]), relative_time(row["at"])),
            to=row["to"],
        )
    )


def view() -> rx.Component:
    """The panel's content. The page gives it a column 300 px wide that scrolls, with no padding."""
    editor = label_editor.editor(
        Inbox.current["id"],
        InboxPanel.labels,
        InboxPanel.known_labels,
        InboxPanel.add_label,
        InboxPanel.remove_label,
        kind="inbox label",
    )
    earlier = rx.el.ul(rx.foreach(InboxPanel.earlier, _earlier_row), class_name="earlier")
    return _Styled.create(
        _who(),
        _summary_section(),
        _section(t("Details"), parts.facts(InboxPanel.details, "facts paired")),
        rx.cond(InboxPanel.host_page["address"], _page_section()),
        _section(t("Labels"), editor),
        rx.cond(InboxPanel.earlier.length() > 0, _section(t("Earlier conversations"), earlier)),
        class_name="visitor-panel",
    )
