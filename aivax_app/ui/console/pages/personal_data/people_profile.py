"""One person: their memories, appointments, sessions and conversations."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.chat.leads.tables import Lead
from aivax_app.privacy import directory, erasure
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.personal_data import leads, people
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads


class PersonProfile(ConsoleState):
    name: rx.Field[str] = rx.field("")
    place: rx.Field[str] = rx.field("")
    leads: rx.Field[list[dict[str, Any]]] = rx.field(default_factory=list)
    memories: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    appointments: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    sessions: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    conversations: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    corrections: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    unlisted: rx.Field[int] = rx.field(0)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        await self._fill()

    @acts(Role.SUPPORT)
    async def forget(self, memory_id: str) -> None:
        await directory.delete_memories(self._record_id(), memory_id)
        self._say(t("Memory deleted"))
        await self._fill()

    @acts(Role.SUPPORT)
    async def forget_all(self) -> None:
        await directory.delete_memories(self._record_id(), None)
        self._say(t("Memories deleted"))
        await self._fill()

    @acts(Role.ADMIN)
    async def export(self) -> Any:
        return people.download([(await directory.get(self._record_id())).id])

    @acts(Role.ADMIN)
    async def erase(self) -> Any:
        self._say(people.receipt(await erasure.erase([self._record_id()])))
        self.reset()
        return rx.redirect(paths.PEOPLE, replace=True)

    async def _fill(self) -> None:
        profile = await directory.profile(self._record_id())
        self.name = people.name_of(profile.summary)
        self.place = people.known_on(profile.summary)
        self.leads = [_lead_row(lead) for lead in profile.leads]
        self.memories = [
            {"id": memory.id, "text": memory.content, "at": memory.updated_at.isoformat()}
            for memory in profile.memories
        ]
        self.appointments = [
            {"name": appointment.title, "about": appointment.notes, "at": appointment.starts_at.isoformat()}
            for appointment in profile.appointments
        ]
        self.sessions = [
            {
                "name": client,
                "about": t("Messages: {count}", count=session.message_count),
                "at": (session.last_message_at or session.created_at).isoformat(),
            }
            for session, client in profile.sessions
        ]
        self.conversations = [
            {
                "id": conversation.id,
                "name": conversation.title or t("Untitled conversation"),
                "about": conversation.latest or "",
                "at": conversation.updated_at.isoformat(),
            }
            for conversation in profile.conversations
        ]
        self.corrections = [
            {"name": one.title or one.name, "about": one.contents[:200], "at": one.updated_at.isoformat()}
            for one in profile.corrections
        ]
        self.unlisted = profile.summary.conversation_count - len(profile.conversations)


def _lead_row(lead: Lead) -> dict[str, Any]:
    return {
        "facts": [list(fact) for fact in (*leads.facts(lead), (t("Chat client"), lead.client_name))],
        "consent": lead.consent_text,
        "at": lead.created_at.isoformat(),
    }


def _lead(row: Any) -> rx.Component:
    consent = parts.muted(t("Agreed to"), " ", rx.el.q(row["consent"]), " · ", parts.local_time(row["at"]))
    return rx.el.li(parts.facts(row["facts"].to(list[list[str]])), consent, class_name="people-lead")


def _memory(row: Any) -> rx.Component:
    consequence = t("The assistant will no longer find it. Past conversations keep what was said.")
    return rx.el.li(
        rx.el.div(
            rx.el.span(parts.icon("brain"), class_name="glyph"),
            rx.el.div(rx.el.p(row["text"]), parts.local_time(row["at"]), class_name="people-memory"),
            parts.delete_button(
                t("Delete this memory?"), consequence, PersonProfile.forget(row["id"]), row["text"]
            ),
            class_name="entry",
        )
    )


def _dated(glyph: str, row: Any, to: Any = None) -> rx.Component:
    return parts.entry(glyph, row["name"], row["about"], parts.local_time(row["at"]), to=to)


def _section(title: str, rows: Any, row: Any, when_empty: str, *trailing: Any) -> rx.Component:
    return rx.el.section(
        people.section_heading(title, *trailing),
        parts.listing(rows, row, parts.card(parts.muted(when_empty))),
        class_name="people-section",
    )


def _page() -> rx.Component:
    state = PersonProfile
    forget_all = parts.confirm(
        t("Delete all"),
        t("Delete all their memories?"),
        t("The assistant will no longer find them. Past conversations keep what was said."),
        state.forget_all,
    )
    return people.Styled.create(
        parts.heading(
            state.name,
            people.admin_actions(state.export, state.erase, t("Erase this person?")),
            about=state.place,
            back=(t("People"), paths.PEOPLE),
        ),
        rx.cond(state.leads.length() > 0, _section(t("Contact details"), state.leads, _lead, "")),
        _section(
            t("Memories"),
            state.memories,
            _memory,
            t("The assistant remembers nothing about them."),
            rx.cond(state.memories.length() > 1, forget_all),
        ),
        _section(
            t("Appointments"), state.appointments, lambda row: _dated("calendar", row), t("No appointments.")
        ),
        _section(
            t("Active sessions"),
            state.sessions,
            lambda row: _dated("app-window", row),
            t("No active session."),
        ),
        _section(
            t("Conversations"),
            state.conversations,
            lambda row: _dated("messages-square", row, f"{paths.CONVERSATIONS}/{row['id']}"),
            t("No conversation is logged."),
        ),
        rx.cond(state.unlisted, parts.muted(t("And {count} more.", count=state.unlisted))),
        rx.cond(
            state.corrections.length() > 0,
            _section(
                t("Corrections made of their questions"),
                state.corrections,
                lambda row: _dated("pencil", row),
                "",
            ),
        ),
        class_name="stack",
    )


PAGES = [Page(f"{paths.PEOPLE}/[record]", "Person", _page, PersonProfile.load)]
