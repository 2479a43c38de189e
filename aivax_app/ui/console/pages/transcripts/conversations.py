"""The list of conversations. Its address holds the filter and the page, so any view of it can be linked."""

import asyncio
import time
from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.chat.clients import chat_clients
from aivax_app.core.errors import InvalidInput, NotFound
from aivax_app.gateway import gateways
from aivax_app.insights import topics
from aivax_app.insights.gaps import gaps
from aivax_app.store import live
from aivax_app.store.database import Db, reads
from aivax_app.transcripts import annotations, conversation_list, filters, recorder
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import outcome_view
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.transcripts.conversations_view import (
    WATCH_SECONDS,
    channel_name,
    display_name,
    finder,
)
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads, needs
from aivax_app.ui.markdown import plain_line

_PAGE_SIZE = 50
_SECONDS_BETWEEN_NEWS = 1


class Conversations(ConsoleState):
    # The rows, the next page's cursor, and what is wrong with the filter, if anything.
    listed: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    choices: rx.Field[dict[str, list[list[str]]]] = rx.field(default_factory=dict)
    # Counts changes to the log. The page then requests the rows, so each read passes the role check.
    news: rx.Field[int] = rx.field(0)
    _watcher: int = 0

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        gap_id = self.router.url.query_parameters.get("gap", "")
        self.choices = await _choices() | {"gap": await _named_gap(gap_id) if gap_id else []}
        await self._read()

    @acts(Role.SUPPORT)
    async def refresh(self) -> None:
        if self._path() == paths.CONVERSATIONS:
            await self._read()

    @rx.event(background=True)
    @needs(Role.SUPPORT)
    async def watch(self) -> None:
        """Counts changes until a timeout, as no event reports a closed page. An open page calls it again."""
        with live.subscribe(recorder.TOPIC) as changes:
            async with self:
                self._watcher = mine = self._watcher + 1
                self.news += 1
            end = time.monotonic() + WATCH_SECONDS + 5
            while (left := end - time.monotonic()) > 0 and await changes.take(left):
                async with self:
                    if self._watcher != mine:
                        return
                    self.news += 1
                await asyncio.sleep(_SECONDS_BETWEEN_NEWS)

    async def _read(self) -> None:
        query = self.router.url.query_parameters
        try:
            wanted = filters.from_query(query)
            page = await conversation_list.page(wanted, _PAGE_SIZE, query.get("cursor", ""))
            listed = {"rows": [*map(_row, page.found)], "next": page.next_cursor or "", "problem": ""}
            listed["total"] = await _total(wanted)
        except InvalidInput as error:
            listed = {"rows": [], "next": "", "problem": t(error.message)}
        self._put(listed=listed | {"query": self.router.url.query})


async def _total(wanted: filters.Filter) -> str:
    """Lets a reader check the figure that led here. A search is not counted, since that can be slow."""
    if wanted.q or not wanted.model_fields_set:
        return ""
    return t("Conversations that match: {count:,}", count=await conversation_list.count(wanted))


async def _named_gap(gap_id: str) -> list[list[str]]:
    """There may be thousands, so the filter offers only the one that a link has chosen."""
    try:
        return [[gap_id, (await gaps.overall(gap_id)).name]]
    except NotFound:
        return []


@reads
def _choices(db: Db) -> dict[str, list[list[str]]]:
    return {
        "client": [[client.id, client.name] for client in chat_clients.list_all.within(db)],
        "gateway": [[gateway.id, gateway.name] for gateway in gateways.list_all.within(db)],
        "topic": [[id, name] for id, name in topics.names.within(db).items()],
        "label": [[label, label] for label in annotations.labels_in_use.within(db)],
    }


def _row(found: conversation_list.Found) -> dict[str, Any]:
    conversation = found.conversation
    name = display_name(conversation.channel, conversation.caller_metadata)
    source = conversation.client_name or conversation.gateway_name
    latest = conversation.last_error if conversation.latest == conversation.title else conversation.latest
    # A match is cut from the middle of a text, where Markdown cannot be parsed.
    snippet = [piece.replace("**", "") for piece in found.snippet or ()] or [plain_line(latest or "")]
    outcome = conversation.outcome
    badges = [
        (conversation.error_count and outcome != "failed", t("Error"), "bad"),
        ("down" in found.ratings, t("Thumbs down"), "bad"),
        ("up" in found.ratings, t("Thumbs up"), "good"),
        (conversation.handed_off_at and outcome != "handedOff", t("Handed off"), "outcome handedOff"),
        (conversation.reviewed_at, t("Reviewed"), ""),
        *((True, label, "label") for label in found.labels),
    ]
    return {
        "id": conversation.id,
        "title": conversation.title or t("Untitled conversation"),
        "snippet": snippet,
        "about": [
            *filter(None, [name, conversation.external_user_id, source, channel_name(conversation.channel)])
        ],
        "topic": found.topic_name or "",
        "outcome": [
            outcome_view.with_source(outcome, conversation.outcome_source),
            outcome_view.tone(outcome),
            outcome_view.definitions()[outcome],
        ],
        "messages": conversation.message_count,
        "badges": [[text, tone] for holds, text, tone in badges if holds],
        "at": conversation.updated_at.isoformat(),
    }


def _page() -> rx.Component:
    return finder(
        listed=Conversations.listed,
        choices=Conversations.choices,
        news=Conversations.news,
        on_watch=Conversations.watch.temporal,
        on_refresh=Conversations.refresh.temporal,
    )


PAGES = [Page(paths.CONVERSATIONS, "Conversations", _page, Conversations.load, icon="messages-square")]
