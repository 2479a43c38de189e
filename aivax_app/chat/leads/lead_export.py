"""Leads as a CSV file, newest first."""

import asyncio
import codecs
from collections.abc import AsyncIterator

from aivax_app.accounts import audit
from aivax_app.chat.leads import leads
from aivax_app.chat.leads.tables import Lead
from aivax_app.transcripts.exports.export_csv import Csv

_COLUMNS = (
    *("time", "time_zone", "name", "email", "phone"),
    *("client", "channel", "source", "person", "consent_text"),
)


async def export(format: Csv, client_id: str = "") -> AsyncIterator[bytes]:
    """Writes the audit entry before the first byte."""
    await audit.record(None, "leads.exported", "Leads", format.name)
    return _lines(format, client_id)


async def _lines(format: Csv, client_id: str) -> AsyncIterator[bytes]:
    # The header needs every label that was ever asked, so the leads are read twice.
    labels: dict[str, None] = {}
    async for page in _pages(client_id):
        labels |= dict.fromkeys(label for lead in page for label in lead.fields)
    yield codecs.BOM_UTF8 + format.row([*_COLUMNS, *labels])
    async for page in _pages(client_id):
        yield await asyncio.to_thread(b"".join, (_line(format, lead, list(labels)) for lead in page))


async def _pages(client_id: str) -> AsyncIterator[list[Lead]]:
    before = ""
    while page := await leads.newest(before=before, client_id=client_id):
        yield page
        before = page[-1].id


def _line(format: Csv, lead: Lead, labels: list[str]) -> bytes:
    moment = [f"{lead.created_at.astimezone(format.zone):%Y-%m-%d %H:%M:%S}", str(format.zone)]
    origin = [lead.client_name, lead.channel, lead.source, lead.person_id, lead.consent_text]
    own = [lead.fields.get(label, "") for label in labels]
    return format.row([*moment, lead.name, lead.email, lead.phone, *origin, *own])
