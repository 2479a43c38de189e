"""The contact details that visitors have left, and their download."""

from collections.abc import AsyncIterator
from typing import Any

import reflex as rx
from fastapi import Request

from aivax_app.accounts.staff import Role
from aivax_app.chat.leads import lead_export, leads
from aivax_app.chat.leads.tables import Lead
from aivax_app.transcripts.exports import export_csv
from aivax_app.ui.console import file_routes, paths
from aivax_app.ui.console.components import parts
from aivax_app.ui.console.language import t
from aivax_app.ui.console.pages.transcripts.conversations_export import csv_format
from aivax_app.ui.console.shell import Page
from aivax_app.ui.console.state import ConsoleState, acts, loads
from aivax_app.ui.reflex_compat.components import ReactComponent

_EXPORT = f"{paths.HOME}/exports/leads.csv"
_PAGE_SIZE = 50


class Leads(ConsoleState):
    rows: rx.Field[list[dict[str, str]]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)

    @loads(Role.SUPPORT)
    async def load(self) -> None:
        await self._add_to([])

    @acts(Role.SUPPORT)
    async def show_more(self) -> None:
        await self._add_to(self.rows)

    async def _add_to(self, rows: list[dict[str, str]]) -> None:
        page = await leads.newest(_PAGE_SIZE, before=rows[-1]["id"] if rows else "")
        self.rows, self.has_more = [*rows, *map(_row, page)], page.has_more


async def _export(request: Request) -> AsyncIterator[bytes]:
    return await lead_export.export(csv_format(request))


file_routes.download_stream(_EXPORT, Role.SUPPORT, export_csv.MEDIA_TYPE, _export)


def facts(lead: Lead) -> list[tuple[str, str]]:
    contacts = [(t("Name"), lead.name), (t("Email (not verified)"), lead.email), (t("Phone"), lead.phone)]
    return [(label, value) for label, value in (*contacts, *lead.fields.items()) if value]


def _row(lead: Lead) -> dict[str, str]:
    first, *others = (value for _, value in facts(lead))
    return {
        "id": lead.id,
        "person": lead.person_id,
        "name": first[:100],
        "about": " · ".join(others)[:200],
        "client": lead.client_name,
        "at": lead.created_at.isoformat(),
    }


class CsvLink(ReactComponent):
    library = "$/public/console-ui/conversations/export.jsx"

    address: rx.Var[str]


def _entry(row: Any) -> rx.Component:
    trailing = parts.badge(row["client"]), parts.local_time(row["at"])
    return parts.entry("contact", row["name"], row["about"], *trailing, to=f"{paths.PEOPLE}/{row['person']}")


def _page() -> rx.Component:
    export = CsvLink.create(parts.icon("download"), t("Export CSV"), address=_EXPORT)
    nothing = parts.empty(
        "contact", t("No leads yet"), t("A chat client's Leads tab turns on the form that collects them.")
    )
    return parts.stack(
        parts.heading(
            t("Leads"),
            rx.cond(Leads.rows.length() > 0, export),
            about=t("Contact details as visitors typed them. They are no proof of identity."),
        ),
        parts.listing(Leads.rows, _entry, nothing),
        rx.cond(Leads.has_more, parts.actions(parts.button(t("Show more"), Leads.show_more))),
    )


PAGES = [Page(paths.LEADS, "Leads", _page, Leads.load, icon="contact")]
