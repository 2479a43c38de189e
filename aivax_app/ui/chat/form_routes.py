"""The forms of the chat page. They use HTTP, so that a chat without forms carries no code for them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from aivax_app.api.bodies import limited, read_model
from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings, strings_for
from aivax_app.chat.leads import lead_forms, leads
from aivax_app.chat.rich_replies import forms
from aivax_app.chat.sessions import sessions
from aivax_app.core.errors import InvalidInput
from aivax_app.ui.chat import rich_parts
from aivax_app.ui.chat.addresses import is_key, target_of
from aivax_app.ui.chat.media_routes import in_session

router = APIRouter()

_MAX_BYTES = 200_000
_NOT_CACHED = {"Cache-Control": "no-store"}


@router.get("/chat/{name}/lead-form")
@router.get("/embed/{name}/lead-form")
async def form_before_chat(request: Request) -> Response:
    """Gives null if there is none to fill in. It never gives what was left: a browser may be shared."""
    target = await target_of(request.url.path.removesuffix("/lead-form"))
    parameters, form = target.client.parameters, None
    if parameters.lead_form.before_chat != "Off" and not await leads.was_left(target.session_id):
        form = rich_parts.shown(lead_forms.current(parameters), _strings(request, parameters))
    return JSONResponse({"form": form}, headers=_NOT_CACHED)


@router.post("/chat/{key}/lead-form")
async def answer_before_chat(request: Request, key: str) -> Response:
    async def save(opened: sessions.Opened, answers: forms.Answers, strings: Strings) -> dict[str, Any]:
        form = lead_forms.current(opened.client.parameters)
        await leads.capture(opened.session.id, form, answers, "BeforeChat", strings)
        return {}

    return await _submitted(request, key, save)


@router.post("/chat/{key}/forms/{form_id}")
async def answer_form(request: Request, key: str, form_id: str) -> Response:
    """Gives the text for the page to send, which then meets the limits and guardrails of any message."""

    async def check(opened: sessions.Opened, answers: forms.Answers, strings: Strings) -> dict[str, Any]:
        form = await forms.shown_in(opened.session.id, form_id if is_key(form_id) else "")
        if form.consent:
            await leads.capture(opened.session.id, form, answers, "Assistant", strings)
            return {"text": strings["lead_left"]}
        region = opened.client.parameters.phone_region
        values = await asyncio.to_thread(forms.checked, form, answers.values, region, strings)
        return {"text": forms.as_message(form, values)}

    return await _submitted(request, key, check)


async def _submitted(
    request: Request,
    key: str,
    take: Callable[[sessions.Opened, forms.Answers, Strings], Awaitable[dict[str, Any]]],
) -> Response:
    async def handle(opened: sessions.Opened) -> Response:
        answers = await read_model(limited(request, _MAX_BYTES), forms.Answers)
        try:
            taken = await take(opened, answers, _strings(request, opened.client.parameters))
        except InvalidInput as error:
            return JSONResponse({"problems": error.details}, error.status)
        return JSONResponse(taken, headers=_NOT_CACHED)

    return await in_session(request, key, handle)


def _strings(request: Request, parameters: ClientParameters) -> Strings:
    return strings_for(parameters.language_code, request.headers.get("accept-language", ""))
