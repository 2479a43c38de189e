"""The alerts that stand, above every page."""

from typing import Any

import reflex as rx

from aivax_app import alerts
from aivax_app.accounts.staff import Role
from aivax_app.ui.console import browser, parts, paths
from aivax_app.ui.console.language import t
from aivax_app.ui.console.state import ConsoleState, acts


class AlertBanner(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)

    @rx.event
    @acts(Role.OPERATOR)
    async def refresh(self) -> None:
        await self._read()

    @rx.event
    @acts(Role.OPERATOR)
    async def dismiss(self, kind: str, subject_id: str) -> None:
        await alerts.dismiss(str(kind), str(subject_id))
        await self._read()

    async def _read(self) -> None:
        self.rows = [_row(alert) for alert in await alerts.active()]


def _row(alert: alerts.Alert) -> dict[str, str]:
    facts = alert.details
    if alert.kind == alerts.Kind.FAILURES:
        pages = paths.GATEWAYS
        text = t(
            "The gateway {name} has failed {count} times in a row. {cause}",
            name=facts["name"],
            count=facts["failures"],
            cause=facts["cause"],
        )
    else:
        pages = paths.CLIENTS
        text = t(
            "The chat client {name} has used {used} of its {limit} tokens for today. "
            "At the limit it stops answering until midnight UTC.",
            name=facts["name"],
            used=f"{facts['tokensToday']:,}",
            limit=f"{facts['tokensPerDay']:,}",
        )
    return {"kind": alert.kind, "id": alert.subject_id, "text": text, "to": f"{pages}/{alert.subject_id}"}


def _notice(row: Any) -> rx.Component:
    return parts.callout(
        rx.el.p(row["text"]),
        parts.actions(
            parts.link(t("Open settings"), to=row["to"], class_name="button"),
            parts.button(t("Dismiss"), AlertBanner.dismiss(row["kind"], row["id"])),
        ),
        tone="warn",
    )


def alert_banner() -> rx.Component:
    """For operators and admins."""
    notices = rx.el.div(rx.foreach(AlertBanner.rows, _notice), class_name="stack")
    return rx.fragment(
        browser.Poll.create(seconds=15, on_tick=AlertBanner.refresh.temporal),
        rx.cond(AlertBanner.rows.length() > 0, notices),
    )
