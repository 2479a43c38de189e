"""The queues, the work that kept failing, and the hold after a restore."""

from typing import Any

import reflex as rx

from aivax_app.accounts.staff import Role
from aivax_app.health import background_work
from aivax_app.jobs import set_aside
from aivax_app.ui.console import paths
from aivax_app.ui.console.components import browser, parts
from aivax_app.ui.console.components.alert_banner import AlertBanner
from aivax_app.ui.console.language import t
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads

_SHOWN = 100
_KINDS = {
    "answer": "Messages to answer",
    "reply": "Replies to send",
    "summary": "Summaries to write",
    "webhook": "Webhook events",
    "mail": "Email to send",
    "unseen_reply": "Replies to mail if unseen",
    "vector_index": "Search indexes to build",
}
_ONE_OF = {
    "answer": "Unanswered message",
    "reply": "Unsent reply",
    "summary": "Unwritten summary",
    "webhook": "Undelivered event",
    "mail": "Unsent email",
    "unseen_reply": "Unmailed reply",
    "vector_index": "Unbuilt search index",
}


class Jobs(ConsoleState):
    backlogs: rx.Field[list[list[str]]] = rx.field(default_factory=list)
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    is_held: rx.Field[bool] = rx.field(False)
    unlisted: rx.Field[int] = rx.field(0)

    @loads(Role.OPERATOR)
    async def load(self) -> None:
        await self._list()

    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        # New rows go last, so that no button moves from under the pointer.
        shown = {_identity(row) for row in self.rows}
        if new := [row for row in await _latest() if _identity(row) not in shown]:
            self.rows = [*self.rows, *new][:_SHOWN]
        await self._count()

    @acts(Role.OPERATOR)
    async def retry(self, kind: str, job_id: str) -> None:
        if row := self._open_row(kind, job_id):
            await background_work.retry(kind, int(job_id))
            await self._settle(row, t("Queued again"))

    @acts(Role.OPERATOR)
    async def discard(self, kind: str, job_id: str) -> None:
        if row := self._open_row(kind, job_id):
            await background_work.discard(kind, int(job_id))
            await self._settle(row, t("Discarded"))

    @acts(Role.OPERATOR)
    async def retry_all(self) -> None:
        await background_work.retry_all()
        await self._list()
        self._say(t("Queued again"))

    @acts(Role.OPERATOR)
    async def release(self, set_aside_earlier: bool) -> None:
        await background_work.release(set_aside_earlier=set_aside_earlier)
        await self._list()
        self._say(t("Outgoing work released"))

    def _open_row(self, kind: str, job_id: str) -> dict[str, str] | None:
        return next((r for r in self.rows if (r["kind"], r["id"], r["outcome"]) == (kind, job_id, "")), None)

    async def _settle(self, row: dict[str, str], outcome: str) -> None:
        # The row keeps its place, or a second click would land on the next one.
        row["outcome"] = outcome
        await self._count()

    async def _count(self) -> None:
        overview = await background_work.overview()
        self.backlogs = [[t(_KINDS[one.kind]), f"{one.waiting:,}"] for one in overview.queues]
        banner = await self.get_state(AlertBanner)
        self.is_held = banner.is_held = overview.held_since is not None
        banner.set_aside_count = sum(one.set_aside for one in overview.queues)
        self.unlisted = max(0, banner.set_aside_count - sum(not row["outcome"] for row in self.rows))

    async def _list(self) -> None:
        self.rows = await _latest()
        await self._count()


async def _latest() -> list[dict[str, str]]:
    return [_row(one) for one in await background_work.latest_set_aside(_SHOWN)]


def _identity(row: dict[str, str]) -> tuple[str, str, str]:
    """Includes the time, since SQLite may reuse a deleted row's id."""
    return row["kind"], row["id"], row["at"]


def _row(work: background_work.SetAside) -> dict[str, str]:
    return {
        "kind": work.kind,
        "id": str(work.id),
        "title": " · ".join(filter(None, (t(_ONE_OF[work.kind]), work.about))),
        "error": t(work.error),
        "at": work.created_at.isoformat(),
        "person": f"{paths.PEOPLE}/{work.person_id}" if work.person_id else "",
        "outcome": "",
    }


def _entry(row: Any) -> rx.Component:
    discard = parts.confirm(
        t("Discard"),
        t("Discard this work?"),
        t("It will never be done. This cannot be undone."),
        Jobs.discard(row["kind"], row["id"]),
    )
    buttons = parts.actions(
        parts.button(t("Try again"), Jobs.retry(row["kind"], row["id"])),
        rx.cond(row["person"], parts.link_button(t("See the person"), row["person"])),
        discard,
    )
    return parts.card(
        rx.el.div(rx.el.h3(row["title"]), parts.muted(parts.local_time(row["at"])), rx.el.p(row["error"])),
        rx.cond(row["outcome"], parts.actions(parts.badge(row["outcome"])), buttons),
    )


def _hold() -> rx.Component:
    return parts.card(
        rx.el.h2(t("Outgoing work is on hold after a restore")),
        rx.el.p(
            t(
                "What was waiting in the backup may have been sent since. "
                "If this is a copy of a server that is still running, leave it held."
            )
        ),
        parts.actions(
            parts.confirm(
                t("Release new work only"),
                t("Release new work only?"),
                t("Real people will be answered again. What was waiting in the backup is set aside."),
                Jobs.release(True),
            ),
            parts.confirm(
                t("Release everything"),
                t("Release everything?"),
                t("What was waiting in the backup is sent too, so some people may get it twice."),
                Jobs.release(False),
            ),
        ),
    )


def _set_aside() -> rx.Component:
    retry_all = parts.confirm(
        t("Try all again"),
        t("Try all of it again?"),
        t("Messages are answered and replies are sent, however old they are."),
        Jobs.retry_all,
    )
    return parts.stack(
        rx.el.h2(t("Set aside")),
        parts.muted(
            t("This work no longer holds up the rest. It is kept for {days} days.", days=set_aside.KEPT.days)
        ),
        rx.cond(Jobs.rows.length() > 1, parts.actions(retry_all)),
        rx.foreach(Jobs.rows, _entry),
        rx.cond(Jobs.unlisted > 0, parts.muted(t("Only the latest are shown."))),
    )


def _page() -> rx.Component:
    nothing = parts.empty(
        "circle-check", t("Nothing is set aside"), t("Work that keeps failing is listed here, to try again.")
    )
    return parts.stack(
        parts.heading(
            t("Background work"), about=t("What waits to be answered or sent, and what kept failing.")
        ),
        browser.Poll.create(seconds=5, on_tick=Jobs.refresh.temporal),
        rx.cond(Jobs.is_held, _hold()),
        parts.card(rx.el.h2(t("Waiting")), parts.facts(Jobs.backlogs, "tally")),
        rx.cond(Jobs.rows.length() > 0, _set_aside(), nothing),
    )


def _badge() -> rx.Component:
    return rx.cond(AlertBanner.set_aside_count > 0, parts.badge(AlertBanner.set_aside_count, "warn"))


PAGES = [Page(paths.JOBS, "Background work", _page, Jobs.load, icon="list-restart", badge=_badge)]
