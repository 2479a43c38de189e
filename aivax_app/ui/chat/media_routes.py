"""A visitor's files and speech, which are too large for the socket. The visitor key opens each route."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from sqlalchemy.exc import OperationalError

from aivax_app.api.errors import as_ours, retry_headers
from aivax_app.chat.clients.parameters import ClientParameters
from aivax_app.chat.clients.strings import Strings, strings_for, wanted_languages
from aivax_app.chat.sessions import attachments, feed, read_aloud, sessions
from aivax_app.core.errors import AivaxError, Forbidden, RateLimited, Unavailable
from aivax_app.media import intake
from aivax_app.ui import same_host
from aivax_app.ui.chat import notices
from aivax_app.ui.chat.addresses import is_key, target_of

router = APIRouter()

_WRONG_KIND = ("file_not_allowed", "file_unsupported")


@router.post("/embed/{client_id}/sessions")
async def open_session(request: Request, client_id: str) -> Response:
    """For an anonymous visitor who begins with a file."""
    parameters = None
    try:
        origin = request.headers.get("origin")
        # Another site could not read the key, but could use up its visitors' limit.
        if origin and not same_host(origin, request.headers.get("host", "")):
            raise Forbidden("Only the chat page opens sessions here.")
        client = (await target_of(f"/embed/{client_id}")).client
        parameters = client.parameters
        session = await sessions.create_anonymous(client.id, request.client.host if request.client else "")
    except AivaxError as error:
        return _refusal(request, error, parameters)
    return JSONResponse({"key": session.visitor_key}, headers={"Cache-Control": "no-store"})


@router.post("/chat/{key}/files")
async def upload(request: Request, key: str, name: str = "") -> Response:
    """The body is the file itself."""

    async def receive(opened: sessions.Opened) -> Response:
        declared, limit = (
            request.headers.get("content-length", ""),
            attachments.max_bytes(opened.client.parameters),
        )
        if declared.isdecimal() and int(declared) > limit:
            raise intake.too_large(limit)
        stored = await attachments.receive(opened, name, request.stream())
        return JSONResponse(feed.attached(stored.to_part())._asdict())

    return await in_session(request, key, receive)


@router.get("/chat/{key}/files/{file_id}")
async def download(request: Request, key: str, file_id: str, preview: bool = False) -> Response:
    async def serve(opened: sessions.Opened) -> Response:
        stored = await attachments.of_session(opened.session.id, file_id if is_key(file_id) else "")
        return attachments.response(stored, preview=preview)

    return await in_session(request, key, serve)


@router.post("/chat/{key}/messages/{message_id}/speech")
async def speech(request: Request, key: str, message_id: str) -> Response:
    async def speak(opened: sessions.Opened) -> Response:
        language = wanted_languages(request.headers.get("accept-language", ""))[0]
        audio = await read_aloud.spoken(opened, message_id if is_key(message_id) else "", language=language)
        return FileResponse(audio.path, media_type=audio.media_type)

    return await in_session(request, key, speak, "speech_failed")


async def in_session(
    request: Request,
    key: str,
    handle: Callable[[sessions.Opened], Awaitable[Response]],
    otherwise: str = "problem_other",
) -> Response:
    opened = None
    try:
        opened = await sessions.by_visitor_key(key)
        return await handle(opened)
    except AivaxError as error:
        return _refusal(request, error, opened.client.parameters if opened else None, otherwise)
    except (OSError, OperationalError) as error:
        failure = as_ours(error)
        if not isinstance(failure, Unavailable):
            raise
        return JSONResponse({"error": failure.message, "canRetry": True}, 503, retry_headers(failure))


def _refusal(
    request: Request, error: AivaxError, parameters: ClientParameters | None, otherwise: str = "problem_other"
) -> Response:
    """Words the error in the visitor's language, since its own message names the operator's settings."""
    language = parameters.language_code if parameters else None
    strings = strings_for(language, request.headers.get("accept-language", ""))
    wording = notices.of_error(error, strings, otherwise).text
    if error.code in _WRONG_KIND and parameters and parameters.input_modes:
        wording = f"{wording} {_accepted(parameters, strings)}"
    can_retry = error.status >= 500 or isinstance(error, RateLimited)
    return JSONResponse({"error": wording, "canRetry": can_retry}, error.status, retry_headers(error))


def _accepted(parameters: ClientParameters, strings: Strings) -> str:
    kinds = ", ".join(strings[f"kind_{mode.lower()}"] for mode in parameters.input_modes)
    return strings["files_accepted"].format(kinds=kinds)
