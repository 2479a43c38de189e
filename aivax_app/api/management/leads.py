from typing import Annotated
from uuid import UUID

from fastapi import Query
from fastapi.responses import StreamingResponse

from aivax_app.api.bodies import private_router
from aivax_app.api.envelope import Envelope
from aivax_app.api.management.conversations_export import AsCsv
from aivax_app.chat.leads import lead_export, leads
from aivax_app.core.wire import Wire
from aivax_app.transcripts.exports import export_csv

router = private_router("/api/v1/leads", "People and privacy")

_Client = Annotated[UUID | None, Query(alias="chatClient", description="Only this chat client's.")]


class LeadPage(Wire):
    items: list[leads.LeadRecord]
    has_more: bool


@router.get("", description="The newest first.")
async def list_leads(
    client: _Client = None,
    before: Annotated[UUID | None, Query(description="The `id` of the previous page's last lead.")] = None,
    limit: Annotated[int, Query(ge=1, le=leads.MAX_LISTED)] = 50,
) -> Envelope[LeadPage]:
    page = await leads.newest(limit, before=str(before or ""), client_id=str(client or ""))
    return Envelope(data=LeadPage(items=[*map(leads.record_of, page)], has_more=page.has_more))


@router.get("/export.csv", response_class=StreamingResponse)
async def export_leads(format: AsCsv, client: _Client = None) -> StreamingResponse:
    headers = {"Content-Disposition": 'attachment; filename="leads.csv"', "Cache-Control": "no-store"}
    lines = await lead_export.export(format, str(client or ""))
    return StreamingResponse(lines, media_type=export_csv.MEDIA_TYPE, headers=headers)
