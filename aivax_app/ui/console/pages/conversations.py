"""The list of conversations, newest first."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.logs import reading
from aivax_app.logs.tables import Conversation
from aivax_app.ui.console import parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads

_PAGE_SIZE = 50


class Conversations(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    _after: reading.Position | None = None

    @rx.event
    @loads(Role.SUPPORT)
    async def load(self) -> None:
        self.rows, self._after = [], None
        await self._extend()

    @rx.event
    @acts(Role.SUPPORT)
    async def more(self) -> None:
        await self._extend()

    async def _extend(self) -> None:
        found = await reading.latest(_PAGE_SIZE + 1, self._after)
        self.has_more = len(found) > _PAGE_SIZE
        if page := found[:_PAGE_SIZE]:
            self._after = (page[-1].updated_at, page[-1].id)
            self.rows = [*self.rows, *map(summary, page)]


def summary(conversation: Conversation) -> dict[str, str]:
    source = conversation.client_name or conversation.gateway_name
    return {
        "id": conversation.id,
        "title": conversation.title or t("Untitled conversation"),
        "about": " · ".join(filter(None, [source, conversation.external_user_id, conversation.latest])),
        "failed": "yes" if conversation.error_count else "",
        "at": conversation.updated_at.isoformat(),
    }


def conversation_list(rows: Any) -> rx.Component:
    return parts.listing(
        rows,
        lambda row: parts.entry(
            "messages-square",
            row["title"],
            row["about"],
            rx.cond(row["failed"], parts.badge(t("Error"), "bad")),
            parts.local_time(row["at"]),
            to=f"{paths.CONVERSATIONS}/{row['id']}",
        ),
        parts.empty(
            "messages-square", t("No conversations yet"), t("They appear here as soon as someone writes.")
        ),
    )


def _page() -> rx.Component:
    return parts.stack(
        parts.heading(t("Conversations"), parts.button(t("Refresh"), Conversations.load)),
        conversation_list(Conversations.rows),
        rx.cond(Conversations.has_more, parts.actions(parts.button(t("Show older"), Conversations.more))),
    )


PAGES = [Page(paths.CONVERSATIONS, "Conversations", _page, Conversations.load, icon="messages-square")]
