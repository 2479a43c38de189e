"""Opens a citation: its passages for the chat page, and its file in a tab."""

import asyncio
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, PlainTextResponse, Response

from aivax_app.chat.clients.strings import Strings, strings_for
from aivax_app.chat.sessions import cited_sources, sessions
from aivax_app.chat.sessions.cited_sources import FileTicket
from aivax_app.core.errors import AivaxError, Unavailable
from aivax_app.knowledge import originals
from aivax_app.knowledge.cited_passages import Cited, Loss
from aivax_app.media import file_responses
from aivax_app.ui.chat.addresses import is_key
from aivax_app.ui.chat.media_routes import in_session
from aivax_app.ui.markdown import render_markdown

router = APIRouter()

_FILES = "/chat/cited/file"
_NOT_CACHED = {"Cache-Control": "no-store"}


@router.get("/chat/{key}/messages/{message_id}/sources/{number:int}")
async def cited_source(request: Request, key: str, message_id: str, number: int) -> Response:
    async def show(opened: sessions.Opened) -> Response:
        found = await cited_sources.passages(opened, message_id if is_key(message_id) else "", number)
        strings = _strings(request, opened.client.parameters.language_code)
        ticket = FileTicket(session_id=opened.session.id, message_id=message_id, number=number, source="")
        return JSONResponse(await asyncio.to_thread(_shown, found, ticket, strings), headers=_NOT_CACHED)

    return await in_session(request, key, show, "cited_unavailable")


def _shown(found: list[Cited | Loss], ticket: FileTicket, strings: Strings) -> dict[str, Any]:
    """The page's `CitedSource`."""
    current = [one for one in found if isinstance(one, Cited)]
    note = ""
    if len(current) < len(found):
        note = strings[
            "cited_partly" if current else "cited_changed" if "changed" in found else "cited_removed"
        ]
    links = {(one.original.source, one.page): one.original for one in current if one.original}
    return {
        "passages": [{"headings": one.headings, "html": render_markdown(one.text)} for one in current],
        "note": note,
        "files": [
            _link(ticket.model_copy(update={"source": source}), original.is_pdf, page, strings)
            for (source, page), original in links.items()
        ],
    }


def _link(ticket: FileTicket, is_pdf: bool, page: int | None, strings: Strings) -> dict[str, str]:
    # The name is in the address because a browser titles the tab with it.
    url = f"{_FILES}/{ticket.sealed()}/{quote(ticket.source, safe='')}"
    label = strings["cited_open" if is_pdf else "cited_download"]
    if is_pdf and page:
        url, label = f"{url}#page={page}", strings["cited_open_page"].format(page=page)
    return {"url": url, "name": ticket.source, "label": label}


@router.get(_FILES + "/{ticket}/{name}")
async def cited_file(request: Request, ticket: str) -> Response:
    try:
        original = await cited_sources.original(ticket)
    except Unavailable:
        raise
    except AivaxError:
        return PlainTextResponse(_strings(request, None)["cited_file_gone"], 404, _NOT_CACHED)
    return file_responses.document(originals.path(original.id), original.source, is_pdf=original.is_pdf)


def _strings(request: Request, language_code: str | None) -> Strings:
    return strings_for(language_code, request.headers.get("accept-language", ""))
